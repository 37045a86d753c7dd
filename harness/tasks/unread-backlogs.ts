import { readdirSync, readFileSync, statSync } from 'node:fs';
import { extname, join, relative, resolve } from 'node:path';
import { shellWord } from '../../workers/lib/shell.ts';
import { largestFile } from '../yaml/parse.ts';

/** What each format that `import` reads has in it. */
const signs: Record<string, RegExp> = {
  '.md': /^\s*(?:[-*+]|\d+[.)]) \[ \] /m,
  '.jsonl': /"issue_type"\s*:/,
  '.json': /"(?:userStories|tasks|passes)"\s*:/,
};

/** A sentence for each file in the tasks folder that holds tasks in a form that a run does not read. */
export function unreadBacklogs(root: string, folder: string): string[] {
  const dir = resolve(root, folder);
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    const sign = entry.isFile() && !/^(lessons|readme)\.md$/i.test(entry.name) && signs[extname(entry.name)];
    if (!sign || statSync(path).size > largestFile || !sign.test(readFileSync(path, 'utf8'))) return [];
    const file = relative(root, path);
    return `${file} is no task file, so it is not run. \`nightjar import ${shellWord(file)}\` writes task files from it.`;
  });
}
