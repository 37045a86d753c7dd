import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Checks } from '../checks/checks.ts';
import { readCommand } from '../checks/ratchets/command.ts';
import { readDuplicates } from '../checks/ratchets/duplicates.ts';
import type { JobControl, VerifyJob, VerifyResult } from '../protocol/jobs.ts';
import type { Reading, Readings } from '../protocol/ratchets.ts';
import { Setup } from './cache/setup.ts';
import { type WorkerContext, withCheckout } from './checkout.ts';
import { redactorOfJob } from './copied-files.ts';
import { asDiskFault } from './disk-cap.ts';
import { hostsIfAny } from './job-gateway.ts';
import { tryTests } from './try-tests.ts';

/** Runs the checks on one commit, in a fresh checkout and a sandbox that no agent has touched. */
export async function verify(worker: WorkerContext, job: VerifyJob, { signal }: JobControl): Promise<VerifyResult> {
  const hosts = worker.hosts ?? { used: [], blocked: [] };
  const perform = job.ratchets ? measure : job.testsToTry ? tryTests : job.mutation ? mutate : test;
  const result = perform({ ...worker, hosts }, job, signal);
  return { ...(await (job.commit === job.base ? result.catch(asDiskFault) : result)), ...hostsIfAny(hosts) };
}

async function mutate(worker: WorkerContext, job: VerifyJob, signal: AbortSignal): Promise<VerifyResult> {
  return (await import('./mutation.ts')).findUntested(worker, job, signal);
}

function test(worker: WorkerContext, job: VerifyJob, signal: AbortSignal): Promise<VerifyResult> {
  return withCheckout(worker, job, { commit: job.commit }, async (checkout) => {
    const checks = checkout.checks(job.label, signal);
    checks.note(`checking ${job.copyOf ?? job.commit}`);
    const setup = new Setup(worker, job, checkout, job.label, signal);
    const failure = await setup.run(job.commit);
    const result = failure ? { failure, reports: {} } : await runTests(checks, job);
    if (result.failure && job.commit === job.base && (await setup.distrust())) {
      result.failure.cachedSetup = true;
    }
    checks.note(`${job.copyOf ?? job.commit} ${result.failure ? 'failed' : 'passed'}`);
    return result;
  });
}

async function runTests(checks: Checks, job: VerifyJob): Promise<VerifyResult> {
  const { suite, testMayBeMissing } = job;
  for (const { test, hidden } of job.batchTests ?? []) {
    const result = await checks.inOrder({ test: test === suite ? undefined : test, hidden, testMayBeMissing });
    if (result.failure) return result;
  }
  return checks.inOrder({ ...job, setup: undefined });
}

/**
 * Reads the job's ratchets on one commit. Commands get a fresh checkout of their own, after `setup`: beside the tests,
 * each could spoil the other. Only setup can be the result's `failure`.
 */
export async function measure(worker: WorkerContext, job: VerifyJob, signal: AbortSignal): Promise<VerifyResult> {
  const { ratchets = [], limits, commit, label } = job;
  const evidence = worker.evidence(job.attemptId);
  const log = join(evidence, `${label}.log`);
  const redact = redactorOfJob(job);
  const within = { timeLimit: limits.check_time, signal };
  const readings: Readings = {};
  const note = (line: string): void => appendFileSync(log, redact(`[nightjar] ${line}\n`));
  const take = async (name: string, read: () => Promise<Reading>): Promise<void> => {
    note(`ratchet ${name} on ${commit}`);
    const reading = await read();
    readings[name] = 'value' in reading ? { ...reading, finding: redact(reading.finding) } : reading;
    note(`ratchet ${name} ${'value' in reading ? `is ${reading.value}` : reading.broke}`);
  };
  mkdirSync(evidence, { recursive: true });

  const scan = { ...within, dir: join(worker.stores.workDir, `${job.id}-duplicates`) };
  const subject = { commit, isChange: commit !== job.base };
  for (const ratchet of ratchets.filter((each) => 'duplicates' in each))
    await take(ratchet.name, () => readDuplicates(worker.stores.private, ratchet, subject, scan));

  const commands = ratchets.filter((each) => 'command' in each);
  if (commands.length === 0) return { reports: {}, readings };
  return withCheckout(worker, job, { commit }, async (checkout) => {
    const failure = await new Setup(worker, job, checkout, label, signal).run(commit);
    if (failure) return { reports: {}, failure };
    for (const { name, command } of commands)
      await take(name, () => readCommand(checkout.sandbox, { ...within, script: command, log }));
    return { reports: {}, readings };
  });
}
