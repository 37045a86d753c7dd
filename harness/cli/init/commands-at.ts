// For `bench`: what `init` would have written at an earlier commit.
import { readCi } from '../../ci/read.ts';
import type { Project } from '../../project/project.ts';
import type { Commands } from '../../settings/settings.ts';
import { choose } from './choose.ts';
import { filesOn } from './committed-files.ts';
import { asOneSetup, inTurn, planFor } from './plan.ts';
import { untried } from './trial.ts';

/** Undefined if the project was installed as it is today. A `setup` that fails there is then the user's to mend. */
export async function commandsAt(project: Project, commit: string): Promise<Commands | undefined> {
  const [then, now] = await Promise.all([guess(project, commit), guess(project, project.targetRef)]);
  return then.suite && then.setup !== now.setup ? then : undefined;
}

async function guess({ git, branch }: Project, commit: string): Promise<Commands> {
  const files = await filesOn(git, commit);
  const { setup, suite, lint, format } = await choose(await planFor(files, await readCi(files), branch), untried(''));
  return { setup: asOneSetup(setup) || undefined, suite: inTurn(suite), lint, format: inTurn(format) || undefined };
}
