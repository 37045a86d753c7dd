// For `check` and `doctor`: the steps of CI that settings miss, and what `init` would write for them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { missedSteps } from '../../ci/missed.ts';
import { readCi } from '../../ci/read.ts';
import type { RunStep } from '../../ci/steps.ts';
import type { Project } from '../../project/project.ts';
import type { ProjectFiles } from '../../project/project-files.ts';
import { counted } from '../../report/format.ts';
import type { Commands } from '../../settings/settings.ts';
import { indented } from '../output.ts';
import { filesOn } from './committed-files.ts';
import { type Check, inFolder, inTurn, planFor } from './plan.ts';

/** Undefined if they miss none. */
export async function missedCi({ git, root, settings }: Project, commit: string): Promise<string | undefined> {
  const found = await missedBy(settings, readFileSync(join(root, 'nightjar.yaml'), 'utf8'), await filesOn(git, commit));
  if (!found) return undefined;
  return [
    `The settings miss ${counted(found.steps.length, 'check')} of the project, so a change that lands may turn its CI red:`,
    ...found.steps.map(({ text, source }) => `    ${text}  (${source})`),
    '  Put these lines in nightjar.yaml. Or leave a step out, by giving it a comment line of its own there.',
    indented(stringify(found.instead, { lineWidth: 0 })),
  ].join('\n');
}

/** `instead` has the whole new value of each key that must change. A step that `written` has as a comment is left out on purpose. */
export async function missedBy(
  settings: Commands,
  written: string,
  files: ProjectFiles,
): Promise<{ steps: RunStep[]; instead: Partial<Commands> } | undefined> {
  const comments = new Set(written.match(/(?<=^\s*#).*/gm)?.map((line) => line.trim()));
  const all = await readCi(files);
  const missed = (await missedSteps(all, settings, files)).filter(({ text }) => !comments.has(text));
  if (missed.length === 0) return undefined;

  const { setup = '', suite, lint = [], format = '' } = settings;
  const more = { setup: [] as string[], suite: [] as string[], lint: [] as string[], format: [] as string[] };
  const steps: RunStep[] = [];
  const plan = await planFor(files, all);
  for (const [at, { setups, tests, lints }] of plan.projects.entries()) {
    const [usual = ''] = setups;
    const isUsual = setup.includes(usual.replace(/^cd \S+ && /, '').split(/ && | --/)[0] ?? '');
    for (const check of [...tests, ...lints]) {
      const { step } = check;
      if (!step || !missed.includes(step)) continue;
      // Nothing is known of the environment that a `setup` of the user's own makes.
      const { candidates, formats } = at === 0 && setup && !isUsual ? asInCi(step) : check;
      const [candidate, rewrite] = [candidates.at(-1), formats?.at(-1)];
      if (!candidate || [suite, ...lint].some((command) => command.includes(candidate.command))) continue;
      steps.push(step);
      if (usual && (at === 0 ? !setup : !setup.includes(usual))) more.setup.push(usual);
      more.setup.push(...candidate.installs.filter((install) => !setup.includes(install)));
      if (step.role === 'test') more.suite.push(...candidate.builds, candidate.command);
      else more.lint.push(candidate.command);
      if (rewrite && !format.includes(rewrite.command)) more.format.push(rewrite.command);
    }
  }
  const extended = (key: 'setup' | 'suite' | 'format', old: string): Partial<Commands> =>
    more[key].length > 0 ? { [key]: inTurn([old, ...more[key]].filter(Boolean)) } : {};
  const lints = [...new Set([...lint, ...more.lint])].filter((command) => !more.suite.includes(command));
  const instead = {
    ...extended('setup', setup),
    ...extended('suite', suite),
    ...(more.lint.length > 0 && lints.length > 0 && { lint: lints }),
    ...extended('format', format),
  };
  return steps.length > 0 ? { steps, instead } : undefined;
}

function asInCi({ folder, command, install, format }: RunStep): Check {
  const installs = install ? [inFolder(folder, install)] : [];
  const candidate = (text: string): Check['candidates'][0] => ({
    command: inFolder(folder, text),
    installs,
    builds: [],
  });
  return { candidates: [candidate(command)], formats: format ? [candidate(format)] : [] };
}
