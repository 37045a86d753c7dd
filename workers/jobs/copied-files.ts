import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parents } from '../git/paths.ts';
import type { JobBasics } from '../protocol/jobs.ts';

/** Into a fresh checkout. What the commit has at a path stays, and its links, which may lead anywhere, are not followed. */
export function placeCopiedFiles({ copied }: JobBasics, workspace: string): void {
  const at = (path: string) => lstatSync(join(workspace, path), { throwIfNoEntry: false });
  for (const { path, mode, data } of copied?.files ?? []) {
    if (parents(path).some((folder) => at(folder)?.isDirectory() === false) || at(path)) continue;
    mkdirSync(dirname(join(workspace, path)), { recursive: true });
    writeFileSync(join(workspace, path), data, { encoding: 'base64', mode, flag: 'wx' });
  }
}
