// Tries commands as a run would: on the target, in one checkout in the chosen sandbox, through the gateway.
import { join } from 'node:path';
import { Checks } from '../../../workers/checks/checks.ts';
import { inProcess } from '../../../workers/jobs/in-process.ts';
import { type ReusedCheckout, withReusedCheckout } from '../../../workers/jobs/reused-checkout.ts';
import { awakeNow } from '../../../workers/lib/clock.ts';
import { messageOf } from '../../../workers/lib/errors.ts';
import { formatDuration, oneLine } from '../../../workers/lib/text.ts';
import type { Dispatcher } from '../../../workers/protocol/jobs.ts';
import { CheckRunner } from '../../land/check-runner.ts';
import type { Project } from '../../project/project.ts';
import { formatSeconds } from '../../report/format.ts';
import { ConvertingDispatcher } from '../../run/converting-dispatcher.ts';
import { withRefsAndCopiedFiles } from '../../run/refs-and-copied-files.ts';
import { DoctorContext } from '../doctor/context.ts';
import { type Chosen, choose, type Try } from './choose.ts';
import type { Plan } from './plan.ts';
import { shortCommand } from './remarks.ts';
import { type Key, type Verdict, verdictOf } from './verdict.ts';

interface TrialOptions {
  /** For the whole trial, in milliseconds. */
  timeLimit: number;
  signal: AbortSignal;
  say(line: string): void;
}

const longestReason = 300;

export const untried =
  (why: string): Try =>
  async () => ({ kind: 'untried', why });

/** It never fails. What it could not try, for whatever reason, is marked so. */
export async function tryPlan(project: Project, plan: Plan, options: TrialOptions): Promise<Chosen> {
  const { timeLimit, say } = options;
  const signal = AbortSignal.any([options.signal, AbortSignal.timeout(timeLimit)]);
  const whyEnded = (error: unknown): string => {
    if (options.signal.aborted) return 'the trial was stopped';
    return signal.aborted
      ? `the trial's ${formatDuration(timeLimit)} ran out`
      : oneLine(messageOf(error), longestReason);
  };
  let chosen: Chosen | undefined;
  let ended: string | undefined;
  await withTrialCheckout(project, { ...options, signal }, async (checkout, commit) => {
    // One command that hangs leaves time for the others.
    const run = commandRunner(checkout, commit, { timeLimit: Math.ceil(timeLimit / 2), signal });
    chosen = await choose(plan, async (key, command, knownFailures) => {
      if (ended) return { kind: 'untried', why: ended };
      say(`  ${key.padEnd(6)}  ${shortCommand(command)}${knownFailures ? '  (with known_failures)' : ''}`);
      const began = awakeNow();
      const verdict = await run(key, command, knownFailures).catch((error: unknown): Verdict => {
        ended = whyEnded(error);
        return { kind: 'untried', why: ended };
      });
      if (key === 'setup' && verdict.kind === 'untried') ended ??= '`setup` did not end';
      const result = verdict.kind === 'passed' ? 'passed' : verdict.why;
      say(`          ${result} (${formatSeconds((awakeNow() - began) / 1000)})`);
      return verdict;
    });
  }).catch((error: unknown) => {
    ended = whyEnded(error);
  });
  return chosen ?? choose(plan, untried(ended ?? 'the trial did not start'));
}

/** Its stores are its own, and are gone afterwards. */
async function withTrialCheckout(
  original: Project,
  { signal, say }: TrialOptions,
  use: (checkout: ReusedCheckout, commit: string) => Promise<void>,
): Promise<void> {
  const context = new DoctorContext(original, { send: false, say, signal });
  const { project } = context;
  const { stores } = project;
  try {
    const commit = await context.published();
    const sandboxes = await context.sandboxes();
    const worker = { stores, sandboxes: async () => sandboxes, evidence: () => join(stores.dir, 'evidence') };
    const here: Dispatcher = {
      ...inProcess(worker),
      async verify(job) {
        const bare = { ...job, setup: undefined, setupHosts: 'learn' as const };
        await withReusedCheckout(worker, bare, signal, (checkout) => use(checkout, job.commit));
        return { reports: {} };
      },
    };
    const dispatcher = withRefsAndCopiedFiles(project, undefined, new ConvertingDispatcher(project, here));
    const attempt = { task: {}, attemptId: 'init', signal };
    await new CheckRunner({ project, dispatcher, usualTime: {} }, attempt).verify('trial', { commit, base: commit });
  } finally {
    await context.close();
  }
}

function commandRunner(
  checkout: ReusedCheckout,
  commit: string,
  within: { timeLimit: number; signal: AbortSignal },
): Try {
  const { sandbox, hostWorkspace: workspace, evidence } = checkout;
  const changedFiles = async (): Promise<number> => {
    const { output } = await sandbox.run({ script: 'git diff --name-only 2>/dev/null | wc -l', ...within });
    return Number.parseInt(output, 10) || 0;
  };
  return async (key: Key, command, knownFailures) => {
    const log = join(evidence, 'trial.log');
    const checks = new Checks({ sandbox, workspace, log, suite: command, knownFailures, ...within });
    const check = key === 'format' ? 'lint' : key;
    const before = key === 'format' ? await changedFiles() : 0;
    const ran = await checks.run(check, command);
    const { status, output, report } = ran;
    const rewrote = key === 'format' ? (await changedFiles()) - before : 0;
    // The job has no `setup` of its own, so this only notes what is there now.
    if (key === 'setup' && status === 0) await checkout.setUpAgain(commit);
    // In a run too, a lint command finds what those before it have built.
    else await checkout.switchTo(commit, { keepBuilds: status === 0 && key !== 'suite' });
    if (typeof status !== 'number')
      return { kind: 'untried', why: `it did not end within ${formatDuration(within.timeLimit)}` };
    const failedTests = checks.failureOf(check, command, ran)?.tests;
    return verdictOf(key, { status, output, report, failedTests, rewrote });
  };
}
