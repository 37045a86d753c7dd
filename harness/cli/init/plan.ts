// Turns the steps of CI, and what is known of each kind of project, into commands to try. Nothing here runs one.
import { shellWord } from '../../../workers/lib/shell.ts';
import { missedSteps } from '../../ci/missed.ts';
import { type CiStep, leftOutText, type RunStep } from '../../ci/steps.ts';
import { onlyNewFindings } from '../../ci/tools.ts';
import type { ProjectFiles } from '../../project/project-files.ts';
import { type FoundProject, findProjects, ownerOf } from './find-projects.ts';
import type { Prepared } from './project-kind.ts';

/** It runs from the repository's root, as do its installs and builds. */
export interface Candidate extends Prepared {
  /** They come before the command each time, and never in `setup`, so that they build the changed code. */
  builds: string[];
  /** It is written only once it has been seen to pass. */
  mustPass?: boolean;
}

/** One thing to be checked. The first of its candidates that works is taken. */
export interface Check {
  /** Absent where it comes from the kind of project alone. */
  step?: RunStep;
  candidates: Candidate[];
  /** For a check of formatting: what rewrites. */
  formats?: Candidate[];
}

export interface ProjectPlan {
  /** Absent for steps of CI that belong to no known project. */
  project?: FoundProject;
  /** The first that passes is taken. */
  setups: string[];
  tests: Check[];
  /** For when none of `tests` works. */
  usualTests?: Check;
  lints: Check[];
  /** For when no check brings a formatter. */
  usualFormat?: string;
  /** What a check that fails may lack. */
  builds: string[];
  provide(name: string | undefined): Promise<string[]>;
}

export interface Plan {
  /** The main project comes first. */
  projects: ProjectPlan[];
  leftOut: { text: string; why: string }[];
  /** Whether these commands do its work already. */
  isCovered(work: { command: string; folder?: string } | undefined, commands: string[]): Promise<boolean>;
}

const isRun = (step: CiStep): step is RunStep => step.role !== 'left-out';
const unique = (commands: string[]): string[] => [...new Set(commands)];
const mostCompared = 12;
/** An install that takes minutes. */
const compiles = /\b(?:go|cargo) install\b/;
/** Keeps a tool's own modules apart from the project's, which `cache` copies for each checkout. */
const goDownloads = 'GOMODCACHE=~/.cache/go-tools $&';

export function inFolder(folder: string, command: string): string {
  return folder ? `cd ${shellWord(folder)} && ${/[;\n]|\|\|/.test(command) ? `(${command})` : command}` : command;
}

/** One command that runs each in turn. What would reach into the next gets a shell of its own. */
export function inTurn(commands: string[]): string {
  // An environment that one has activated is still active for the next.
  const activation = (command: string): string => /^\. (?:"[^"]*"|\S+) && /.exec(command)?.[0] ?? '';
  const parts = unique(commands);
  const reachesOn = (part: string): boolean => /(?:^|&& )(?:cd|export) |[;\n]|\|\|/.test(part.replace(/\(.*\)/s, ''));
  return parts
    .map((part, at) => {
      if (parts.length > 1 && reachesOn(part)) return `(${part})`;
      const last = parts[at - 1] ?? '';
      return !reachesOn(last) && activation(last) === activation(part) ? part.slice(activation(part).length) : part;
    })
    .join(' && ');
}

