import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { openProject, type Project } from '../project/project.ts';
import { Queue } from '../queue/queue.ts';
import { schemaComment } from '../tasks/json-schema.ts';
import { idFor, type NewTask, taskText, template } from '../tasks/new-task.ts';
import { parseTasks } from '../tasks/task-file.ts';
import { idRule, isSafeId } from '../tasks/task-schema.ts';
import { quoted } from '../yaml/mistakes.ts';
import { parseYaml } from '../yaml/parse.ts';
import { edit, findEditor, waitHint } from './editor.ts';
import type { Options } from './options.ts';
import { indented, print, warn } from './output.ts';

type Flags = Options & Omit<NewTask, 'hidden'> & { hidden?: string[]; hiddenTest?: string };

/** Where new tasks go. */
interface TaskFolder {
  project: Project;
  queue: Queue;
  /** From the repository's root. */
  folder: string;
}

export async function main([id]: string[], flags: Flags): Promise<number> {
  const project = await openProject(flags.C, 'optional');
  const { root, settings } = project;
  const taskFolder = {
    project,
    queue: await Queue.open(project),
    folder: relative(root, resolve(root, settings.tasks)),
  };
  if (id !== undefined && !isSafeId(id)) throw new Refusal(`${quoted(id)} cannot be a task's id. ${idRule}`);
  if (id !== undefined) refuseTaken(taskFolder, id);

  // As typed in a shell, from wherever the user stands.
  const fromRoot = (path: string): string => relative(root, resolve(realpathSync(flags.C), path)) || '.';
  const { spec, test, priority, agent } = flags;
  const hidden = { files: flags.hidden?.map(fromRoot), test: flags.hiddenTest };
  const task: NewTask = {
    spec,
    test,
    given: flags.given?.map(fromRoot),
    hidden: hidden.files || hidden.test ? hidden : undefined,
    needs: flags.needs?.flatMap((ids) => ids.split(',').map((each) => each.trim())),
    priority,
    agent,
  };
  return spec === undefined || test === undefined
    ? fromEditor(taskFolder, id, task)
    : fromFlags(taskFolder, id ?? freeId(taskFolder, spec), task);
}

/** A mistake leaves no file, so that the corrected command can simply be run again. */
function fromFlags(taskFolder: TaskFolder, id: string, task: NewTask): number {
  const text = `${modeline(taskFolder)}${taskText(task)}`;
  const { file, mistakes } = save(taskFolder, id, text);
  if (!mistakes) return added(taskFolder, file);
  rmSync(join(taskFolder.project.root, file));
  warn(`${mistakes}\n\nNothing was added. The file would have been:\n${indented(text)}`);
  return 2;
}

/** The draft is a dot-file, which a run passes over while it is half written. */
function fromEditor(taskFolder: TaskFolder, id: string | undefined, task: NewTask): number {
  const editor = findEditor('give both --spec and --test');
  const draft = create(
    taskFolder,
    `.new-${randomBytes(3).toString('hex')}`,
    `${modeline(taskFolder)}${template(task)}`,
  );
  const path = join(taskFolder.project.root, draft);
  const before = readFileSync(path);
  const failure = edit(editor, [path]);
  const text = existsSync(path) ? readFileSync(path) : before;
  const drafts = parseTasks(draft, parseYaml(text), []);
  if (text.equals(before) || !/^\s*[^#\s]/m.test(text.toString())) {
    rmSync(path, { force: true });
    warn(`Nothing was added. ${failure ?? `No task was written. ${waitHint}`}`);
    if (taskText(task)) warn(`You had given:\n${indented(taskText(task))}`);
    return 1;
  }

  try {
    if (failure) throw new Refusal(failure);
    const typedIds = drafts.flatMap((each) => each.id ?? []);
    for (const each of typedIds) refuseTaken(taskFolder, each);
    const spec = drafts[0]?.node.children?.get('spec')?.value;
    const name = id ?? typedIds[0] ?? freeId(taskFolder, typeof spec === 'string' ? spec : '');
    const { file, mistakes } = save(taskFolder, name, text);
    rmSync(path);
    if (!mistakes) return added(taskFolder, file);
    warn(`${mistakes}\n\nIt is saved as ${file}, and will not run until that is fixed.`);
    return 2;
  } catch (error) {
    warn(`${messageOf(error)}\nNothing was added. What you wrote is in ${draft}; rename that file to queue it.`);
    return failure ? 1 : 2;
  }
}

/** What has this id, if anything does. A task whose file is gone keeps its history, and would count as merged. */
function ownerOfId({ project, queue, folder }: TaskFolder, id: string): string | undefined {
  const same = (other: string): boolean => other.toLowerCase() === id.toLowerCase();
  const { tasks, invalid } = queue.tasks();
  return (
    [...tasks, ...invalid].find((task) => same(task.id))?.file ??
    [join(folder, `${id}.yaml`)].find((file) => existsSync(join(project.root, file))) ??
    ([...queue.history.landings.keys()].some(same) ? `a task that has landed on ${project.branch}` : undefined)
  );
}

function freeId(taskFolder: TaskFolder, spec: string): string {
  return idFor(spec, (id) => ownerOfId(taskFolder, id) !== undefined);
}

function refuseTaken(taskFolder: TaskFolder, id: string): void {
  const holder = ownerOfId(taskFolder, id);
  if (holder) throw new Refusal(`The id ${id} is taken by ${holder}. Choose another.`);
}

function modeline({ project, folder }: TaskFolder): string {
  return `${schemaComment(project.root, join(folder, 'task.yaml'), 'task')}\n`;
}

function create({ project, folder }: TaskFolder, name: string, text: string | Buffer): string {
  const file = join(folder, `${name}.yaml`);
  mkdirSync(join(project.root, folder), { recursive: true });
  writeFileSync(join(project.root, file), text, { flag: 'wx' });
  return file;
}

/** `mistakes` are those that a run would find in the file. */
function save(taskFolder: TaskFolder, name: string, text: string | Buffer): { file: string; mistakes: string } {
  const file = create(taskFolder, name, text);
  const invalid = taskFolder.queue.tasks().invalid.filter((task) => task.file === file);
  return { file, mistakes: invalid.map(({ problem }) => problem).join('\n') };
}

function added({ queue }: TaskFolder, file: string): number {
  const ids = queue.tasks().tasks.flatMap((task) => (task.file === file ? task.id : []));
  print(`Wrote ${file}. To check that its test runs and fails:\n    nightjar check ${ids.join(' ')}`);
  return 0;
}
