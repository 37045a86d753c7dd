import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packStream, unpack } from '../../workers/git/packs.ts';
import type { Stores } from '../../workers/git/stores.ts';
import { readLines } from '../../workers/lib/files.ts';
import type { AttemptJob, VerifyJob } from '../../workers/protocol/jobs.ts';
import type { Message, Reply } from '../../workers/redis/messages.ts';
import type { Chunks } from '../../workers/redis/pack-transfer.ts';

type Job = AttemptJob | VerifyJob;

/** The pack that a worker asked for. History comes from the public store, so nothing else can get into the worker's. */
export function packFor(
  stores: Stores,
  job: Job,
  { pack, has }: Message & { kind: 'fetch' },
): Partial<Reply> & { chunks: Chunks } {
  if (pack === 'commits') {
    const commits = ownCommits(job);
    return { chunks: commits.length > 0 ? packStream(stores.private, commits, [job.base]) : [] };
  }
  const submodules = stores.submodules.filter((commit) => !has.includes(commit));
  const chunks = packStream(stores.public, [job.base, ...submodules], has);
  return { chunks, submodules, shallow: readLines(join(stores.publicDir, 'shallow')) };
}

/** The commits that a job needs beyond the target's history. */
function ownCommits(job: Job): string[] {
  const named =
    'start' in job
      ? [job.start.commit, job.carried?.commit, job.buildsOn?.commit]
      : [job.commit, ...(job.does === 'try_tests' ? job.testsToTry : []).map(({ commit }) => commit)];
  return named.filter((commit) => commit !== undefined).filter((commit) => commit !== job.base);
}

/** Puts a worker's work under the job's ref, and its files into the folder `evidence`. */
export async function storeHandover(
  { stores, job, evidence }: { stores: Stores; job: Job; evidence: string },
  { work, packSize, files }: Message & { kind: 'handover' },
  bytes: Buffer,
): Promise<void> {
  if (work) {
    await unpack(stores.private, bytes.subarray(0, packSize));
    stores.keepWork(job.id, work);
  }
  mkdirSync(evidence, { recursive: true });
  let at = packSize;
  for (const { name, size } of files) {
    writeFileSync(join(evidence, name), bytes.subarray(at, at + size));
    at += size;
  }
}
