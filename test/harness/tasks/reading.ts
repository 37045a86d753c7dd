import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { TaskReader } from '../../../harness/tasks/read-tasks.ts';
import type { TaskList } from '../../../harness/tasks/task.ts';

export type Files = Record<string, string | Buffer>;

export const leastSettings = 'suite: npm test\nagents:\n  mine: { command: ./agent.sh }\n';

export function write(root: string, files: Files): void {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), contents);
  }
}

export function folderWith(files: Files): string {
  const root = mkdtempSync(join(tmpdir(), 'nightjar-reading-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  write(root, files);
  return root;
}

export function readerOf(files: Files): { root: string; reader: TaskReader } {
  const root = folderWith({ 'nightjar.yaml': leastSettings, ...files });
  return { root, reader: new TaskReader(root, readSettings(root)) };
}

/** Reads `tasks/t.yaml`, with any other files beside it. */
export function readFile(text: string | Buffer, others: Files = {}): TaskList {
  return readerOf({ 'tasks/t.yaml': text, ...others }).reader.read();
}

export function ids({ tasks, invalid }: TaskList): { valid: string[]; invalid: string[] } {
  return { valid: tasks.map(({ id }) => id), invalid: invalid.map(({ id }) => id) };
}
