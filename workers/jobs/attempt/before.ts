import type { Checks } from '../../checks/checks.ts';
import { failingLines } from '../../checks/failing-lines.ts';
import { ranNothing } from '../../checks/reports/lost-tests.ts';
import type { Outcome } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import type { Exit } from '../../sandbox/sandbox.ts';
import { Setup } from '../cache/setup.ts';
import type { AttemptContext } from './context.ts';

/** Makes the workspace ready for the agent and says what the task's test ran, or says why no agent should be called. */
export async function before(context: AttemptContext): Promise<{ unfit?: Outcome; report?: TestReport }> {
  const { worker, job, checkout, workspace, signal } = context;
  const checks = checkout.checks('before', signal);
  const { task, carried } = job;
  const setup = job.setup === undefined ? undefined : new Setup(worker, job, checkout, 'before', signal);

  if (setup) {
    const problem = await setup.run(job.start.commit);
    if (problem) return { unfit: { reason: 'setup', problem } };
    await workspace.ignoreSetupOutput();
  }

  const exit = await checks.run('test', task.test);
  const { report } = exit;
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
