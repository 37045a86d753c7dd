import { shellQuote } from '../../../workers/lib/shell.ts';
import { unfitSuite } from '../../check/unfit-commands.ts';
import type { DoctorContext } from './context.ts';
import { type Diagnosis, ok, problem, warning } from './diagnosis.ts';

/** A trivial command takes this long only on a machine that is in trouble. */
export const shortCommandTime = 60_000;

export async function checkSandbox(context: DoctorContext): Promise<Diagnosis> {
  const { kind, env } = context.project.settings.sandbox;
  await context.sandboxes();
  const unset = env.filter((name) => process.env[name] === undefined);
  const warnings = [
    kind === 'none' &&
      'With `kind: none`, agents and tests can read and change all that you can. Prefer bubblewrap or docker.',
    unset.length > 0 && `sandbox.env names what is not set: ${unset.join(', ')}. Export it, or take it off the list.`,
  ].filter(Boolean);
  return warnings.length > 0 ? warning(warnings.join('\n')) : ok(`A trial command ran in ${kind}.`);
}

export async function checkPrograms(context: DoctorContext): Promise<Diagnosis> {
  const { setup, suite, lint = [], format = '' } = context.project.settings;
  const unfit = await unfitSuite(context.project);
  if (unfit) return problem(unfit.detail);
  // A path may be one that `setup` makes.
  const names = programsIn(setup ?? '', suite, ...lint, format).filter((name) => !(setup && name.includes('/')));
  if (names.some((name) => name.includes('/'))) await context.needCheckout();
  const script = names
    .map((name) => `command -v ${shellQuote(name)} >/dev/null || echo ${shellQuote(name)}`)
    .join('\n');
  const { output } = await context.run({ script, timeLimit: shortCommandTime });
  const missing = names.filter((name) => output.split('\n').includes(name));
  if (missing.length > 0) return problem(`The sandbox lacks ${missing.join(', ')}. ${howToProvide(context)}`);
  const found = names.length > 0 ? `The sandbox has ${names.join(', ')}.` : 'There is no program to look for.';
  return ok(`${found} \`nightjar check\` runs setup and the suite.`);
}

export function howToProvide({ project }: DoctorContext): string {
  const program =
    project.settings.sandbox.kind === 'docker'
      ? 'A program must be in the image: see sandbox.image or sandbox.dockerfile.'
      : 'A program must be on your PATH, outside the checkout.';
  return `${program} A script must be committed or under sandbox.mounts, and executable.`;
}

const quotedOrComment = /'[^']*'|"(?:\\[\s\S]|[^"\\])*"|\\[\s\S]|(?<!\S)#.*/g;
/** After one of these, a first word may not be a program, or not one that is on PATH yet. */
const beyondReading = /<<|\(\s*\)|\(\(|PATH=|(?:^|[\n;&|(])\s*(?:\.|source|eval|case|alias)\s/;
const redirection = /\d*[<>]+&?\s*[^\s;&|()]*/g;
const beforeProgram = /^(?:\w+=.*|[!{}]|if|then|elif|else|fi|while|until|do|done|exec|time)$/;
const plainName = /^[\w./][\w./+-]*$/;

/** The programs that shell scripts surely call. It would rather miss one than name something else. */
export function programsIn(...scripts: string[]): string[] {
  const names = scripts.flatMap((script) => {
    const bare = script.replace(quotedOrComment, (text) => (text.startsWith('#') || text === '\\\n' ? ' ' : '?'));
    const commands = (bare.split(beyondReading)[0] ?? '')
      .replace(/\$\([^()]*\)/g, '?')
      .replace(redirection, ' ')
      .split(/[\n;&|()]/);
    const programs = commands
      .map((command) => command.split(/\s+/).find((word) => word && !beforeProgram.test(word)) ?? '')
      .filter((name) => plainName.test(name) && name !== 'for');
    return programs.includes('cd') ? programs.filter((name) => !name.includes('/')) : programs;
  });
  return [...new Set(names)];
}
