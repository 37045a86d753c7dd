import { constants } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { TestReport } from '../../protocol/test-report.ts';
import { junitStart, maxDocumentSize, readJUnit } from './junit.ts';
import { ReportTotal, RunCounter } from './tally.ts';

const usualPlaces = [
  /(?:^|\/)(?:surefire-reports|failsafe-reports|test-results|test-reports|reports)\/.*\.xml$/,
  /(?:^|\/)(?:junit|TEST-)[^/]*\.xml$/,
];
/** Other people's code, and compiled classes: large, and no runner writes there. */
const skippedFolders = /^(?:\..*|node_modules|vendor|venv|site-packages|classes|test-classes)$/;

/** The nearest folders are searched first, so a huge tree costs little and loses only its depths. */
const maxFolders = 10_000;
/** Java writes a file for each class. */
const maxFiles = 5000;
const maxTotalSize = 256_000_000;
/** Enough to hold the root element's name. */
const headSize = 4096;

async function* reportPaths(workspace: string): AsyncGenerator<string> {
  const folders = [''];
  for (const folder of folders) {
    const entries = await readdir(join(workspace, folder), { withFileTypes: true }).catch(() => []);
    // A symbolic link is neither a folder nor a file here.
    for (const entry of entries) {
      const path = join(folder, entry.name);
      if (entry.isFile() && usualPlaces.some((place) => place.test(path))) yield join(workspace, path);
      else if (entry.isDirectory() && !skippedFolders.test(entry.name) && folders.length < maxFolders)
        folders.push(path);
    }
  }
}

async function freshDocument(path: string, since: number): Promise<Buffer | 'too large' | undefined> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(
    () => undefined,
  );
  if (!file) return undefined;
  try {
    const stats = await file.stat();
    // Unlike the modification time, the change time cannot be set ahead.
    if (!stats.isFile() || stats.ctimeMs < since) return undefined;
    const { buffer } = await file.read(Buffer.alloc(headSize), 0, headSize, 0);
    if (!junitStart.test(buffer.toString())) return undefined;
    return stats.size > maxDocumentSize ? 'too large' : await file.readFile();
  } finally {
    await file.close();
  }
}

/**
 * The sum of the JUnit files written from `since` (epoch milliseconds) on, once the command has ended.
 * Undefined if there are none, or more than can be read: a part would pass for the whole.
 */
export async function readJUnitFiles(
  workspace: string,
  since: number,
  outsideErrors = 0,
): Promise<TestReport | undefined> {
  const total = new ReportTotal();
  total.outsideErrors = outsideErrors;
  let size = 0;
  for await (const path of reportPaths(workspace)) {
    const document = await freshDocument(path, since);
    if (document === undefined) continue;
    size += document.length;
    if (document === 'too large' || size > maxTotalSize || total.runs === maxFiles) return undefined;
    readJUnit(document.toString(), new RunCounter(total));
  }
  return total.report;
}
