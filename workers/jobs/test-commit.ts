// The task's tests, the suite and lint on one commit.

import { appendFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Checks, slowdown } from '../checks/checks.ts';
import { awakeNow } from '../lib/clock.ts';
import { groupBy } from '../lib/collections.ts';
import type { JobThat, VerifyResult } from '../protocol/jobs.ts';
import { changesOnlyFiles } from '../protocol/specs.ts';
import { needsSetup } from './cache/find-entry.ts';
import type { Setup } from './cache/setup.ts';
import type { SandboxedCheckout, WorkerContext } from './checkout.ts';
import { eachAfterSetup, logOf } from './each-after-setup.ts';
import { runLint } from './lint.ts';
import { withhold } from './withheld.ts';

type TestJob = JobThat<'test'>;

/** `lintLabel` names the file for lint's output. */
type Part = TestJob & { lintLabel: string };

export async function testCommit(worker: WorkerContext, job: TestJob, signal: AbortSignal): Promise<VerifyResult> {
  const hasTests = !job.withoutSuite || (job.test ?? job.hidden) !== undefined;
  const whole = { ...job, lintLabel: hasTests ? `lint-${job.label}` : job.label };
  const note = logOf(worker, job);
  note(`checking ${job.copyOf ?? job.commit}`);
  const result = await ((await canOverlap(worker, job)) ? sideBySide : inOrder)(worker, whole, signal);
  if (hasTests || !result.lint) note(verdict(job, result.failure));
  return result;
}

function verdict({ copyOf, commit }: TestJob, failure: unknown): string {
  return `${copyOf ?? commit} ${failure ? 'failed' : 'passed'}`;
}

/** Whether the suite can have a checkout of its own that costs no install, and cannot disturb the task's tests. */
async function canOverlap(worker: WorkerContext, job: TestJob): Promise<boolean> {
  const own = [job.test ?? [], job.hidden ?? []].flat();
  const areApart = own.length > 0 && !job.withoutSuite && !own.includes(job.suite);
  const isPlain = !job.withheld && job.setupHosts !== 'learn';
  return areApart && isPlain && changesOnlyFiles(job.sandbox) && !(await needsSetup(worker, job));
}

/** Gives the result and the log that `inOrder` would. */
async function sideBySide(worker: WorkerContext, job: Part, signal: AbortSignal): Promise<VerifyResult> {
  const rest = { ...job, id: `${job.id}-suite`, label: `${job.label}-suite`, test: undefined, hidden: undefined };
  const logFile = (label: string): string => join(worker.evidence(job.attemptId), `${label}.log`);
  const stop = new AbortController();
  const began = awakeNow();
  const running = inOrder(worker, rest, AbortSignal.any([signal, stop.signal]));
  const ended = Promise.allSettled([running]);
  const unwanted = [rest.label];
  try {
    const own = await inOrder(worker, { ...job, withoutSuite: true, lint: undefined }, signal);
    if (own.failure) {
      unwanted.push(job.lintLabel);
      return own;
    }
    const ownTime = awakeNow() - began;
    await ended;
    if (existsSync(logFile(rest.label))) appendFileSync(logFile(job.label), readFileSync(logFile(rest.label)));
    let suite = await running;
    const end = suite.failure?.end;
    // Its time limit did not allow for the task's tests, which it may hold.
    if (end?.kind === 'timeout' && end.usual !== undefined && slowdown * ownTime > end.limit)
      suite = await inOrder(worker, { ...rest, label: job.label, usualTime: end.usual + ownTime }, signal);
    return { ...suite, reports: { ...own.reports, ...suite.reports } };
  } finally {
    stop.abort();
    await ended;
    for (const label of unwanted) rmSync(logFile(label), { force: true });
  }
}

async function inOrder(worker: WorkerContext, job: Part, signal: AbortSignal): Promise<VerifyResult> {
  const { testMayBeMissing, label, lint } = job;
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
  if (lint)
    steps.push(async ({ dir, checks: open }, setup) => {
      const checks = open(job.lintLabel, signal, { usualTime: setup.isSlowerThanUsual ? undefined : job.usualTime });
      result.lint = await runLint(worker.stores, lint, { dir, checks, base: job.base, commit: job.commit });
      checks.note(verdict(job, result.lint[0]));
      return result.lint[0];
    });
  const failure = await eachAfterSetup(worker, job, signal, steps, withheld);
  return failure && failure.check !== 'lint' ? { ...result, failure } : result;
}
