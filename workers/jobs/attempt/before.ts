import type { TriedTest } from '../../protocol/jobs.ts';
import { Setup } from '../cache/setup.ts';
import { asDiskFault } from '../disk-cap.ts';
import { tryTest, unfitIfDiskFilled } from '../try-test.ts';
import type { AttemptContext } from './context.ts';
import { named } from './first-run.ts';

export interface Before extends Pick<TriedTest, 'unfit' | 'report' | 'failure'> {
  /** Setup builds the given tests, and so cannot pass until the task is done. */
  setupIsPending?: boolean;
  /** The task's test passed, as the task allows. */
  passed?: boolean;
}

/** Makes the workspace ready for the agent, and sees the task's test fail. */
export function before(context: AttemptContext): Promise<Before> {
  return prepare(context).catch(unfitIfDiskFilled);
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
      return { setupIsPending: true, failure: problem };
    }
  }

  const run = async (mustFail: boolean): Promise<TriedTest> => {
    if (task.test === undefined) return {};
    const tried = await tryTest(checks, task.test, mustFail);
    await workspace.undoCheckOutput();
    return tried;
  };
  const { unfit, report, failure } = job.before.tried ?? (await run(job.before.testMustFail));
  if (unfit?.reason === 'test_hangs') return { unfit: { ...unfit, check: named(job, unfit.check) } };
  // The work that this job builds on may have brought the program.
  if (unfit && !(unfit.reason === 'test_cannot_run' && job.buildsOn)) return { unfit };

  if (carried) {
    await workspace.apply(carried.tree);
    // The earlier work may have added dependencies. If it broke setup, that is the agent's to fix.
    if (setup) {
      await setup.runAgain(carried.commit);
      await workspace.ignoreSetupOutput();
    }
  }
  if (!unfit) return { report, failure, passed: task.test !== undefined && !failure };
  const again = await run(false);
  return { unfit: again.unfit?.reason === 'test_cannot_run' ? again.unfit : undefined };
}
