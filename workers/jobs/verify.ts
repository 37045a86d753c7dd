import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Checks } from '../checks/checks.ts';
import { readCommand } from '../checks/ratchets/command.ts';
import { readDuplicates } from '../checks/ratchets/duplicates.ts';
import { awakeNow } from '../lib/clock.ts';
import { groupBy } from '../lib/collections.ts';
import type { JobControl, JobThat, VerifyJob, VerifyResult } from '../protocol/jobs.ts';
import type { CheckFailure } from '../protocol/problems.ts';
import type { Reading, Readings } from '../protocol/ratchets.ts';
import { Setup } from './cache/setup.ts';
import { SetupCache } from './cache/setup-cache.ts';
import { type SandboxedCheckout, type WorkerContext, withCheckout } from './checkout.ts';
import { asDiskFault } from './disk-cap.ts';
import { hostsIfAny } from './job-gateway.ts';
import { redactorOfJob } from './known-secrets.ts';
import { Leftovers } from './leftovers.ts';
import { runLint } from './lint.ts';
import { askRegistries } from './registries.ts';
import { tryTests } from './try-tests.ts';
import { type Withheld, withhold } from './withheld.ts';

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
      return test(worker, job, signal);
    case 'measure':
      return measure(worker, job, signal);
    case 'try_tests':
      return tryTests(worker, job, signal);
    case 'mutate':
      return (await import('./mutation.ts')).findUntested(worker, job, signal);
    case 'format':
      return (await import('./format-files.ts')).formatFiles(worker, job, signal);
    case 'find_copy':
      return (await import('./used-copy.ts')).findUsedCopy(worker, job, signal);
  }
}

async function test(worker: WorkerContext, job: JobThat<'test'>, signal: AbortSignal): Promise<VerifyResult> {
  const { testMayBeMissing, label } = job;
  const commands = { test: job.test, hidden: job.hidden, suite: job.withoutSuite ? undefined : job.suite };
  const given = Object.entries(commands).filter(([, script]) => script !== undefined);
  const result: VerifyResult = { reports: {} };
  let { usualTime } = job;
  const withheld = await withhold(worker.stores, job);
  // A command that is given twice, as the test and as the suite, runs once.
  const steps = [...groupBy(given, ([, script]) => script).values()].map(
    (same) => async (checkout: SandboxedCheckout, setup: Setup) => {
      const began = awakeNow();
      const checks = checkout.checks(label, signal, { usualTime: setup.isSlowerThanUsual ? undefined : usualTime });
      const run = (): ReturnType<Checks['inOrder']> =>
        checks.inOrder({ ...Object.fromEntries(same), testMayBeMissing });
      let { failure, reports } = await run();
      if (failure && withheld) {
        await withheld.build(checkout, signal);
        const again = await run();
        if (!again.failure) ({ failure, reports } = again);
      }
      Object.assign(result.reports, reports);
      // The suite may hold the task's tests, so their time is added to its usual time.
      if (usualTime !== undefined) usualTime += awakeNow() - began;
      return failure;
    },
  );
  const note = logOf(worker, job);
  note(`checking ${job.copyOf ?? job.commit}`);
  const verdict = (failed: unknown): string => `${job.copyOf ?? job.commit} ${failed ? 'failed' : 'passed'}`;
  const hasTests = steps.length > 0;
  const { lint } = job;
  if (lint)
    steps.push(async ({ dir, checks: open }, setup) => {
      const usual = setup.isSlowerThanUsual ? undefined : job.usualTime;
      const checks = open(hasTests ? `lint-${label}` : label, signal, { usualTime: usual });
      result.lint = await runLint(worker.stores, lint, { dir, checks, base: job.base, commit: job.commit });
      checks.note(verdict(result.lint[0]));
      return result.lint[0];
    });
  const found = await eachAfterSetup(worker, job, signal, steps, withheld);
  const failure = found?.check === 'lint' ? undefined : found;
  if (hasTests || !result.lint) note(verdict(failure));
  return failure ? { ...result, failure } : result;
}

/**
 * Takes the steps until one fails. Each finds the checkout, HOME and /tmp as `setup` leaves them in a fresh clone: what
 * the step before it added is deleted, and if that step did more, the next gets a new checkout.
 */
async function eachAfterSetup(
  worker: WorkerContext,
  job: VerifyJob,
  signal: AbortSignal,
  steps: ((checkout: SandboxedCheckout, setup: Setup) => Promise<CheckFailure | undefined>)[],
  withheld?: Withheld,
): Promise<CheckFailure | undefined> {
  const left = [...steps];
  // A container and its services also hold state that cannot be seen from here.
  const commit = withheld?.commit ?? job.commit;
  const canRestore = job.sandbox.kind !== 'docker';
  while (left.length > 0) {
    const failure = await withCheckout(worker, job, { commit }, async (checkout) => {
      const setup = new Setup(worker, job, checkout, job.label, signal);
      let failed = await setup.run(commit);
      if (!failed) await withheld?.place(checkout);
      const leftovers = !failed && canRestore && left.length > 1 ? await Leftovers.fromNowOn(checkout) : undefined;
      do {
        failed ??= await left.shift()?.(checkout, setup);
        if (!failed && job.commit === job.base) await setup.keepCompiled();
      } while (!failed && left.length > 0 && (await leftovers?.remove()));
      if (failed && job.commit === job.base && (await setup.noteTargetFailed(failed))) failed.cachedSetup = true;
      const isLast = failed ? failed.check !== 'setup' : left.length === 0;
      if (job.setupHosts === 'learn' && isLast) await askRegistries(checkout, job, signal);
      return failed;
    });
    if (failure) return failure;
    if (left.length > 0) logOf(worker, job)('the next command gets a fresh checkout');
  }
  return undefined;
}

function logOf(worker: WorkerContext, job: VerifyJob): (line: string) => void {
  const evidence = worker.evidence(job.attemptId);
  const redact = redactorOfJob(job);
  mkdirSync(evidence, { recursive: true });
  return (line) => appendFileSync(join(evidence, `${job.label}.log`), redact(`[nightjar] ${line}\n`));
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
