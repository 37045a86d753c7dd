import { randomUUID } from 'node:crypto';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { matcher } from '../../checks/globs.ts';
import type { Stores } from '../../git/stores.ts';
import { messageOf } from '../../lib/errors.ts';
import type { AttemptJob, CommitJob } from '../../protocol/jobs.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import { downloadGlobs } from '../../sandbox/downloads.ts';
import { discard, scratchPath, type WorkerContext, withCheckout } from '../checkout.ts';
import { takeOutputs } from './outputs.ts';
import { watchReads } from './reads.ts';
import { beganFile, SetupCache } from './setup-cache.ts';
import { runTool } from './system-tools.ts';

/** In milliseconds: how far the clock that stamps files may be behind. */
const clockTick = 10;

interface FillRequest {
  /** That of `job.base`. */
  key: string;
  paths: string[];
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
  { key, paths, label, signal }: FillRequest,
): Promise<CheckFailure | undefined> {
  const { stores } = worker;
  const id = `fill-${randomUUID()}`;
  return withCheckout(worker, { ...job, id }, { commit: job.base }, async (checkout) => {
    const checks = checkout.checks(label, signal);
    checks.note(`cache: filling ${key} from ${job.base}`);
    const began = new Date();
    const readSince = await watchReads(stores.private, job.base, checkout, {
      timeLimit: job.limits.check_time,
      signal,
    });
    const { failure } = await checks.inOrder({ setup: job.setup });
    if (failure) return failure;
    const reads = await readSince();
    if (!reads) checks.note('cache: what setup reads cannot be seen, so it runs again after any change');

    const setupCache = SetupCache.of(stores);
    const draft = scratchPath(stores);
    try {
      mkdirSync(draft);
      writeFileSync(join(draft, beganFile), '');
      utimesSync(join(draft, beganFile), began, new Date(began.getTime() - clockTick));
      const outputs = await takeOutputs(checkout, [...paths, ...downloadGlobs], draft);
      const isNamed = matcher(paths);
      const madeAny = outputs.some(({ root, path }) => isNamed(root === 'home' ? `~/${path}` : path));
      const bound = job.sandbox.kind === 'none' && (await fileNaming(stores, draft, id));
      if (madeAny && !bound) await setupCache.put(key, job.base, draft, { outputs, reads });
      else {
        const unfit = bound
          ? `${bound} holds the path at which setup ran, and under kind: none each job has another`
          : 'setup made none of cache.paths';
        await setupCache.put(key, job.base, scratchPath(stores), { unfit });
      }
    } catch (error) {
      checks.note(`cache: not filled: ${messageOf(error)}`);
    } finally {
      await discard(stores, draft);
    }
    return undefined;
  });
}

/** A file or link with `name` in it, as a virtual environment's scripts have their own path. */
async function fileNaming(stores: Stores, folder: string, name: string): Promise<string | undefined> {
  const found =
    (await runTool(stores, 'find', [folder, '-type', 'l', '-lname', `*${name}*`])) ||
    (await runTool(stores, 'grep', ['-rlF', '-D', 'skip', name, folder], [1]));
  const [first] = found.split('\n');
  return first && relative(folder, first);
}
