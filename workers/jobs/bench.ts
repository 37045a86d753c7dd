import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Checks } from '../checks/checks.ts';
import { checkOut, workspaceIn } from '../git/checkout.ts';
import { namesIn } from '../git/files.ts';
import type { Stores } from '../git/stores.ts';
import { Workspace } from '../git/workspace.ts';
import type { AttemptJob, VerifyJob } from '../protocol/jobs.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import { homeIn, sweepSandboxes } from '../sandbox/open.ts';
import { type Redact, redactorOfVariables } from '../sandbox/redact.ts';
import { removeTree } from '../sandbox/remove-tree.ts';
import type { Sandbox, Sandboxes } from '../sandbox/sandbox.ts';
import { discard } from './discard.ts';

/** What a machine provides for jobs. */
export interface Bench {
  stores: Stores;
  sandboxes(spec: SandboxSpec): Promise<Sandboxes>;
  /** The folder for an attempt's prompts, transcript and output. */
  evidence(attemptId: string): string;
}

/** A job's checkout and the sandbox around it. */
export interface Site {
  dir: string;
  /** The checkout, on the host. */
  hostWorkspace: string;
  /** The sandbox's private HOME, on the host. */
  home: string;
  sandbox: Sandbox;
  evidence: string;
  redact: Redact;
  /** Their output goes to `<label>.log` in the evidence folder. */
  checks(label: string, signal: AbortSignal): Checks;
}

/** Runs `use` with a fresh checkout in a fresh sandbox, and removes both afterwards. */
export async function atSite<T>(
  bench: Bench,
  job: AttemptJob | VerifyJob,
  { commit, branch = 'nightjar' }: { commit: string; branch?: string },
  use: (site: Site) => Promise<T>,
): Promise<T> {
  const { stores } = bench;
  const dir = join(stores.workDir, job.id);
  const evidence = bench.evidence(job.attemptId);
  const redact = redactorOfVariables(job.secrets);
  const sandboxDir = join(dir, 'sandbox');
  const workspace = workspaceIn(dir);
  try {
    for (const folder of [evidence, sandboxDir]) mkdirSync(folder, { recursive: true });
    await checkOut(stores, dir, { commit, branch, base: job.base });
    const sandboxes = await bench.sandboxes(job.sandbox);
    const sandbox = await sandboxes.open({ dir: sandboxDir, workspace, readOnly: [stores.publicObjects], redact });
    const checks = (label: string, signal: AbortSignal): Checks =>
      new Checks({ sandbox, workspace, log: join(evidence, `${label}.log`), timeLimit: job.limits.check_time, signal });
    try {
      return await use({ dir, hostWorkspace: workspace, home: homeIn(sandboxDir), sandbox, evidence, redact, checks });
    } finally {
      await sandbox.close();
    }
  } finally {
    rescueWork(stores, dir);
    await discard(stores, dir);
  }
}

/** After a kill: ends what is still running, puts the work that was under way under refs, and removes the rest. */
export async function clearBench(stores: Stores): Promise<void> {
  await sweepSandboxes(stores.dir);
  for (const name of namesIn(stores.workDir)) {
    const dir = join(stores.workDir, name);
    // If this fails the work is still unsaved, and is moved aside.
    if (Workspace.hasUnsavedWork(dir)) await Workspace.salvage(stores, dir).catch(() => undefined);
    rescueWork(stores, dir);
    await removeTree(dir);
  }
}

function rescueWork(stores: Stores, dir: string): void {
  if (Workspace.hasUnsavedWork(dir) && existsSync(workspaceIn(dir))) {
    const refuge = Workspace.refuge(stores, dir);
    mkdirSync(dirname(refuge), { recursive: true });
    renameSync(workspaceIn(dir), refuge);
  }
}
