// A target and its candidates in real stores, and verify jobs run on them in real sandboxes.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { Stores } from '../../../../workers/git/stores.ts';
import { commitTree, modes, overlay } from '../../../../workers/git/trees.ts';
import { clearLeftovers } from '../../../../workers/jobs/checkout.ts';
import { verify } from '../../../../workers/jobs/verify.ts';
import type { VerifyJob } from '../../../../workers/protocol/jobs.ts';
import { prepareSandboxes } from '../../../../workers/sandbox/open.ts';
import type { SandboxKind } from '../../../rig/needs.ts';
import { Bench } from '../../sandbox/bench.ts';

type Files = Record<string, string | { link: string } | null>;

const limits = { repairs: 0, agent_time: 1, idle_time: 1, check_time: 150_000, attempt_tokens: 1 };

/** `programs` go into a folder on PATH. */
export async function project(
  kind: SandboxKind,
  files: Files,
  { spec, ...settings }: Partial<VerifyJob> & { spec?: object } = {},
  programs: Record<string, string> = {},
) {
  const machine = new Bench(kind);
  for (const [name, text] of Object.entries(programs)) machine.write(`bin/${name}`, text);
  vi.stubEnv('PATH', `${machine.path('bin')}:${process.env.PATH}`);
  const stores = new Stores(machine.path('owner'));
  stores.create('0'.repeat(40));
  onTestFinished(() => clearLeftovers(stores));
  const git = stores.private;

  async function treeWith(tree: string, changed: Files) {
    const entries = Object.entries(changed).map(async ([path, file]) => {
      if (file === null) return { path, mode: modes.absent, id: '0'.repeat(40) };
      const [mode, input] = typeof file === 'string' ? [modes.file, file] : [modes.link, file.link];
      return { path, mode, id: await git.text(['hash-object', '-w', '--stdin'], { input }) };
    });
    return overlay(stores, tree, await Promise.all(entries));
  }

  let base = await git.text(['commit-tree', '-m', 'First', await treeWith(await git.text(['mktree']), files)]);
  await stores.publish(git, base);
  const host = machine.host({ spec });
  const sandboxes = await prepareSandboxes(host);
  const bench = { stores, sandboxes: async () => sandboxes, evidence: (id) => machine.path(`evidence/${id}`) };
  const candidate = async (changed: Files) => commitTree(git, await treeWith(base, changed), base, 'A change');

  function logOf(attemptId: string, label = 'run') {
    const path = machine.path(`evidence/${attemptId}/${label}.log`);
    return existsSync(path) ? readFileSync(path, 'utf8') : '';
  }

  return {
    machine,
    logOf,
    candidate,
    async land(changed: Files) {
      base = await candidate(changed);
      await stores.publish(git, base);
    },
    entries: () => (existsSync(join(stores.dir, 'cache')) ? readdirSync(join(stores.dir, 'cache')) : []),
    /** `setups` counts the times that setup really ran for this job. */
    async check(more: Partial<VerifyJob> = {}, signal = new AbortController().signal) {
      const id = randomUUID();
      const job = {
        ...{ id, attemptId: id, label: 'run', base, commit: base, sandbox: host.spec, limits, secrets: [] },
        ...{ does: 'test', setup: 'mkdir deps && cp lock deps/version', suite: 'cmp lock deps/version' },
        ...{ cache: { paths: ['deps'], key: ['lock'] }, ...settings, ...more },
      };
      const { failure, lint, tried } = await verify(bench, job, { signal });
      const log = logOf(job.attemptId);
      return { failure, lint, tried, log, setups: log.match(/^\[nightjar\] setup: /gm)?.length ?? 0 };
    },
  };
}
