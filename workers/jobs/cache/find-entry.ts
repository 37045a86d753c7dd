import { readablePath } from '../../git/paths.ts';
import { RecentMap } from '../../lib/collections.ts';
import type { AttemptJob, CommitJob } from '../../protocol/jobs.ts';
import type { WorkerContext } from '../checkout.ts';
import { cacheKey, mountedPaths } from './key.ts';
import { changeThatMatters } from './reads.ts';
import { type CacheEntry, SetupCache } from './setup-cache.ts';

/** One night. By the next, a registry may serve other versions, or none. */
const keptFor = 12 * 3_600_000;

/** By entry and commit: a change that setup could notice. A clean run asks several times. */
const answers = new RecentMap<string, Promise<string | undefined>>(16);

/** An entry that holds what setup would make of `commit`, or else why there is none. */
export async function findEntry(
  { stores }: WorkerContext,
  { setup = '', sandbox, cache }: AttemptJob | CommitJob,
  key: string,
  commit: string,
): Promise<CacheEntry | string> {
  const setupCache = SetupCache.of(stores);
  let why = 'it could not be filled from the target';
  for (const entry of setupCache.entriesFor(key)) {
    if (!cache?.paths && setupCache.ageOf(entry) > keptFor) {
      await setupCache.drop(entry.name);
      continue;
    }
    if ('unfit' in entry) return entry;
    const question = `${entry.id} ${commit}`;
    const answer =
      answers.get(question) ??
      changeThatMatters(stores.private, { from: entry.commit, to: commit }, setup, entry.reads);
    answers.set(question, answer);
    // The entry's commit may be gone, after a forced push.
    const path = await answer.catch(() => '.');
    if (path !== undefined) why = `setup may depend on ${readablePath(path)}, which differs`;
    else if (!(await setupCache.isOlderThan(entry, mountedPaths(sandbox)))) return entry;
    else await setupCache.drop(entry.name);
  }
  return why;
}

/** Whether a fresh checkout of the job's commit would have to run setup. */
export async function needsSetup(worker: WorkerContext, job: CommitJob): Promise<boolean> {
  if (job.setup === undefined) return false;
  const key = job.cache && (await cacheKey(worker, job, job.cache, job.commit));
  const entry = key && (await findEntry(worker, job, key, job.commit));
  return typeof entry !== 'object' || 'unfit' in entry || SetupCache.of(worker.stores).doubted.has(entry.id);
}
