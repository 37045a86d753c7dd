import { mkdirSync, writeFileSync } from 'node:fs';
import type { Logs } from '../log/logs.ts';
import type { Notice } from './notice.ts';

/** Returns the paths of the two files. */
export function saveSummary(logs: Logs, runId: string, notice: Notice): { text: string; html: string } {
  const paths = { text: logs.path('summaries', `${runId}.txt`), html: logs.path('summaries', `${runId}.html`) };
  mkdirSync(logs.path('summaries'), { recursive: true });
  writeFileSync(paths.text, notice.text);
  writeFileSync(paths.html, notice.html);
  return paths;
}
