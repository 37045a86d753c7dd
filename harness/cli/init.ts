import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { defaultBranch, findRepository, type Repository } from '../project/repository.ts';
import { schemaComment } from '../tasks/json-schema.ts';
import { TaskReader } from '../tasks/read-tasks.ts';
import { detectAgents, hasCredential } from './init/agents.ts';
import { kindOf, type RootFiles, unknownKind } from './init/projects.ts';
import { chooseSandbox, dockerfileFor } from './init/sandbox.ts';
import { exampleText, settingsText } from './init/templates.ts';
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
  const tree = await treeOf(repository, branch);
  const project = kindOf(tree);
  const commands = (await project?.commands(tree)) ?? unknownKind.commands;
  const agents = detectAgents();
  const [agent] = agents;
  const { kind, obstacle } = await chooseSandbox(root);
  const toolchain = project ?? unknownKind;
  const recipe = kind === 'docker' ? dockerfileFor(toolchain, agent) : undefined;
  const sandbox = { kind, ...(kind === 'docker' && (recipe ? { dockerfile } : { image: toolchain.image })) };

  const found = new TaskReader(root, { tasks: 'tasks', agents: [] }).read();
  // Ansible, for one, keeps YAML of its own in tasks/.
  const tasks = found.tasks.length === 0 && found.invalid.length > 0 ? 'nightjar-tasks' : undefined;
  const example = `${tasks ?? 'tasks'}/example.yaml`;
  const exampleHead = schemaComment(root, example, 'task');
  const settingsHead = schemaComment(root, settingsFile, 'settings');
  const written = writeNew(root, {
    [dockerfile]: recipe,
    [example]: found.tasks.length === 0 ? exampleHead + exampleText(commands) : undefined,
    [settingsFile]: settingsHead + settingsText({ ...commands, branch, tasks, agents, sandbox }),
  });

  printTable([
    ['Project', `${project?.name ?? 'not recognised'}, on the branch ${branch}`],
    ['Agent', `${agent.name}, which pays with ${agent.variable}`],
    ['Sandbox', kind],
    ['Wrote', written.join(', ')],
  ]);
  const lacking = project && kind === 'bubblewrap' && !isOnPath(project.program);
  const first = [
    !project && `Set \`suite\` and \`setup\` in ${settingsFile}. No file committed on ${branch} says what they are.`,
    obstacle && `Get a sandbox to work. ${obstacle}`,
    lacking && `Install ${project.program}, which is not on PATH.`,
    !hasCredential(agent) && agent.howToLogIn,
  ].filter(Boolean);
  if (first.length > 0) print(`\nFirst:\n${first.map((step) => `  - ${step}`).join('\n')}`);
  print(`
Next:
  nightjar add      write a task, with a test such as: ${commands.test}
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

async function treeOf({ git }: Repository, branch: string): Promise<RootFiles> {
  const ref = `refs/heads/${branch}`;
  const names = new Set(await git.fields(['ls-tree', '-z', '--name-only', ref]));
  return {
    has: (name) => names.has(name),
    read: async (name) => (names.has(name) ? git.text(['cat-file', 'blob', `${ref}:${name}`]) : ''),
  };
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
