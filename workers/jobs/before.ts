import { describeFailure } from '../checks/checks.ts';
import { failingLines } from '../checks/failing-lines.ts';
import type { Workspace } from '../git/workspace.ts';
import type { AttemptJob } from '../protocol/jobs.ts';
import { type Ending, ending } from '../protocol/outcomes.ts';
import type { Site } from './bench.ts';

/** Makes the workspace ready for the agent, or says why no agent should be called. */
export async function before(
  job: AttemptJob,
  site: Site,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<Ending | undefined> {
  const checks = site.checks('before', signal);
  const { setup, task, carried } = job;

  if (setup !== undefined) {
    const failure = await checks.firstFailure({ setup });
    if (failure)
      return ending('fault', 'setup', `Before the agent began, ${describeFailure(failure)}.`, failure.excerpt);
    await workspace.discountSetup();
  }

  const exit = await checks.run('test', task.test);
  if (exit.status === 0 && !task.test_may_pass) {
    const detail = 'Its test passes before any change. Make the test fail first, or set test_may_pass: true.';
    return ending('bad_task', 'test_already_passes', detail);
  }
  const missing = await checks.missingProgram(exit);
  if (missing) {
    const detail = `Its test needs ${missing}, which is not on the sandbox's PATH.`;
    return ending('bad_task', 'test_cannot_run', detail, failingLines(exit.output));
  }
  await workspace.tidy();

  if (carried) {
    await workspace.apply(carried.tree);
    // The earlier work may have added dependencies. If it broke setup, that is the agent's to mend.
    if (setup !== undefined) {
      await checks.run('setup', setup);
      await workspace.discountSetup();
    }
  }
  return undefined;
}
