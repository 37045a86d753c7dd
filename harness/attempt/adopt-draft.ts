import { readFileSync, statSync } from 'node:fs';
import { textsOf } from '../../workers/git/blobs.ts';
import type { Project } from '../project/project.ts';
import { type DraftedFile, filesIn, keysOf, saveDraft } from '../queue/drafts.ts';
import type { Task } from '../tasks/task.ts';

/**
 * A person has committed to a proposal that lacks the hidden cases. Their version of a visible file would land without its
 * fuller one, so their edits go into both versions of the draft. Returns the files for which that cannot be done.
 */
export async function takeEditsIntoDraft(
  { git, stores, logs }: Project,
  task: Task,
  { offered, head, paths }: { offered: string; head: string; paths: string[] },
): Promise<string[]> {
  const { draft } = task;
  const edited = draft?.hidden?.files.flatMap(({ path, from }) => (from && paths.includes(path) ? path : [])) ?? [];
  if (!draft || edited.length === 0) return [];
  const { combine } = await import('../../workers/checks/drafts/combine.ts');
  const texts = await textsOf(
    git,
    filesIn(draft).flatMap(({ path }) => [`${offered}:${path}`, `${head}:${path}`]),
  );
  const files: DraftedFile[] = [];
  for (const { path, name, from = path } of filesIn(draft)) {
    const stored = logs.path('drafts', name);
    let bytes = readFileSync(stored);
    if (paths.includes(path)) {
      const [base, second] = [texts.get(`${offered}:${path}`), texts.get(`${head}:${path}`)];
      const text = base && second && (await combine(stores, path, { first: bytes.toString(), base, second }));
      if (!text) return edited;
      bytes = Buffer.from(text);
    }
    files.push({ path: from, bytes, isProgram: (statSync(stored).mode & 0o100) !== 0 });
  }
  const { approved: _, ...rest } = draft;
  const { given, hidden } = keysOf(draft);
  saveDraft(logs, task, { ...rest, given, hidden }, files);
  return [];
}
