import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { openUntrusted } from '../project/project.ts';
import { completeId } from '../queue/task-status.ts';
import { idFor } from '../tasks/new-id.ts';
import { type NewTask, taskText, template } from '../tasks/new-task.ts';
import { needsTests, testMustFail } from '../tasks/task.ts';
import { parseTasks } from '../tasks/task-file.ts';
import { idRule, isSafeId } from '../tasks/task-schema.ts';
import { quoted } from '../yaml/mistakes.ts';
import { parseYaml } from '../yaml/parse.ts';
import { edit, findEditor, waitHint } from './editor.ts';
import type { Options } from './options.ts';
import { indented, print, warn } from './output.ts';
import type { TaskFolder } from './task-folder.ts';
import { createTaskFile, knownIds, modeline, openTaskFolder, ownerOfId } from './task-folder.ts';

type Text =
  | 'spec'
  | 'test'
  | 'hiddenTest'
  | 'title'
  | 'kind'
  | 'repeat'
  | 'land'
  | 'closes'
  | 'priority'
  | 'agent'
  | 'candidates';
type List = 'given' | 'hidden' | 'needs' | 'covers' | 'mayChange' | 'limit' | 'step' | 'stepTest';
type Flags = Options &
  Partial<Record<Text, string> & Record<List, string[]> & Record<'hold' | 'testMayPass' | 'fixesSuite', true>>;

export async function main([word]: string[], flags: Flags): Promise<number> {
  const { project } = await openUntrusted(flags.C, 'optional');
  const taskFolder = await openTaskFolder(project);
  // Chinese and Japanese have no spaces.
  const isSentence =
    word !== undefined && flags.spec === undefined && /\S\s+\S|[\p{sc=Han}\p{sc=Hira}\p{sc=Thai}]/u.test(word);
  const id = isSentence ? undefined : word;
  if (id !== undefined && !isSafeId(id)) throw new Refusal(`${quoted(id)} cannot be a task's id. ${idRule}`);
  if (id !== undefined) refuseTaken(taskFolder, id);

  const spec = isSentence ? word : flags.spec;
  const task = { ...keysFrom(flags, taskFolder), spec };
  const isWhole =
    isSentence || flags.test !== undefined || flags.kind !== undefined || project.settings.roles.write_tests;
  return spec !== undefined && isWhole
    ? fromFlags(taskFolder, id ?? freeId(taskFolder, spec), task)
    : fromEditor(taskFolder, id, task);
}

function keysFrom(flags: Flags, taskFolder: TaskFolder): NewTask {
  const { root } = taskFolder.project;
  // As typed in a shell, from wherever the user stands.
  const fromRoot = (path: string): string => relative(root, resolve(realpathSync(flags.C), path)) || '.';
  const { test, title, kind, repeat, land, closes, priority, agent, candidates, hold, step, stepTest, limit } = flags;
  if (stepTest && step?.length !== stepTest.length) throw new Refusal('Give one --step-test for each --step, or none.');
  if (limit?.some((each) => !each.includes('=')))
    throw new Refusal('Write each --limit as name=value, such as agent_time=10m.');
  const hidden = { files: flags.hidden?.map(fromRoot), test: flags.hiddenTest };
  return {
    test,
    title,
    kind,
    covers: flags.covers?.map(fromRoot),
    repeat,
    land,
    closes,
    given: flags.given?.map(fromRoot),
    hidden: hidden.files || hidden.test ? hidden : undefined,
    may_change: flags.mayChange?.map(fromRoot),
    needs: flags.needs?.flatMap((ids) => ids.split(',').map((each) => completeId(knownIds(taskFolder), each.trim()))),
    priority,
    agent,
    candidates,
    hold,
    test_may_pass: flags.testMayPass,
    fixes_suite: flags.fixesSuite,
    limits: limit && Object.fromEntries(limit.map((each) => each.split('=').map((part) => part.trim()))),
    steps: step?.map((spec, at) => ({ spec, test: stepTest?.[at] })),
  };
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
  const draft = createTaskFile(
    taskFolder,
    `.new-${randomBytes(3).toString('hex')}`,
    `${modeline(taskFolder)}${template(task)}`,
  );
  const path = join(taskFolder.project.root, draft);
  const before = readFileSync(path);
  const failure = edit(editor, [path]);
  const text = existsSync(path) ? readFileSync(path) : before;
  const drafts = parseTasks(draft, parseYaml(text));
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

function freeId(taskFolder: TaskFolder, spec: string): string {
  return idFor(spec, (id) => ownerOfId(taskFolder, id) !== undefined);
}

function refuseTaken(taskFolder: TaskFolder, id: string): void {
  const holder = ownerOfId(taskFolder, id);
  if (holder) throw new Refusal(`The id ${id} is taken by ${holder}. Choose another.`);
}

/** `mistakes` are those that a run would find in the file. */
function save(taskFolder: TaskFolder, name: string, text: string | Buffer): { file: string; mistakes: string } {
  const file = createTaskFile(taskFolder, name, text);
  const invalid = taskFolder.queue.tasks().invalid.filter((task) => task.file === file);
  return { file, mistakes: invalid.map(({ problem }) => problem).join('\n') };
}

function added({ queue }: TaskFolder, file: string): number {
  const tasks = queue.tasks().tasks.filter((task) => task.file === file);
  const ids = tasks.map(({ id }) => id).join(' ');
  if (tasks.some(needsTests))
    print(`Wrote ${file}. In the next run, an agent writes its tests. To see them sooner:\n    nightjar draft ${ids}`);
  else if (tasks.some(testMustFail) && tasks.some(({ test }) => test))
    print(`Wrote ${file}. To check that its test runs and fails:\n    nightjar check ${ids}`);
  else print(`Wrote ${file}.`);
  return 0;
}
