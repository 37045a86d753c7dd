import { type Checks, describeFailure } from '../../checks/checks.ts';
import { failingLines } from '../../checks/failing-lines.ts';
import { ranNothing } from '../../checks/reports/lost-tests.ts';
import { type Ending, ending } from '../../protocol/outcomes.ts';
import type { TestReport } from '../../protocol/test-report.ts';
import type { Exit } from '../../sandbox/sandbox.ts';
import { Setup } from '../cache/setup.ts';
import type { Scene } from './scene.ts';

/** Makes the workspace ready for the agent and says what the task's test ran, or says why no agent should be called. */
export async function before(scene: Scene): Promise<{ unfit?: Ending; report?: TestReport }> {
  const { worker, job, checkout, workspace, signal } = scene;
  const checks = checkout.checks('before', signal);
  const { task, carried } = job;
  const setup = job.setup === undefined ? undefined : new Setup(worker, job, checkout, 'before', signal);

  if (setup) {
    const failure = await setup.run(job.start.commit);
    if (failure)
      return {
        unfit: ending('fault', 'setup', `Before the agent began, ${describeFailure(failure)}.`, failure.excerpt),
      };
    await workspace.ignoreSetupOutput();
  }

  const exit = await checks.run('test', task.test);
  const { report } = exit;
  if (exit.status === 0 && !task.test_may_pass && !ranNothing(report)) {
    const detail = 'Its test passes before any change. Make the test fail first, or set test_may_pass: true.';
    // With no runner heard from, its words may show a slip: pnpm exits with 0 when a filter matches no package.
    const said = (!report && failingLines(exit.output)) || undefined;
    return { unfit: ending('bad_task', 'test_already_passes', detail, said) };
  }
  const missing = await cannotRun(checks, exit);
  if (missing && !job.plan?.from) return { unfit: missing };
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
  // An earlier step may have brought the program.
  const unfit = await cannotRun(checks, await checks.run('test', task.test));
  await workspace.undoCheckOutput();
  return { unfit };
}

async function cannotRun(checks: Checks, exit: Exit): Promise<Ending | undefined> {
  const missing = await checks.missingProgram(exit);
  if (!missing) return undefined;
  const detail = `Its test needs ${missing}, which is not on the sandbox's PATH.`;
  return ending('bad_task', 'test_cannot_run', detail, failingLines(exit.output));
}
