import { lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { namesIn, realPaths } from '../../workers/lib/files.ts';
import { oneLine } from '../../workers/lib/text.ts';
import { issuesToImport } from '../land/forge/import-issues.ts';
import type { Project } from '../project/project.ts';
import { openUntrusted } from '../project/project.ts';
import { refuseUntrusted } from '../project/trust.ts';
import { isNotReverted } from '../queue/git-history.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { counted } from '../report/format.ts';
import type { Backlog } from '../tasks/import/backlog-item.ts';
import { importedText, readImported } from '../tasks/import/imported-file.ts';
import type { KnownTask } from '../tasks/import/match-items.ts';
import { type ImportPlan, planImport } from '../tasks/import/plan-import.ts';
import { readBacklog } from '../tasks/import/read-backlog.ts';
import type { Options } from './options.ts';
import { print, printJson, warn } from './output.ts';
import { createTaskFile, modeline, openTaskFolder, type TaskFolder } from './task-folder.ts';

type Flags = Options & { issues?: boolean; label?: string[] };
type Files = Record<'added' | 'updated' | 'removed', { id: string; file: string }[]>;

/** More than any night does. */
const mostTasks = 1000;
const subfolder = 'imported';

export async function main([file]: string[], flags: Flags): Promise<number> {
  const { project, untrusted } = await openUntrusted(flags.C, 'optional');
  if (flags.issues) refuseUntrusted(untrusted);
  const { backlog, from } = await backlogFrom(project, file, flags);
  const top = await openTaskFolder(project);
  const folder = { ...top, folder: join(top.folder, subfolder) };
  const statuses = top.queue.statuses();
  const known = knownTasks(folder, statuses);
  if (file !== undefined && backlog.items.length === 0 && !known.some(({ origin }) => origin?.from === from)) {
    const remedy =
      'Write each as `- [ ] what to do`, or name a folder of Backlog.md cards, a prd.json, a tasks.json or an issues.jsonl.';
    throw new Refusal([`${file} has no tasks. ${remedy}`, ...backlog.notes].join('\n'));
  }
  const open = backlog.items.filter(({ isDone }) => !isDone).length;
  if (open > mostTasks) throw new Refusal(`There are ${open} open items. Import ${mostTasks} at most at a time.`);

  const plan = planImport(backlog, known, from);
  const { added, updated, removed } = carryOut(folder, plan, new Map(statuses.map((each) => [each.id, each.file])));
  const skipped = { done: plan.done, known: plan.open - added.length };
  const written = new Set([...added, ...updated].map(({ id }) => id));
  const invalid = top.queue.tasks().invalid.filter(({ id }) => written.has(id));
  if (flags.json) {
    printJson({ added, updated, removed, skipped, invalid: invalid.map(({ id }) => id), notes: plan.notes });
    return 0;
  }
  for (const [verb, tasks] of Object.entries({ Wrote: added, Updated: updated, Removed: removed }))
    for (const task of tasks) print(`${verb} ${task.file}`);
  print(`${counted(added.length, 'task')} added. Left out: ${skipped.done} done, ${skipped.known} imported before.`);
  for (const note of plan.notes) warn(note);
  if (invalid[0]) warn(`\n${invalid.length} of them cannot run yet. The first:\n${invalid[0].problem}`);
  else if (written.size > 0)
    print('Read the specs: agents act on them. `nightjar draft` shows the tests that they lead to.');
  return 0;
}

/** `from` is the backlog's name in the files of its tasks. */
async function backlogFrom(
  project: Project,
  file: string | undefined,
  { C, issues, label }: Flags,
): Promise<{ backlog: Backlog; from: string }> {
  if (issues && file === undefined) {
    if (!label)
      throw new Refusal('Say which issues to take, with --label. Label only issues whose text you have read.');
    const { items, notes } = await issuesToImport(project, label, mostTasks + 1);
    // Only these are known to be this repository's, so only they are closed by their commits.
    const backlog = { items: items.map((item) => ({ ...item, closes: item.rank })), notes };
    return { backlog, from: oneLine(`the issues labelled ${label.toSorted().join(', ')}`, 500) };
  }
  if (file === undefined || issues || label)
    throw new Refusal('Name one file to import, or give --issues --label NAME.');
  const path = resolve(C, file);
  return {
    backlog: readBacklog(path, file),
    from: oneLine(relative(project.root, realPaths([path])[0] ?? path) || '.', 500),
  };
}

/** Those that have merged and whose files are gone too. */
function knownTasks({ project, queue, folder }: TaskFolder, statuses: TaskStatus[]): KnownTask[] {
  const known = statuses.map((status): KnownTask => {
    const { id, file, task } = status;
    const path = join(project.root, file);
    const isImported =
      dirname(file) === folder && lstatSync(path, { throwIfNoEntry: false })?.isFile() && !queue.isFromRemote(file);
    const read = isImported
      ? readImported(readFileSync(path, 'utf8'))
      : { keys: task && { ...task, spec: task.spec.trim() } };
    return { id, progress: progressOf(status), needs: task?.needs ?? read.keys?.needs ?? [], ...read };
  });
  const ids = new Set(statuses.map(({ id }) => id));
  const landed = [...queue.history.landings].filter(([id]) => !ids.has(id));
  return [
    ...known,
    ...landed.map(
      ([id, landings]): KnownTask => ({ id, progress: landings.some(isNotReverted) ? 'merged' : 'closed', needs: [] }),
    ),
  ];
}

function progressOf({ state, proposal, attempts, task, answers }: TaskStatus): KnownTask['progress'] {
  if (state === 'merged' || state === 'closed') return state;
  if (proposal || state === 'running') return 'offered';
  return attempts.length > 0 || task?.draft || answers.replies.length > 0 ? 'begun' : 'none';
}

/** `fileOf` has the file of each task that there is. */
function carryOut(folder: TaskFolder, { write, remove }: ImportPlan, fileOf: Map<string, string>): Files {
  const at = (file: string): string => join(folder.project.root, file);
  const numberOf = (file: string): number => Number.parseInt(basename(file), 10) || 0;
  const files: Files = { added: [], updated: [], removed: remove.map((id) => ({ id, file: fileOf.get(id) ?? '' })) };
  // Tasks start in the order of their files, so this backlog's numbers are dealt out again in its order.
  let last = Math.max(0, ...namesIn(at(folder.folder)).map(numberOf));
  const numbers = write.map(({ keys }) => numberOf(fileOf.get(keys.id) ?? '') || ++last).sort((a, b) => a - b);
  const head = write.length > 0 ? modeline(folder) : '';
  for (const [index, { keys, origin }] of write.entries()) {
    const { id } = keys;
    const name = `${String(numbers[index]).padStart(4, '0')}-${id}`;
    const [old, text] = [fileOf.get(id), importedText(head, keys, origin)];
    if (old === undefined) {
      files.added.push({ id, file: createTaskFile(folder, name, text) });
      continue;
    }
    // A name that a person chose stays.
    const file = /^\d+-(.*)\.yaml$/.exec(basename(old))?.[1] === id ? join(folder.folder, `${name}.yaml`) : old;
    const isSame = readFileSync(at(old), 'utf8').replaceAll('\r\n', '\n') === text;
    if (!isSame) writeFileSync(at(old), text);
    if (file !== old) renameSync(at(old), at(file));
    if (!isSame || file !== old) files.updated.push({ id, file });
  }
  for (const { file } of files.removed) rmSync(at(file));
  return files;
}
