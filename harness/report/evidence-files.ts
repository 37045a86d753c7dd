import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';

/** The files in an attempt's folder, with those of its steps as `step-2/prompt.md`, in the order of the steps. */
export function evidenceFiles(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)))
    .sort(new Intl.Collator('en', { numeric: true }).compare);
}
