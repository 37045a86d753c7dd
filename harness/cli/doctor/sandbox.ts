import { shellQuote } from '../../../workers/lib/shell.ts';
import { type Finding, ok, problem, warning } from './finding.ts';
import { programsIn } from './programs-in.ts';
import type { Trial } from './trial.ts';

/** A trivial command takes this long only on a machine that is in trouble. */
export const trivialTime = 60_000;

export async function trySandbox(trial: Trial): Promise<Finding> {
  const { kind, env } = trial.project.settings.sandbox;
  await trial.sandboxes();
  const unset = env.filter((name) => process.env[name] === undefined);
  const doubts = [
    kind === 'none' &&
      'With `kind: none`, agents and tests can read and change all that you can. Prefer bubblewrap or docker.',
    unset.length > 0 && `sandbox.env names what is not set: ${unset.join(', ')}. Export it, or take it off the list.`,
  ].filter(Boolean);
  return doubts.length > 0 ? warning(doubts.join('\n')) : ok(`A trial command ran in ${kind}.`);
}

export async function tryPrograms(trial: Trial): Promise<Finding> {
  const { setup, suite } = trial.project.settings;
  // A path may be one that `setup` makes.
  const names = programsIn(setup ?? '', suite).filter((name) => !(setup && name.includes('/')));
  if (names.some((name) => name.includes('/'))) await trial.needCheckout();
  const script = names
    .map((name) => `command -v ${shellQuote(name)} >/dev/null || echo ${shellQuote(name)}`)
    .join('\n');
  const { output } = await trial.run({ script, timeLimit: trivialTime });
  const missing = names.filter((name) => output.split('\n').includes(name));
  if (missing.length > 0) return problem(`The sandbox lacks ${missing.join(', ')}. ${howToProvide(trial)}`);
  const found = names.length > 0 ? `The sandbox has ${names.join(', ')}.` : 'There is no program to look for.';
  return ok(`${found} \`nightjar check\` runs setup and the suite.`);
}

export function howToProvide({ project }: Trial): string {
  const program =
    project.settings.sandbox.kind === 'docker'
      ? 'A program must be in the image: see sandbox.image or sandbox.dockerfile.'
      : 'A program must be on your PATH, outside the checkout.';
  return `${program} A script must be committed or under sandbox.mounts, and executable.`;
}
