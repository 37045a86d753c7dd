// Drafts that each pass lint may fail it once they are combined, as when the line of an import has grown too long.

import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, commitTree, modes, overlay, type TreeEntry } from '../../workers/git/trees.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import { stackedTip } from '../land/proposal-branch.ts';
import { type DraftedFile, filesIn, keysOf, markOutdated, saveDraft } from '../queue/drafts.ts';
import type { Proposal } from '../queue/proposal.ts';
import type { RunContext } from '../run/context.ts';
import { draftedFiles, placeFiles } from './given-files.ts';

/**
 * If that is why `outcome` came about, the draft moves onto the tip as `format` leaves it, and stays approved. If `format`
 * cannot mend it, the writer must. Either way the outcome is then a conflict, so that the work is kept and tried again.
 */
export async function refitDraft(
  context: RunContext,
  checkRunner: CheckRunner,
  outcome: Outcome,
  stackOn: Proposal | undefined,
): Promise<{ outcome: Outcome; isMended?: boolean }> {
  const { project, queue, target } = context;
  const { task } = checkRunner;
  const { draft } = task;
  if (outcome.reason !== 'given_lint' || !draft) return { outcome };
  const { commit: tip } = await stackedTip(project, target, stackOn);
  const changed = (await changesBetween(project.stores.private, draft.base, tip)).map(({ path }) => readablePath(path));
  const paths = outcome.paths.filter(
    (path) => changed.includes(path) && draftedFiles(task).some(({ to }) => to === path),
  );
  if (paths.length === 0) return { outcome };

  const files = await formatted(context, checkRunner, tip);
  const { approved: _, ...rest } = draft;
  const { given, hidden } = keysOf(draft);
  if (files?.length !== filesIn(draft).length) markOutdated(project.logs, task, draft);
  else saveDraft(project.logs, task, { ...rest, given, hidden, base: tip }, files, draft.id);
  checkRunner.task = { ...queue.withLatestDraft(task), may_change: task.may_change };
  return {
    outcome: { reason: 'conflict', problem: { kind: 'merge_conflict', paths } },
    isMended: !checkRunner.task.draft?.outdated,
  };
}

/** The drafted files as they go onto `tip`, formatted. Undefined if that fails, or changes nothing. */
async function formatted(
  context: RunContext,
  checkRunner: CheckRunner,
  tip: string,
): Promise<DraftedFile[] | undefined> {
  const { stores, settings } = context.project;
  const { task } = checkRunner;
  const { format } = settings;
  if (format === undefined) return undefined;
  const visible = await placeFiles(context, draftedFiles({ given: task.given }), tip);
  const hidden = await placeFiles(context, draftedFiles({ ...task, given: [] }), tip);
  const writtenAt = (entry: TreeEntry, path: string): string =>
    (hidden.includes(entry) && task.draft?.hidden?.files.find((file) => file.path === path)?.from) || path;
  const files: DraftedFile[] = [];
  let isChanged = false;
  for (const entries of [visible, hidden].filter(({ length }) => length > 0)) {
    const commit = await commitTree(stores.private, await overlay(stores, tip, entries), tip, 'A combined draft');
    const paths = entries.map(({ path }) => readablePath(path));
    const { formatted: texts } = await checkRunner.send('format', { does: 'format', commit, base: tip, format, paths });
    if (!texts) return undefined;
    for (const [at, entry] of entries.entries()) {
      const { stdout: before } = await stores.private.run(['cat-file', 'blob', entry.id]);
      // A file that is no text comes back garbled, and no formatter has touched it.
      const bytes = before.toString() === texts[at] ? before : Buffer.from(texts[at] ?? '');
      isChanged ||= bytes !== before;
      files.push({ path: writtenAt(entry, paths[at] ?? ''), bytes, isProgram: entry.mode === modes.program });
    }
  }
  return isChanged ? files : undefined;
}
