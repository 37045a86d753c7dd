import type { Checks } from '../../checks/checks.ts';
import { failingLines } from '../../checks/failing-lines.ts';
import { ranNothing } from '../../checks/reports/lost-tests.ts';
import type { Outcome } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import type { Exit } from '../../sandbox/sandbox.ts';
import { Setup } from '../cache/setup.ts';
import { asDiskFault, diskFilledBy } from '../disk-cap.ts';
import type { AttemptContext } from './context.ts';
import { named } from './first-run.ts';

export interface Before {
  /** Why no agent should be called. */
  unfit?: Outcome;
  /** What the task's test ran. */
  report?: TestReport;
  /** Setup builds the given tests, and so cannot pass until the task is done. */
  setupIsPending?: boolean;
}

/** Makes the workspace ready for the agent, and sees the task's test fail. */
export function before(context: AttemptContext): Promise<Before> {
  return prepare(context).catch((error: unknown) => {
    const filled = diskFilledBy(error);
    if (!filled) throw error;
    return { unfit: { reason: 'test_cannot_run', filled: filled.bytes } };
  });
}

async function prepare(context: AttemptContext): Promise<Before> {
  const { worker, job, checkout, workspace, signal } = context;
  const checks = checkout.checks('before', signal);
  const { task, carried } = job;
  const setup = job.setup === undefined ? undefined : new Setup(worker, job, checkout, 'before', signal);

  if (setup) {
    const problem = await setup.run(job.start.commit).catch(asDiskFault);
    // It has passed on the base, so with given files it is those that it fails on.
    if (problem && (job.start.commit === job.base || problem.end.kind === 'timeout'))
      return { unfit: { reason: 'setup', problem } };
    await workspace.ignoreSetupOutput();
    if (problem) {
      if (carried) await workspace.apply(carried.tree);
      return { setupIsPending: true };
    }
  }

  const exit = await checks.run('test', task.test);
  const { report } = exit;
  const failure = checks.failureOf('test', task.test, exit);
  if (failure?.end.kind === 'timeout') return { unfit: { reason: 'test_hangs', check: named(job, failure) } };
  if (exit.status === 0 && job.before.testMustFail && !ranNothing(report)) {
    // With no runner heard from, its words may show a slip: pnpm exits with 0 when a filter matches no package.
    return { unfit: { reason: 'test_already_passes', excerpt: (!report && failingLines(exit.output)) || undefined } };
  }
  const missing = await cannotRun(checks, exit);
  if (missing && !job.buildsOn) return { unfit: missing };
  await workspace.undoCheckOutput();

  if (carried) {
    await workspace.apply(carried.tree);
    // The earlier work may have added dependencies. If it broke setup, that is the agent's to mend.
    if (setup) {
      await setup.runAgain(carried.commit);
      await workspace.ignoreSetupOutput();
    }
  }
  if (!missing) return { report };
  // The work that this job builds on may have brought the program.
  const unfit = await cannotRun(checks, await checks.run('test', task.test));
  await workspace.undoCheckOutput();
  return { unfit };
}

async function cannotRun(checks: Checks, exit: Exit): Promise<Outcome | undefined> {
  const program = await checks.missingProgram(exit);
  return program ? { reason: 'test_cannot_run', program, excerpt: failingLines(exit.output) } : undefined;
}
