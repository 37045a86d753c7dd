import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { dirname, join } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { shellWord } from '../../workers/lib/shell.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { readCi } from '../ci/read.ts';
import { openUntrusted } from '../project/project.ts';
import { defaultBranch, findRepository, type Repository } from '../project/repository.ts';
import { untrustedReach } from '../project/trust.ts';
import { schemaComment } from '../tasks/json-schema.ts';
import { TaskReader } from '../tasks/read-tasks.ts';
import { exampleTest, failureNotes, guessNotes } from './init/advice.ts';
import { detectAgents, hasCredential } from './init/agents.ts';
import { type Chosen, choose } from './init/choose.ts';
import { commitStyleOf } from './init/commit-style.ts';
import { filesOn } from './init/committed-files.ts';
import { imageFor } from './init/image.ts';
import { planFor } from './init/plan.ts';
import { node } from './init/projects.ts';
import { inShort, shortCommand } from './init/remarks.ts';
import { chooseSandbox, dockerfileFor } from './init/sandbox.ts';
import { exampleText, settingsText, workersFor } from './init/templates.ts';
import { tryPlan, untried } from './init/trial.ts';
import { isOnPath } from './on-path.ts';
import type { Options } from './options.ts';
import { print, printTable, warn } from './output.ts';
import { abortOnSignal } from './signals.ts';

const settingsFile = 'nightjar.yaml';
const dockerfile = 'nightjar.Dockerfile';
const titles = { suite: 'Suite', lint: 'Lint', format: 'Format' };

