// What a task's draft and its change remove from or alter in existing tests. Every view shows that first.

import { readFileSync } from 'node:fs';
import { testMatcher } from '../../workers/checks/test-files.ts';
import { hasContent, idsOf, textsOf } from '../../workers/git/blobs.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, type Work } from '../../workers/git/trees.ts';
import { firstFew } from '../../workers/lib/text.ts';
import type { TestEdit } from '../../workers/protocol/drafts.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import type { Project } from '../project/project.ts';
import { filesIn } from '../queue/drafts.ts';
import type { Task } from '../tasks/task.ts';
import { placedPaths } from '../tasks/task-schema.ts';
import { type Block, diff, note } from './blocks.ts';

interface Versions {
  path: string;
  hidden?: true;
  earlier?: string;
  later?: string;
  /** Its new lines are shown too. */
  isWhole?: boolean;
}

/** Beyond these, only the files' names are kept, so that a line of the log stays short. */
const mostCharacters = 20_000;
const pathsNamed = 20;

/** Against the commit that it was written on. Of a visible file and its fuller version, the one that lands. */
export async function editsOfDraft(project: Project, draft: Task['draft']): Promise<TestEdit[]> {
  if (!draft) return [];
  const files = [...new Map(filesIn(draft).map((file) => [file.path, file])).values()];
  const texts = await textsOf(
    project.git,
    files.map(({ path }) => `${draft.base}:${path}`),
  );
  return editsAmong(
    project,
    files.map(({ path, name }) => ({
      path,
      hidden: draft.given.some((file) => file.path === path) ? undefined : true,
      earlier: texts.get(`${draft.base}:${path}`),
      later: readFileSync(project.logs.path('drafts', name), 'utf8'),
    })),
  );
}

/** The draft's, and then the agent's. The user's own files are left out. In `opened`, every line that differs counts. */
export async function editsOfWork(
  project: Project,
  task: Task,
  { base, commit }: Work,
  opened: string[] = [],
): Promise<TestEdit[]> {
  const git = project.stores.private;
  const [isTest, placed] = [testMatcher(project.settings.test_files), placedPaths(task)];
  const changes = (await changesBetween(git, base, commit)).filter(({ path, before }) => {
    const name = readablePath(path);
    return hasContent(before) && isTest(name) && !placed.includes(name);
  });
  const texts = await textsOf(git, idsOf(changes));
  const own = changes.map(({ path, before, after }) => ({
    path: readablePath(path),
    earlier: texts.get(before.id),
    later: texts.get(after.id),
    isWhole: opened.includes(readablePath(path)),
  }));
  const drafted = (await editsOfDraft(project, task.draft)).filter(({ path }) => placed.includes(path));
  return [...drafted, ...(await editsAmong(project, own))];
}

async function editsAmong(project: Project, files: Versions[]): Promise<TestEdit[]> {
  const edits: TestEdit[] = [];
  let room = mostCharacters;
  for (const { path, hidden, earlier, later, isWhole } of files) {
    if (!earlier) continue;
    const edit = await (await import('../../workers/checks/test-edits.ts')).testEditOf(path, earlier, later, isWhole);
    if (!edit) continue;
    const redact = await redactorOfProject(project);
    room -= edit.diff.length;
    edits.push({ path: redact(path), hidden, diff: room >= 0 ? redact(edit.diff) : '' });
  }
  return edits;
}

/** It always names the files. Their diffs follow for as long as they fit in `room`, in characters. */
export function describeTestEdits(edits: readonly TestEdit[] = [], room = Infinity): Block[] {
  if (edits.length === 0) return [];
  const names = edits.map(({ path, hidden }) => (hidden ? `${path} (hidden)` : path));
  let left = room;
  const shown = edits.filter(({ diff: text }) => {
    left -= text.length;
    return text !== '' && left >= 0;
  });
  const rest = shown.length < edits.length ? ' Not all of that is shown here.' : '';
  return [
    note(`It removes from or alters existing tests: ${firstFew(names, pathsNamed)}.${rest}`, Infinity),
    ...diff(shown.map((edit) => edit.diff).join('\n')),
  ];
}
