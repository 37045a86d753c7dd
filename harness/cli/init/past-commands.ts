// For `bench`: what `init` would have written at an earlier commit.
import { readCi } from '../../ci/read.ts';
import type { Project } from '../../project/project.ts';
import type { Commands } from '../../settings/settings.ts';
import { choose } from './choose.ts';
import { filesOn } from './committed-files.ts';
import { asOneSetup, inTurn, type Plan, planFor } from './plan.ts';
import { untried } from './trial.ts';

/** Undefined if the project was installed as it is today. A `setup` that fails there is then the user's to mend. */
export async function commandsAt(project: Project, commit: string): Promise<Commands | undefined> {
  const [then, now] = await Promise.all([planAt(project, commit), planAt(project, project.targetRef)]);
  if ((await guess(then)).setup === (await guess(now)).setup) return undefined;
  // A linter that nobody has tried may wait minutes for a network.
  const found = await guess({ ...then, projects: then.projects.map((each) => ({ ...each, lints: [] })) });
  return found.suite ? { ...found, lint: undefined, format: undefined } : undefined;
}

async function planAt({ git, branch }: Project, commit: string): Promise<Plan> {
  const files = await filesOn(git, commit);
  return planFor(files, await readCi(files), branch);
}

async function guess(plan: Plan): Promise<Commands> {
  const { setup, suite } = await choose(plan, untried(''));
  return { setup: asOneSetup(setup) || undefined, suite: inTurn(suite) };
}
