import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { markedHtml } from '../../workers/lib/tool-markers.ts';
import { landedChanges } from '../report/inbox/changes.ts';
import { renderPage } from '../report/page/page.ts';
import { pageData } from '../report/page/page-data.ts';
import { withDiffs, withDraftEdits, withSizes } from '../report/result/diffs.ts';
import type { Options } from './options.ts';
import { print, printJson } from './output.ts';
import { readProject, warnOfUnreadable } from './read-project.ts';

/** More than the page has room for. */
const mostDiffs = 100;

export async function main(_args: string[], options: Options & { run?: string; out?: string }): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const { root, logs, settings } = project;
  const changes = await landedChanges(project, statuses);
  const data = pageData({ root, suite: settings.suite, logs, statuses, now: Date.now() }, changes, options.run);
  const sized = await withSizes(project, statuses, data.proposals);
  const proposals = await withDiffs(project, statuses, sized, (_, index) => index < mostDiffs);
  const setAside = await withDraftEdits(project, statuses, data.setAside);
  const page = renderPage({ ...data, proposals, setAside }, logs);

  const file = options.out === undefined ? logs.path('report.html') : resolve(options.C, options.out);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, markedHtml(page), { mode: options.out === undefined ? 0o600 : undefined });
  } catch (error) {
    throw new Refusal(`The report cannot be written to ${file} (${messageOf(error)}). Name another file with --out.`);
  }
  if (options.json) printJson({ file, runs: data.runs.map(({ id }) => id) });
  else print(pathToFileURL(file).href);
  warnOfUnreadable(logs);
  return 0;
}
