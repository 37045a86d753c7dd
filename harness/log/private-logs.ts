import { existsSync, lstatSync, mkdirSync, type Stats, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makePrivate, namesIn, readLines } from '../../workers/lib/files.ts';
import { type Logs, ownFiles } from './logs.ts';

const heading = "# nightjar's logs";

/** The logs hold the project's code and hidden tests. This keeps them from other users, and out of git and packages. */
export function keepLogsPrivate({ dir }: Logs): void {
  const ignoreFile = writeIgnoreFile(dir);
  const own: readonly string[] = ownFiles;
  if (namesIn(dir).every((name) => name === ignoreFile || own.includes(name))) {
    makePrivate(dir);
    return;
  }
  // The folder is the user's too, so each entry is private by itself, from before anything is written to it.
  for (const name of own) {
    const path = join(dir, name);
    if (name.endsWith('.jsonl') && !existsSync(path)) writeFileSync(path, '', { flag: 'a' });
    if (!name.includes('.')) mkdirSync(path, { recursive: true });
    makePrivate(path);
  }
}

/** npm does not read `info/exclude`. Beside a .gitignore of the user's it reads an .npmignore, and then only that. */
function writeIgnoreFile(dir: string): string | undefined {
  mkdirSync(dir, { recursive: true });
  const statsOf = (name: string): Stats | undefined => lstatSync(join(dir, name), { throwIfNoEntry: false });
  // A committed link may lead outside the checkout.
  const linesOf = (name: string): string[] => (statsOf(name)?.isFile() ? readLines(join(dir, name)) : []);
  const isOurs = (name: string): boolean => !statsOf(name) || linesOf(name)[0] === heading;
  const name = ['.gitignore', '.npmignore'].find(isOurs);
  // The rules at the top of a repository are the user's alone.
  if (!name || existsSync(join(dir, '.git'))) return undefined;
  const theirs = name === '.npmignore' ? linesOf('.gitignore') : [];
  const lines = [heading, ...theirs, ...[name, ...ownFiles].map((each) => `/${each}`)];
  const written = linesOf(name);
  if (!lines.every((line) => written.includes(line)))
    writeFileSync(join(dir, name), `${lines.join('\n')}\n`, { flush: true });
  return name;
}
