import type { CheckFailure } from '../../protocol/jobs.ts';
import { hintsPrompt } from './hints-prompt.ts';
import type { Survey } from './prompt.ts';
import type { Scene } from './scene.ts';

/** Finds out what the agent's first prompt should say beyond the task. */
export async function survey(scene: Scene): Promise<Survey> {
  return { hints: await hintsPrompt(scene), failing: await failingChecks(scene) };
}

/** Between steps anything may be red, and the agent should not have to find out what. */
async function failingChecks({ job, checkout, workspace, signal }: Scene): Promise<CheckFailure[]> {
  const { plan, carried, task, suite } = job;
  if (!plan || !carried || carried.state === 'finished') return [];
  const checks = checkout.checks('before', signal);
  const runs = [await checks.inOrder({ test: task.test })];
  if (suite !== task.test) runs.push(await checks.inOrder({ suite }));
  await workspace.undoCheckOutput();
  return runs.flatMap(({ failure }) => failure ?? []);
}
