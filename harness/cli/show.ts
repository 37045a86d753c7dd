import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { groupBy } from '../../workers/lib/collections.ts';
import { latestLines } from '../log/attempt-line.ts';
import type { Logs } from '../log/logs.ts';
import { findTask } from '../queue/task-status.ts';
import { output } from '../report/blocks.ts';
import { evidenceFiles } from '../report/evidence-files.ts';
import { formatTotalCost } from '../report/format.ts';
import { rebuildsIn } from '../report/rebuilds.ts';
import { withDiffs, withSizes } from '../report/result/diffs.ts';
import { nextStep } from '../report/result/parts.ts';
import { lastAttempt, resultOf } from '../report/result/result.ts';
import { totalsOf } from '../report/totals.ts';
import { printAttempts } from './attempt-table.ts';
import type { Options } from './options.ts';
import { print, printJson } from './output.ts';
import { readProject } from './read-project.ts';
import { printStyled, remedySection, resultText, type Section, sectionText } from './result-text.ts';

export async function main([id = '']: string[], options: Options): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const status = findTask(statuses, id);
  const { task, attempts, kept } = status;
  const known = resultOf(status, project.logs);
  const [result = known] = await withDiffs(project, [status], await withSizes(project, [status], [known]));
  const last = lastAttempt(status);
  const lines = latestLines(attempts);
  const total = totalsOf(lines, [], rebuildsIn(lines));
  const evidence = last && evidenceOf(project.logs, last.id);

  if (options.json) {
    const written = { revision: task?.revision ?? null, steps: task?.steps ?? null, kind: task?.kind ?? null };
    printJson({ ...result, ...written, attempts, total, evidence: evidence ?? null });
    return 0;
  }

  printStyled(resultText(result, task?.steps));
  if (last) {
    print('\nAttempts');
    printAttempts(attempts.toSorted((a, b) => a.attempt - b.attempt));
    if (attempts.length > 1 && total.cost !== null) print(`Together they cost ${formatTotalCost(total)}.`);
  }
  const closing: Section[] = [
    [`Files of attempt ${last?.attempt}, in ${evidence?.folder}`, output(evidence ? byFolder(evidence.files) : null)],
    last?.outcome === 'merged'
      ? ['The change', output(`git show ${last.commit?.slice(0, 12)}`)]
      : ["The agent's latest work", output(kept ? `git show ${kept}` : null)],
    remedySection(result),
    ['Then', nextStep(result)],
  ];
  for (const text of closing.flatMap(sectionText)) printStyled(`\n${text}`);
  return 0;
}

function evidenceOf(logs: Logs, attemptId: string): { folder: string; files: string[] } | undefined {
  const folder = logs.path('attempts', attemptId);
  return existsSync(folder) ? { folder, files: evidenceFiles(folder) } : undefined;
}

/** A line for each step. */
function byFolder(files: string[]): string {
  return [...groupBy(files, dirname).values()].map((names) => names.join('  ')).join('\n');
}