export async function main(
  _args: string[],
  options: Options & { trial: boolean; trialMinutes: number },
): Promise<number> {
  const repository = await findRepository(options.C);
  const { root } = repository;
  if (exists(root, settingsFile)) {
    // A fresh clone has the files that name the schemas, but not the schemas.
    for (const kind of ['settings', 'task'] as const) schemaComment(root, settingsFile, kind);
    print(`${settingsFile} is there already, and stays as it is. The schemas for your editor are up to date.`);
    print('`nightjar check` tries its commands, and names the steps of your CI that they miss.');
    return 0;
  }

  const branch = await branchOf(repository);
  const files = await filesOn(repository.git, `refs/heads/${branch}`);
  const plan = await planFor(files, await readCi(files), branch);
  const { kind: project, folder = '' } = plan.projects[0]?.project ?? {};
  const image = await imageFor(project ?? node, folder ? [files.inFolder(folder), files] : [files]);
  const agents = detectAgents();
  const [agent] = agents;
  const { kind, obstacle } = await chooseSandbox(root);
  const recipe = kind === 'docker' ? dockerfileFor({ image, build: project?.build }, agent) : undefined;
  const sandbox = { kind, ...(kind === 'docker' && (recipe ? { dockerfile } : { image })) };

  const found = new TaskReader(root, { tasks: 'tasks', agents: [] }).read();
  // The folder may hold the project's source, or Ansible's YAML.
  const isTaken =
    found.invalid.length > 0 ||
    files.has('tasks') ||
    files.inFolder('tasks').paths.some((path) => !path.startsWith('.'));
  const tasks = found.tasks.length === 0 && isTaken ? 'nightjar-tasks' : undefined;
  const commit = await commitStyleOf(repository, branch);
  const workers = workersFor({ cores: availableParallelism(), bytes: totalmem() });
  const head = schemaComment(root, settingsFile, 'settings');
  const textOf = (commands: Chosen): string =>
    head + settingsText(commands, { branch, tasks, commit, agents, sandbox, workers });

  // The best guess is written first: the trial reads it, and it is what stays if the trial is killed.
  const isTried = options.trial && !obstacle && plan.projects.length > 0;
  const whyNot = obstacle ? 'no sandbox works' : isTried ? 'the trial was stopped' : 'the trial was skipped';
  let chosen = await choose(plan, untried(whyNot));
  const guess = textOf(chosen);
  const signal = abortOnSignal(new Error('It was stopped.'));
  const written = writeNew(root, { [dockerfile]: recipe, [settingsFile]: guess });
  // The file is untracked now, and so is recorded as the user's own.
  await untrustedReach(repository);
  let failures: string[] = [];
  if (isTried) {
    const timeLimit = options.trialMinutes * 60_000;
    warn(
      `Trying the commands on ${branch} in ${kind}, for ${formatDuration(timeLimit)} at most. Ctrl-C skips the rest.`,
    );
    // The file was written just now, even where git tracks one that the user has deleted.
    const { project: opened } = await openUntrusted(root, 'optional');
    chosen = await tryPlan(opened, plan, { timeLimit, signal, say: warn });
    failures = await failureNotes(opened, chosen);
    const path = join(root, settingsFile);
    if (exists(root, settingsFile) && readFileSync(path, 'utf8') === guess) writeFileSync(path, textOf(chosen));
    else failures.unshift(`${settingsFile} was changed during the trial, so it lacks what the trial found.`);
    warn('');
  }
  const example = `${tasks ?? 'tasks'}/example.yaml`;
  const test = exampleTest(chosen);
  const exampleHead = schemaComment(root, example, 'task');
  written.push(
    ...writeNew(root, { [example]: found.tasks.length === 0 ? exampleHead + exampleText(test) : undefined }),
  );

  const projects = chosen.projects.flatMap((each) => each.project ?? []);
  const names = projects.map((each) => `${each.kind.name}${each.folder && ` in ${each.folder}/`}`);
  printTable([
    ['Project', `${names.join(', ') || 'not recognised'}, on the branch ${branch}`],
    ...(['suite', 'lint', 'format'] as const).flatMap((key) =>
      chosen[key].map((command, at) => [at === 0 ? titles[key] : '', shortCommand(command)]),
    ),
    ['Agent', `${agent.name}, which pays with ${agent.variable}`],
    ['Sandbox', kind],
    ['Wrote', written.join(', ')],
  ]);
  printList(`Left out (${settingsFile} has the whole list):`, inShort(chosen.leftOut));
  printList('Written, but not tried (`nightjar check` does that):', inShort(chosen.untried));
  const lacking = new Set(projects.map((each) => each.kind.program).filter((program) => !isOnPath(program)));
  const first = [
    ...failures,
    ...guessNotes(chosen),
    obstacle && `Get a sandbox to work. ${obstacle}`,
    ...(kind === 'bubblewrap' ? [...lacking] : []).map((program) => `Install ${program}, which is not on PATH.`),
    kind === 'docker' &&
      projects.some((each) => each.kind.language !== project?.language) &&
      `The image is for ${project?.name} alone. Add the other toolchains in a \`sandbox.dockerfile\`.`,
    !hasCredential(agent) && agent.howToLogIn,
  ];
  printList(
    'First:',
    first.flatMap((step) => (step ? `  - ${step.replaceAll('\n', '\n    ')}` : [])),
  );
  print(`
Next:
  nightjar add "…"  write a task in one sentence. To give your own test: --test ${shellWord(test)}
  nightjar check    find what would waste the night
  nightjar run      work through the tasks

If a part does not work, \`nightjar doctor\` says why.`);
  return 0;
}

function printList(heading: string, lines: string[]): void {
  if (lines.length > 0) print(`\n${heading}\n${lines.join('\n')}`);
}

/** The default branch if this clone has it, else the one that is checked out. */
async function branchOf(repository: Repository): Promise<string> {
  const { git } = repository;
  for (const branch of [await defaultBranch(repository), await git.text(['branch', '--show-current'])]) {
    if (branch && (await git.resolve(`refs/heads/${branch}`))) return branch;
  }
  throw new Refusal('There is no branch to land on. Commit your project to one, and run `nightjar init` again.');
}

/** Even a link that leads nowhere is the user's. */
function exists(root: string, file: string): boolean {
  return lstatSync(join(root, file), { throwIfNoEntry: false }) !== undefined;
}

function writeNew(root: string, files: Record<string, string | undefined>): string[] {
  return Object.entries(files).flatMap(([file, text]) => {
    if (text === undefined || exists(root, file)) return [];
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text, { flag: 'wx' });
    return file;
  });
}
