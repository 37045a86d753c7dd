import type { ProjectFiles } from '../project/project-files.ts';
import { type Call, callsOrRefusal, leavesOf, newWalk } from './calls.ts';

import { folderAt, unquoted, wordsOf } from './shell.ts';
import type { CiStep, RunStep } from './steps.ts';
import { alsoDoes, tellingFlags, tellingVariables } from './tools.ts';

export interface Checked {
  setup?: string | undefined;
  suite?: string | undefined;
  lint?: readonly string[] | undefined;
}

/** The checks and builds of CI that these commands, run from the root, do not cover. */
export async function missedSteps(steps: CiStep[], settings: Checked, files: ProjectFiles): Promise<RunStep[]> {
  async function leaves(text: string, folder: string): Promise<Call[]> {
    const calls = await callsOrRefusal({ text, folder }, newWalk(files));
    return calls
      .flatMap((call) => (call.why === 'optional' ? [] : leavesOf(call)))
      .filter(({ why }) => why !== 'optional');
  }
  const commands = [settings.setup ?? '', settings.suite ?? '', ...(settings.lint ?? [])];
  const run = (await Promise.all(commands.map((command) => leaves(command, '')))).flat();
  const missed: RunStep[] = [];
  for (const step of steps) {
    if (step.role === 'left-out' || step.role === 'setup') continue;
    const wanted = (await leaves(step.command, step.folder)).filter(({ kind }) => !/noise|setup|diff/.test(kind));
    if (wanted.length === 0 || !wanted.every((call) => run.some((own) => covers(own, call, files)))) missed.push(step);
  }
  return missed;
}

function covers(own: Call, wanted: Call, files: ProjectFiles): boolean {
  if (own.folder !== wanted.folder || own.onlyRewrites) return false;
  if (!(wanted.command.match(tellingVariables) ?? []).every((variable) => own.command.includes(variable))) return false;
  if (own.bare === wanted.bare) return true;
  if (own.tool !== wanted.tool && !alsoDoes[own.tool]?.includes(wanted.tool)) return false;
  // Of these programs the name tells nothing.
  if (
    /unknown|unreadable/.test(wanted.kind) ||
    /^(?:node|python3?|tsx|(?:ba)?sh|npm|pnpm|yarn|bun|make|just|turbo|nx|lerna)$/.test(wanted.tool)
  )
    return false;
  const flags = ({ bare }: Call): string[] =>
    (bare.replace(/ --all(?= |$)/, ' --workspace').match(tellingFlags) ?? []).map((flag) => flag.replace(/[ =]/, ''));
  const has = (flag: string): boolean =>
    flags(own).includes(flag) || (flag.startsWith('--features') && flags(own).includes('--all-features'));
  const paths = ({ bare, folder }: Call): string[] => {
    const words = wordsOf(bare.replace(/ -c \S+\.\w+/, ''))
      .slice(1)
      .filter(
        (word, n, all) => !/^(?:-|$)/.test(word) && !/^--?(?:config|p|project|cov|ignore\S*)$/.test(all[n - 1] ?? ''),
      );
    const named = words.map((word) => folderAt(folder, unquoted(word).replace(/\/?(?:\.\.\.|[^/]*[*{].*)$/, '')));
    const found = named.filter(
      (path) => path === folder || files.has(path) || files.paths.some((file) => file.startsWith(`${path}/`)),
    );
    return found.length > 0 ? found : [folder];
  };
  const within = (path: string): boolean =>
    paths(own).some((outer) => outer === '' || `${path}/`.startsWith(`${outer}/`));
  return flags(wanted).every(has) && paths(wanted).every(within);
}
