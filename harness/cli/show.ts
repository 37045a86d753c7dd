import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { groupBy } from '../../workers/lib/collections.ts';
import { latestLines } from '../log/attempt-line.ts';
import { checksInWords } from '../log/checks-made.ts';
import type { Logs } from '../log/logs.ts';
import { bestOfEachSet } from '../queue/candidates.ts';
import { filesIn } from '../queue/drafts.ts';
import { findTask, statusJson } from '../queue/task-status.ts';
import { describeBestAttempt } from '../report/best-attempt.ts';
import { evidenceFiles } from '../report/evidence-files.ts';
import { codeAsWords, formatTotalCost } from '../report/format.ts';
import { describeDraft, describeUntested, draftJson } from '../report/proof-text.ts';
import { remedyFor } from '../report/remedies.ts';
import { totalsOf } from '../report/totals.ts';
import type { Task } from '../tasks/task.ts';
import { printAttempts } from './attempt-table.ts';
import type { Options } from './options.ts';
import { indented, print, printJson } from './output.ts';
import { readProject } from './read-project.ts';

export async function main([id = '']: string[], options: Options): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const status = findTask(statuses, id);
  const { task, attempts, kept, file, line } = status;
  const last = bestOfEachSet(attempts).at(-1);
  const total = totalsOf(latestLines(attempts));
  const bestAttempt = describeBestAttempt(status.current);
  const evidence = last && evidenceOf(project.logs, last.id);
  const failingLines = last && project.logs.failingLines(last.id);

  if (options.json) {
    const written = {
      file,
      line,
      revision: task?.revision ?? null,
      spec: task?.spec ?? null,
      test: task?.test ?? null,
      steps: task?.steps ?? null,
      kind: task?.kind ?? null,
      draft: task?.draft ? draftJson(task.draft) : null,
    };
    printJson({
      ...statusJson(status),
      ...written,
      branch: kept ?? null,
      attempts,
      total,
      how_close: bestAttempt,
      evidence: evidence ?? null,
      failing_lines: failingLines ?? null,
    });
    return 0;
  }

  print(`${id}: ${codeAsWords(status.state)}  (${file}:${line})`);
  if (status.detail) print(status.detail);
  if (task) print(`\nSpec\n${indented(task.spec)}`);
  if (task?.draft) printDraft(project.logs, task.draft);
  else if (task?.test) print(`\nTest\n${indented(task.test)}`);
  for (const [index, step] of task?.steps.entries() ?? [])
    print(`\nStep ${index + 1}\n${indented(step.spec)}\n${indented(`$ ${step.test}`)}`);
  if (last) {
    print('\nAttempts');
    printAttempts(attempts.toSorted((a, b) => a.attempt - b.attempt));
    if (attempts.length > 1 && total.cost !== null) print(`Together they cost ${formatTotalCost(total)}.`);
  }
  if (bestAttempt) print(`\n${bestAttempt}`);
  const judged = [
    ...(last?.facts?.concerns ?? []).map(({ text }) => text).filter((text) => !status.detail?.includes(text)),
    ...checksInWords(last?.checks ?? {}),
    ...(last?.remarks ?? []),
    describeUntested(last?.untested),
  ].filter(Boolean);
  if (judged.length > 0) print(`\n${judged.join('\n')}`);
  if (last?.report) print(`\nThe agent's closing words\n${indented(last.report)}`);
  if (failingLines) print(`\nOutput of the failure\n${indented(failingLines)}`);
  if (evidence)
    print(`\nFiles of attempt ${last.attempt}, in ${evidence.folder}\n${indented(byFolder(evidence.files))}`);
  if (last?.outcome === 'merged') print(`\nThe change\n    git show ${last.commit?.slice(0, 12)}`);
  else if (kept) print(`\nThe agent's latest work\n    git show ${kept}`);
  const remedy = remedyFor(status.reason);
  if (remedy) print(`\nWhat to do (${status.reason})\n${indented(`${remedy.happened}\n${remedy.todo}`)}`);
  if (status.state === 'set_aside' && status.reason !== 'test_disputed')
    print(`\nThen queue it again\n    nightjar requeue ${id}`);
  return 0;
}

function printDraft(logs: Logs, draft: NonNullable<Task['draft']>): void {
  print(`\n${describeDraft(draft)}`);
  for (const { path, name } of filesIn(draft))
    print(`\n${path}\n${indented(readFileSync(logs.path('drafts', name), 'utf8'))}`);
}

function evidenceOf(logs: Logs, attemptId: string): { folder: string; files: string[] } | undefined {
  const folder = logs.path('attempts', attemptId);
  return existsSync(folder) ? { folder, files: evidenceFiles(folder) } : undefined;
}

/** A line for each step. */
function byFolder(files: string[]): string {
  return [...groupBy(files, dirname).values()].map((names) => names.join('  ')).join('\n');
}
