import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readablePath } from '../../workers/git/paths.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { shellWord } from '../../workers/lib/shell.ts';
import { defaultBranch, findRepository, type Repository } from '../project/repository.ts';
import { untrustedReach } from '../project/trust.ts';
import { schemaComment } from '../tasks/json-schema.ts';
import { TaskReader } from '../tasks/read-tasks.ts';
import { detectAgents, hasCredential } from './init/agents.ts';
import { commitStyleOf } from './init/commit-style.ts';
import { findProject } from './init/find-project.ts';
import { type ProjectFiles, projectFiles } from './init/project-kind.ts';
import { chooseSandbox, dockerfileFor } from './init/sandbox.ts';
import { exampleText, settingsText } from './init/templates.ts';
import { workflowTests } from './init/workflows.ts';
import { isOnPath } from './on-path.ts';
import type { Options } from './options.ts';
import { print, printTable } from './output.ts';

const settingsFile = 'nightjar.yaml';
const dockerfile = 'nightjar.Dockerfile';

export async function main(_args: string[], options: Options): Promise<number> {
  const repository = await findRepository(options.C);
  const { root } = repository;
  if (exists(root, settingsFile)) {
    // A fresh clone has the files that name the schemas, but not the schemas.
    for (const kind of ['settings', 'task'] as const) schemaComment(root, settingsFile, kind);
    print(`${settingsFile} is there already, and stays as it is. The schemas for your editor are up to date.`);
    return 0;
  }

  const branch = await branchOf(repository);
  const files = await filesOn(repository, branch);
  const { kind: project, folder, image, commands, notes } = await findProject(files);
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
  const inCi = await workflowTests(files);
  const commit = await commitStyleOf(repository, branch);
  const example = `${tasks ?? 'tasks'}/example.yaml`;
  const exampleHead = schemaComment(root, example, 'task');
  const settingsHead = schemaComment(root, settingsFile, 'settings');
  const written = writeNew(root, {
    [dockerfile]: recipe,
    [example]: found.tasks.length === 0 ? exampleHead + exampleText(commands) : undefined,
    [settingsFile]: settingsHead + settingsText({ ...commands, branch, tasks, inCi, commit, agents, sandbox }),
  });
  // The file is untracked now, and so is recorded as the user's own.
  await untrustedReach(repository);

  printTable([
    ['Project', `${project?.name ?? 'not recognised'}${folder && ` in ${folder}/`}, on the branch ${branch}`],
    ['Agent', `${agent.name}, which pays with ${agent.variable}`],
    ['Sandbox', kind],
    ['Wrote', written.join(', ')],
  ]);
  const lacking = project && kind === 'bubblewrap' && !isOnPath(project.program);
  const first = [
    ...notes,
    obstacle && `Get a sandbox to work. ${obstacle}`,
    lacking && `Install ${project.program}, which is not on PATH.`,
    !hasCredential(agent) && agent.howToLogIn,
  ].filter(Boolean);
  if (first.length > 0) print(`\nFirst:\n${first.map((step) => `  - ${step}`).join('\n')}`);
  print(`
Next:
  nightjar add "…"  write a task in one sentence. To give your own test: --test ${shellWord(commands.test)}
  nightjar check    find what would waste the night
  nightjar run      work through the tasks

If a part does not work, \`nightjar doctor\` says why.`);
  return 0;
}

/** The default branch if this clone has it, else the one that is checked out. */
async function branchOf(repository: Repository): Promise<string> {
  const { git } = repository;
  for (const branch of [await defaultBranch(repository), await git.text(['branch', '--show-current'])]) {
    if (branch && (await git.resolve(`refs/heads/${branch}`))) return branch;
  }
  throw new Refusal('There is no branch to land on. Commit your project to one, and run `nightjar init` again.');
}

async function filesOn({ git }: Repository, branch: string): Promise<ProjectFiles> {
  const ref = `refs/heads/${branch}`;
  const paths = (await git.fields(['ls-tree', '-rz', '--name-only', ref])).map(readablePath);
  return projectFiles(paths, (path) => git.text(['cat-file', 'blob', `${ref}:${path}`]));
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
