import { join } from 'node:path';
import { readCommand } from '../checks/ratchets/command.ts';
import { readDuplicates } from '../checks/ratchets/duplicates.ts';
import type { JobControl, JobThat, VerifyJob, VerifyResult } from '../protocol/jobs.ts';
import type { Reading, Readings } from '../protocol/ratchets.ts';
import { SetupCache } from './cache/setup-cache.ts';
import type { SandboxedCheckout, WorkerContext } from './checkout.ts';
import { asDiskFault } from './disk-cap.ts';
import { eachAfterSetup, logOf } from './each-after-setup.ts';
import { hostsIfAny } from './job-gateway.ts';
import { redactorOfJob } from './known-secrets.ts';
import { testCommit } from './test-commit.ts';
import { tryEarly, tryTests } from './try-tests.ts';

/** Runs the checks on one commit, in a fresh checkout and a sandbox that no agent has touched. */
export async function verify(worker: WorkerContext, job: VerifyJob, { signal }: JobControl): Promise<VerifyResult> {
  const hosts = worker.hosts ?? { used: [], blocked: [] };
  // Only a setup that downloads everything shows which hosts it needs.
  if (job.setupHosts === 'learn') await SetupCache.of(worker.stores).clear();
  const result = perform({ ...worker, hosts }, job, signal);
  return { ...(await (job.commit === job.base ? result.catch(asDiskFault) : result)), ...hostsIfAny(hosts) };
}

async function perform(worker: WorkerContext, job: VerifyJob, signal: AbortSignal): Promise<VerifyResult> {
  switch (job.does) {
    case 'test':
      return testCommit(worker, job, signal);
    case 'measure':
      return measure(worker, job, signal);
    case 'try_tests':
      return tryTests(worker, job, signal);
    case 'try_test':
      return tryEarly(worker, job, signal);
    case 'mutate':
      return (await import('./mutation.ts')).findUntested(worker, job, signal);
    case 'format':
      return (await import('./format-files.ts')).formatFiles(worker, job, signal);
    case 'find_copy':
      return (await import('./used-copy.ts')).findUsedCopy(worker, job, signal);
  }
}

/**
 * Reads the job's ratchets on one commit. Commands get a fresh checkout of their own, after `setup`: beside the tests,
 * each could spoil the other. Only setup can be the result's `failure`.
 */
export async function measure(
  worker: WorkerContext,
  job: JobThat<'measure'>,
  signal: AbortSignal,
): Promise<VerifyResult> {
  const { ratchets, limits, commit, label } = job;
  const log = join(worker.evidence(job.attemptId), `${label}.log`);
  const redact = redactorOfJob(job);
  const within = { timeLimit: limits.check_time, signal };
  const readings: Readings = {};
  const note = logOf(worker, job);
  const take = async (name: string, read: () => Promise<Reading>): Promise<undefined> => {
    note(`ratchet ${name} on ${commit}`);
    const reading = await read();
    readings[name] = 'value' in reading ? { ...reading, finding: redact(reading.finding) } : reading;
    note(`ratchet ${name} ${'value' in reading ? `is ${reading.value}` : reading.broke}`);
  };

  const scan = { ...within, dir: join(worker.stores.workDir, `${job.id}-duplicates`) };
  const subject = { commit, isChange: commit !== job.base };
  for (const ratchet of ratchets.filter((each) => 'duplicates' in each))
    await take(ratchet.name, () => readDuplicates(worker.stores.private, ratchet, subject, scan));

  const steps = ratchets
    .filter((each) => 'command' in each)
    .map(
      ({ name, command }) =>
        ({ sandbox }: SandboxedCheckout) =>
          take(name, () => readCommand(sandbox, { ...within, script: command, log })),
    );
  const failure = await eachAfterSetup(worker, job, signal, steps);
  return failure ? { reports: {}, failure } : { reports: {}, readings };
}
