import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Checks } from '../checks/checks.ts';
import type { Gateway } from '../gateway/gateway.ts';
import { checkOut, workspaceIn } from '../git/checkout.ts';
import { writeRefs } from '../git/refs.ts';
import type { Stores } from '../git/stores.ts';
import { Workspace } from '../git/workspace.ts';
import { namesIn } from '../lib/files.ts';
import type { Redact } from '../lib/redact.ts';
import { removeTree } from '../lib/remove-tree.ts';
import type { AttemptJob, CommitJob, Hosts } from '../protocol/jobs.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import { cleanUpSandboxes, homeIn } from '../sandbox/open.ts';
import { sandboxStateIn } from '../sandbox/owner.ts';
import type { Sandbox, Sandboxes } from '../sandbox/sandbox.ts';
import { placeCopiedFiles } from './copied-files.ts';
import { withDiskCap } from './disk-cap.ts';
import { gatewayFor } from './job-gateway.ts';
import { redactorOfJob } from './known-secrets.ts';

/** What a machine provides for jobs. */
export interface WorkerContext {
  stores: Stores;
  sandboxes(spec: SandboxSpec): Promise<Sandboxes>;
  /** The folder for an attempt's prompts, transcript and output. */
  evidence(attemptId: string): string;
  /** Gathers what the gateways of one job see. */
  hosts?: Hosts;
}

/** A job's checkout and the sandbox around it. */
export interface SandboxedCheckout {
  dir: string;
  /** The checkout, on the host. */
  hostWorkspace: string;
  /** The sandbox's private HOME, on the host. */
  home: string;
  sandbox: Sandbox;
  gateway?: Gateway;
  /** Another sandbox, for a server that runs beside the commands. The caller closes it. */
  openBeside(name: string): Promise<Sandbox>;
  /** For when the sandbox has closed. It is not called while the checkout holds work that is under no ref. */
  beforeRemoval(step: () => void): void;
  evidence: string;
  redact: Redact;
  /** Their output goes to `<label>.log` in the evidence folder. */
  checks(
    label: string,
    signal: AbortSignal,
    instead?: { timeLimit?: number; repeat?: number; usualTime?: number },
  ): Checks;
}

/** Runs `use` with a fresh checkout in a fresh sandbox, and removes both afterwards. The target's names lead to `target`. */
export async function withCheckout<T>(
  worker: WorkerContext,
  job: AttemptJob | CommitJob,
  { commit, branch = 'nightjar', target = job.base }: { commit: string; branch?: string; target?: string },
  use: (checkout: SandboxedCheckout) => Promise<T>,
): Promise<T> {
  const { stores } = worker;
  const dir = join(stores.workDir, job.id);
  const evidence = worker.evidence(job.attemptId);
  const redact = redactorOfJob(job);
  const sandboxDir = join(dir, 'sandbox');
  const workspace = workspaceIn(dir);
  try {
    for (const folder of [evidence, sandboxDir]) mkdirSync(folder, { recursive: true });
    await checkOut(stores, dir, { commit, branch, base: job.base });
    if (job.refs) writeRefs(join(workspace, '.git'), target, job.refs);
    placeCopiedFiles(job, workspace);
    const sandboxes = await worker.sandboxes(job.sandbox);
    const gateway = await gatewayFor(job, worker.hosts ?? { used: [], blocked: [] });
    const request = { dir: sandboxDir, workspace, readOnly: [stores.publicObjects], redact, gateway };
    const opened = await sandboxes.open(request);
    const openBeside = (name: string): Promise<Sandbox> =>
      sandboxes.open({ ...request, dir: join(dir, name), beside: sandboxDir });
    const sandbox = withDiskCap(opened, { dir, workspace });
    const { suite, knownFailures, usualTime, repeat } = job;
    const setting = { sandbox, workspace, suite, knownFailures, usualTime, repeat, timeLimit: job.limits.check_time };
    const checks: SandboxedCheckout['checks'] = (label, signal, instead) =>
      new Checks({ ...setting, ...instead, log: join(evidence, `${label}.log`), signal });
    const lastSteps: (() => void)[] = [];
    try {
      return await use({
        dir,
        hostWorkspace: workspace,
        home: homeIn(sandboxDir),
        sandbox,
        gateway,
        openBeside,
        beforeRemoval: (step) => void lastSteps.push(step),
        evidence,
        redact,
        checks,
      });
    } finally {
      await sandbox.close();
      if (!Workspace.hasUnsavedWork(dir)) for (const step of lastSteps) step();
    }
  } finally {
    rescueWork(stores, dir);
    await discard(stores, dir);
  }
}

/** After a kill: ends what is still running, puts the work that was under way under refs, and removes the rest. */
export async function clearLeftovers(stores: Stores): Promise<void> {
  await cleanUpSandboxes(stores.dir);
  stores.dropEmptyObjects();
  for (const name of namesIn(stores.workDir)) {
    const dir = join(stores.workDir, name);
    // If this fails the work is still unsaved, and is moved aside.
    if (Workspace.hasUnsavedWork(dir)) await Workspace.saveAfterKill(stores, dir).catch(() => undefined);
    rescueWork(stores, dir);
    await removeTree(dir);
  }
}

function rescueWork(stores: Stores, dir: string): void {
  if (Workspace.hasUnsavedWork(dir) && existsSync(workspaceIn(dir))) {
    const unsavedDir = Workspace.unsavedDir(stores, dir);
    mkdirSync(dirname(unsavedDir), { recursive: true });
    renameSync(workspaceIn(dir), unsavedDir);
  }
}

// Nothing needs to wait while a checkout is deleted, and one `rm` can take several.

/** In milliseconds. Short enough that discarded folders cannot fill a disk. */
const deleteDelay = 1000;

const discarded: string[] = [];
process.on('beforeExit', deleteDiscarded);

/** A name that nothing has yet, in a folder that the sweep after a kill empties. */
export function scratchPath(stores: Stores): string {
  const { scratch } = sandboxStateIn(stores.dir);
  mkdirSync(scratch, { recursive: true });
  return join(scratch, randomUUID());
}

/** Takes a folder away at once, and deletes it soon after. */
export async function discard(stores: Stores, dir: string): Promise<void> {
  if (!existsSync(dir)) return;
  try {
    const path = scratchPath(stores);
    renameSync(dir, path);
    if (discarded.push(path) === 1) setTimeout(deleteDiscarded, deleteDelay).unref();
  } catch {
    // A full disk has no room even for a new name.
    await removeTree(dir);
  }
}

function deleteDiscarded(): void {
  // What stays is the next sweep's.
  removeTree(...discarded.splice(0)).catch(() => {});
}
