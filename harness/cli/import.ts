import { join, resolve } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { namesIn } from '../../workers/lib/files.ts';
import { openForge } from '../land/forge/open.ts';
import type { Project } from '../project/project.ts';
import { openUntrusted } from '../project/project.ts';
import { refuseUntrusted } from '../project/trust.ts';
import { counted } from '../report/format.ts';
import type { BacklogItem } from '../tasks/import/backlog-item.ts';
import { fromIssue, readBacklog, tasksOf } from '../tasks/import/read-backlog.ts';
import { taskText } from '../tasks/new-task.ts';
import type { Options } from './options.ts';
import { print, printJson, warn } from './output.ts';
import { createTaskFile, knownIds, modeline, openTaskFolder, ownerOfId } from './task-folder.ts';

type Flags = Options & { issues?: boolean; label?: string[] };

/** More than any night does. */
const mostTasks = 1000;
const subfolder = 'imported';

export async function main([file]: string[], flags: Flags): Promise<number> {
  const { project, untrusted } = await openUntrusted(flags.C, 'optional');
  if (flags.issues) refuseUntrusted(untrusted);
  const items = await itemsFrom(project, file, flags);
  const top = await openTaskFolder(project);
  const open = tasksOf(items, knownIds(top));
  if (open.length > mostTasks)
    throw new Refusal(`There are ${open.length} open items. Import ${mostTasks} at most at a time.`);

  const fresh = open.filter(({ id }) => !ownerOfId(top, id));
  // Tasks start in the order of their files, so these are numbered on from the last import's.
  const taskFolder = { ...top, folder: join(top.folder, subfolder) };
  const last = Math.max(
    0,
    ...namesIn(join(project.root, taskFolder.folder)).map((name) => Number.parseInt(name, 10) || 0),
  );
  const head = fresh.length > 0 ? modeline(taskFolder) : '';
  const added = fresh.map(({ id, spec, needs, closes }, at) => {
    const text = head + taskText({ spec, id, needs: needs.length > 0 ? needs : undefined, closes });
    return { id, file: createTaskFile(taskFolder, `${String(last + at + 1).padStart(4, '0')}-${id}`, text) };
  });

  const skipped = { done: items.filter(({ isDone }) => isDone).length, known: open.length - fresh.length };
  const invalid = top.queue.tasks().invalid.filter(({ id }) => added.some((task) => task.id === id));
  if (flags.json) printJson({ added, skipped, invalid: invalid.map(({ id }) => id) });
  else {
    for (const task of added) print(`Wrote ${task.file}`);
    print(`${counted(added.length, 'task')} added. Left out: ${skipped.done} done, ${skipped.known} imported before.`);
    if (invalid[0]) warn(`\n${invalid.length} of them cannot run yet. The first:\n${invalid[0].problem}`);
    else if (added.length > 0)
      print('Read the specs: agents act on them. `nightjar draft` shows the tests that they lead to.');
  }
  return 0;
}

async function itemsFrom(
  project: Project,
  file: string | undefined,
  { C, issues, label }: Flags,
): Promise<BacklogItem[]> {
  if (issues && file === undefined) {
    // Anyone can open an issue, but only maintainers can label it.
    if (!label)
      throw new Refusal('Say which issues to take, with --label. Label only issues whose text you have read.');
    return (await openForge(project).openIssues(label, mostTasks + 1)).map(fromIssue);
  }
  if (file === undefined || issues || label)
    throw new Refusal('Name one file to import, or give --issues --label NAME.');
  const items = readBacklog(resolve(C, file), file);
  if (items.length > 0) return items;
  throw new Refusal(
    `${file} has no tasks. Write each as \`- [ ] what to do\`, or name a folder of Backlog.md cards, a prd.json or a tasks.json.`,
  );
}
