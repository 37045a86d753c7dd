import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { openProject, type Project } from '../project/project.ts';
import { Queue } from '../queue/queue.ts';
import { schemaComment } from '../tasks/json-schema.ts';
import { idFor, type NewTask, taskText, template } from '../tasks/new-task.ts';
import { draftsOf } from '../tasks/task-file.ts';
import { idRule, isSafeId } from '../tasks/task-schema.ts';
import { quoted } from '../yaml/mistakes.ts';
import { parseYaml } from '../yaml/parse.ts';
import { edit, findEditor, waitHint } from './editor.ts';
import type { Options } from './options.ts';
import { indented, print, warn } from './output.ts';

type Flags = Options & Omit<NewTask, 'hidden'> & { hidden?: string[]; hiddenTest?: string };

/** Where new tasks go. */
interface Shelf {
  project: Project;
  queue: Queue;
  /** From the repository's root. */
  folder: string;
}

export async function main([id]: string[], flags: Flags): Promise<number> {
  const project = await openProject(flags.C, 'optional');
  const { root, settings } = project;
  const shelf = { project, queue: await Queue.open(project), folder: relative(root, resolve(root, settings.tasks)) };
  if (id !== undefined && !isSafeId(id)) throw new Refusal(`${quoted(id)} cannot be a task's id. ${idRule}`);
  if (id !== undefined) refuseTaken(shelf, id);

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
    ? fromEditor(shelf, id, task)
    : fromFlags(shelf, id ?? freeId(shelf, spec), task);
}

/** A mistake leaves no file, so that the mended command can simply be run again. */
function fromFlags(shelf: Shelf, id: string, task: NewTask): number {
  const text = `${modeline(shelf)}${taskText(task)}`;
  const { file, mistakes } = save(shelf, id, text);
  if (!mistakes) return added(shelf, file);
  rmSync(join(shelf.project.root, file));
  warn(`${mistakes}\n\nNothing was added. The file would have been:\n${indented(text)}`);
  return 2;
}

/** The draft is a dot-file, which a run passes over while it is half written. */
function fromEditor(shelf: Shelf, id: string | undefined, task: NewTask): number {
  const editor = findEditor('give both --spec and --test');
  const draft = create(shelf, `.new-${randomBytes(3).toString('hex')}`, `${modeline(shelf)}${template(task)}`);
  const path = join(shelf.project.root, draft);
  const before = readFileSync(path);
  const failure = edit(editor, [path]);
  const text = existsSync(path) ? readFileSync(path) : before;
  const drafts = draftsOf(draft, parseYaml(text), []);
  if (text.equals(before) || !/^\s*[^#\s]/m.test(text.toString())) {
    rmSync(path, { force: true });
    warn(`Nothing was added. ${failure ?? `No task was written. ${waitHint}`}`);
    if (taskText(task)) warn(`You had given:\n${indented(taskText(task))}`);
    return 1;
  }

  try {
    if (failure) throw new Refusal(failure);
    const typedIds = drafts.flatMap((each) => each.id ?? []);
    for (const each of typedIds) refuseTaken(shelf, each);
    const spec = drafts[0]?.written.children?.get('spec')?.value;
    const name = id ?? typedIds[0] ?? freeId(shelf, typeof spec === 'string' ? spec : '');
    const { file, mistakes } = save(shelf, name, text);
    rmSync(path);
    if (!mistakes) return added(shelf, file);
    warn(`${mistakes}\n\nIt is saved as ${file}, and will not run until that is mended.`);
    return 2;
  } catch (error) {
    warn(`${messageOf(error)}\nNothing was added. What you wrote is in ${draft}; rename that file to queue it.`);
    return failure ? 1 : 2;
  }
}

/** What has this id, if anything does. A task whose file is gone keeps its history, and would count as merged. */
function holderOf({ project, queue, folder }: Shelf, id: string): string | undefined {
  const same = (other: string): boolean => other.toLowerCase() === id.toLowerCase();
  const { tasks, invalid } = queue.tasks();
  return (
    [...tasks, ...invalid].find((task) => same(task.id))?.file ??
    [join(folder, `${id}.yaml`)].find((file) => existsSync(join(project.root, file))) ??
    ([...queue.history.landings.keys()].some(same) ? `a task that has landed on ${project.branch}` : undefined)
  );
}

function freeId(shelf: Shelf, spec: string): string {
  return idFor(spec, (id) => holderOf(shelf, id) !== undefined);
}

function refuseTaken(shelf: Shelf, id: string): void {
  const holder = holderOf(shelf, id);
  if (holder) throw new Refusal(`The id ${id} is taken, by ${holder}. Choose another.`);
}

function modeline({ project, folder }: Shelf): string {
  return `${schemaComment(project.root, join(folder, 'task.yaml'), 'task')}\n`;
}

function create({ project, folder }: Shelf, name: string, text: string | Buffer): string {
  const file = join(folder, `${name}.yaml`);
  mkdirSync(join(project.root, folder), { recursive: true });
  writeFileSync(join(project.root, file), text, { flag: 'wx' });
  return file;
}

/** `mistakes` are those that a run would find in the file. */
function save(shelf: Shelf, name: string, text: string | Buffer): { file: string; mistakes: string } {
  const file = create(shelf, name, text);
  const invalid = shelf.queue.tasks().invalid.filter((task) => task.file === file);
  return { file, mistakes: invalid.map(({ problem }) => problem).join('\n') };
}

function added({ queue }: Shelf, file: string): number {
  const ids = queue.tasks().tasks.flatMap((task) => (task.file === file ? task.id : []));
  print(`Wrote ${file}. To try its test before the night:\n    nightjar check ${ids.join(' ')}`);
  return 0;
}