/** The same for installs, less the steps that they share, and with pip started once for packages in a row. A task pays for each several times. */
export function asOneSetup(installs: string[]): string {
  const packages = /^((?:\S+ )*?\S*pip install)((?: [a-z][\w-]*)+)$/;
  const steps: string[] = [];
  for (const step of unique(
    installs.flatMap((each) => (/(?:^|&& )(?:cd|export|source|\.) |["'(;|\n]/.test(each) ? each : each.split(' && '))),
  )) {
    const [last, next] = [steps.at(-1) ?? '', step].map((each) => packages.exec(each));
    if (last && next && last[1] === next[1]) steps.splice(-1, 1, `${last[0]}${next[2]}`);
    else steps.push(step);
  }
  return inTurn(steps);
}

/** `branch` is the target, where the commands are going to be tried. */
export async function planFor(files: ProjectFiles, all: CiStep[], branch?: string): Promise<Plan> {
  const found = await findProjects(files, all.filter(isRun));
  const leftOut: Plan['leftOut'] = [];
  const steps: RunStep[] = [];
  for (const step of all) {
    const kind = isRun(step) ? ownerOf(step, found)?.kind : undefined;
    if (!isRun(step)) leftOut.push({ text: step.text, why: leftOutText[step.why] });
    else if (kind?.rival?.test(step.command))
      leftOut.push({ text: step.text, why: `${kind.name} builds the same code` });
    else steps.push(step);
  }
  const isCovered: Plan['isCovered'] = async (work, lint) => {
    if (!work || lint.length === 0) return false;
    return (
      (await missedSteps([{ role: 'test', source: '', text: '', folder: '', ...work }], { lint }, files)).length === 0
    );
  };
  const plans = [...found, undefined].map((project) =>
    planOf(
      project,
      steps.filter((step) => ownerOf(step, found) === project),
      project === found[0],
      branch,
    ),
  );
  for (const plan of plans) plan.tests = await widestFirst(plan.tests, isCovered);
  return {
    projects: plans.filter(({ tests, usualTests, lints }) => usualTests || tests.length + lints.length > 0),
    leftOut,
    isCovered,
  };
}

/** So that `go test` is tried only if `go test -race`, which does its work too, fails. */
async function widestFirst(tests: Check[], isCovered: Plan['isCovered']): Promise<Check[]> {
  const covers = (wide: Check, narrow: Check): Promise<boolean> =>
    isCovered(
      narrow.step,
      wide.candidates.slice(-1).map(({ command }) => command),
    );
  const narrower = new Set<Check>();
  for (const test of tests.slice(0, mostCompared))
    for (const other of tests.slice(0, mostCompared))
      if (other !== test && (await covers(other, test)) && !(await covers(test, other))) narrower.add(test);
  return [...tests.filter((test) => !narrower.has(test)), ...narrower];
}

function planOf(project: FoundProject | undefined, steps: RunStep[], isMain: boolean, branch?: string): ProjectPlan {
  const { commands, folder = '', kind } = project ?? {};
  const own = (command: string): string => inFolder(folder, command);
  const having = (...roles: RunStep['role'][]): RunStep[] => steps.filter(({ role }) => roles.includes(role));
  const earlierInJob = (step: RunStep, role: RunStep['role']): RunStep[] =>
    steps.slice(0, steps.indexOf(step)).filter((each) => each.role === role && each.source === step.source);

  // The usual install with CI's flags, or CI's own way to make it.
  const usualInstall = commands?.adaptInstall?.(commands.setup)?.length === 0 ? commands.setup : undefined;
  const inCi = having('setup').filter(
    (step) => usualInstall && step.folder === folder && commands?.adaptInstall?.(step.command)?.length === 0,
  );
  const flagged = inCi.filter(({ command }) => command.startsWith(`${usualInstall} `));
  const setups = [
    ...flagged.map(({ command }) => command),
    ...(commands ? [commands.setup, ...(commands.otherSetups ?? [])] : []),
    ...inCi.map(({ command }) => command),
  ];

  const installsOf = (at: string, command: string): string[] =>
    (commands?.adaptInstall?.(command) ?? [command]).map((install) =>
      inFolder(at, install.replace(/\bGOBIN=~/g, goDownloads)),
    );
  const prepare = (step: RunStep, text = step.command): Candidate => {
    const adapted = commands?.adaptCheck?.(text) ?? { command: text, installs: [] };
    // Any other install of the job is run only once the check turns out to need it.
    const ofJob = step.install
      ? []
      : earlierInJob(step, 'setup').filter(({ command }) => commands?.adaptInstall?.(command));
    const installs = [
      ...ofJob.flatMap((each) => installsOf(each.folder, each.command)),
      ...(step.install ? installsOf(step.folder, step.install) : []),
      ...adapted.installs.map((install) => inFolder(step.folder, install)),
    ];
    return { command: inFolder(step.folder, adapted.command), installs: unique(installs), builds: [] };
  };
  const check = (step: RunStep): Check => {
    const before = kind?.language.buildsItself || step.role !== 'test' ? [] : earlierInJob(step, 'build');
    const builds = before.map((build) => prepare(build));
    const { command, installs } = prepare(step);
    const candidate = {
      command,
      installs: unique([...builds.flatMap((build) => build.installs), ...installs]),
      builds: builds.map((build) => build.command),
    };
    return {
      step,
      candidates: withNewFindingsOnly(withFoundTool(candidate), branch),
      formats: step.format ? withFoundTool(prepare(step, step.format)) : [],
    };
  };

  const usual = commands && (isMain || !commands.guessed) ? [commands.suite, ...(commands.otherSuites ?? [])] : [];
  const builds = having('build')
    .filter(({ command }) => !(kind?.language.buildsItself && kind.language.programs.test(command)))
    .map((step) => prepare(step).command);
  return {
    project,
    setups: unique(setups.map(own)),
    tests: having('test').map(check),
    usualTests:
      usual.length > 0
        ? { candidates: unique(usual).map((command) => ({ command: own(command), installs: [], builds: [] })) }
        : undefined,
    usualFormat: commands?.format && own(commands.format),
    lints: having('lint', 'format', 'build').map(check),
    builds: commands?.build ? [own(commands.build)] : builds.slice(0, 1),
    async provide(name) {
      const ofCi = having('setup').flatMap((step) => installsOf(step.folder, step.command));
      const naming = ofCi.filter((install) => name && isInstallOf(install, name));
      const known = ((await commands?.provide?.(name)) ?? []).map(own);
      return unique([...naming, ...known, ...ofCi.filter((install) => !compiles.test(install))]);
    },
  };
}

/** A tool that the sandbox has is not compiled again. */
function withFoundTool(candidate: Candidate): Candidate[] {
  const installs = candidate.installs.filter((install) => !compiles.test(install));
  if (installs.length === candidate.installs.length) return [candidate];
  const command = candidate.command.replace(/export PATH=~\/tools\/\S+ && |~\/tools\/\w+\/(?:bin\/)?/g, '');
  return [{ ...candidate, command, installs, mustPass: true }, candidate];
}

/** The version at hand may find more on the target than CI's does. It can still judge the lines that change. */
function withNewFindingsOnly(candidates: Candidate[], branch: string | undefined): Candidate[] {
  const [first] = candidates;
  const command = branch && first && onlyNewFindings(first.command, `origin/${branch}`);
  return command ? [...candidates, { ...first, command, mustPass: true }] : candidates;
}

function isInstallOf(install: string, tool: string): boolean {
  return install.split(/[^\w-]+/).some((word) => word === tool && !install.startsWith(`${tool} `));
}
