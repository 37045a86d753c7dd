import { randomUUID } from 'node:crypto';
import { relative } from 'node:path';
import { matcher } from '../../checks/globs.ts';
import type { Stores } from '../../git/stores.ts';
import { messageOf } from '../../lib/errors.ts';
import type { AttemptJob, CommitJob } from '../../protocol/jobs.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import { downloadGlobs } from '../../sandbox/downloads.ts';
import { discard, type SandboxedCheckout, scratchPath, type WorkerContext, withCheckout } from '../checkout.ts';
import { type CachedPath, namedOutputs, takeOutputs, type Unfit, watchWrites } from './outputs.ts';
import { watchReads } from './reads.ts';
import { type CacheEntry, type Contents, SetupCache } from './setup-cache.ts';
import { runTool } from './system-tools.ts';

/** In milliseconds: how far the clock that stamps files may be behind. */
const clockTick = 10;

interface FillRequest {
  /** That of `job.base`. */
  key: string;
  paths?: string[];
  /** An entry whose downloads setup may use. */
  earlier?: CacheEntry;
  label: string;
  signal: AbortSignal;
}

/**
 * The only way into the cache: setup runs on the target's commit, at a checkout of its own where nothing else ever runs.
 * Returns how setup failed, if it did.
 */
export function fill(
  worker: WorkerContext,
  job: AttemptJob | CommitJob,
  { key, paths, earlier, label, signal }: FillRequest,
): Promise<CheckFailure | undefined> {
  const { stores } = worker;
  const id = `fill-${randomUUID()}`;
  const setupCache = SetupCache.of(stores);
  return withCheckout(worker, { ...job, id }, { commit: job.base }, async (checkout) => {
    const checks = checkout.checks(label, signal);
    checks.note(`cache: filling ${key} from ${job.base}`);
    // An entry is as old as its oldest download.
    const began = new Date(Date.now() - (earlier ? setupCache.ageOf(earlier) : clockTick));
    const within = { timeLimit: job.limits.check_time, signal };
    const made = paths ? () => keptOf(checkout, paths) : await watchWrites(checkout, within);
    if (earlier) await setupCache.shareDownloads(earlier, checkout.home);
    const readSince = await watchReads(stores.private, job.base, checkout, within);
    const { failure } = await checks.inOrder({ setup: job.setup });
    if (failure) return failure;
    const reads = await readSince();
    if (!reads) checks.note('cache: what setup reads cannot be seen, so it runs again after any change');

    const [draft, empty] = [scratchPath(stores), scratchPath(stores)];
    try {
      const outputs = await made();
      if (Array.isArray(outputs)) takeOutputs(checkout, outputs, draft);
      const bound = job.sandbox.kind === 'none' && Array.isArray(outputs) && (await fileNaming(stores, draft, id));
      const contents: Contents = bound
        ? { unfit: `${bound} holds the path at which setup ran, and under kind: none each job has another` }
        : Array.isArray(outputs)
          ? { outputs, reads, canShareCompiled: !(await includesHeaders(stores, job.base)) }
          : outputs;
      await setupCache.put({ key, commit: job.base, began }, bound ? empty : draft, contents);
    } catch (error) {
      checks.note(`cache: not filled: ${messageOf(error)}`);
    } finally {
      await discard(stores, draft);
    }
    return undefined;
  });
}

/** Go hashes only the files in a package's own folder, so it would miss a change to a header elsewhere. */
async function includesHeaders({ private: git }: Stores, commit: string): Promise<boolean> {
  const patterns = ['-e', '^[[:space:]]*(import[[:space:]]*)?"C"[[:space:]]*(//.*)?$', '-e', '^#include ".*/'];
  const search = ['grep', '-lE', ...patterns, commit, '--', '*.go', '*.s'];
  return (await git.text(search, { allow: [1] })) !== '';
}

async function keptOf(checkout: SandboxedCheckout, paths: string[]): Promise<CachedPath[] | Unfit> {
  const outputs = await namedOutputs(checkout, [...paths, ...downloadGlobs]);
  const isNamed = matcher(paths);
  const madeAny = outputs.some(({ root, path }) => isNamed(root === 'home' ? `~/${path}` : path));
  return madeAny ? outputs : { unfit: 'setup made none of cache.paths' };
}

/** A file or link with `name` in it, as a virtual environment's scripts have their own path. */
async function fileNaming(stores: Stores, folder: string, name: string): Promise<string | undefined> {
  const found =
    (await runTool(stores, 'find', [folder, '-type', 'l', '-lname', `*${name}*`])) ||
    (await runTool(stores, 'grep', ['-rlF', '-D', 'skip', name, folder], [1]));
  const [first] = found.split('\n');
  return first && relative(folder, first);
}
