// Parsed task files, kept between commands. Parsing thousands of them takes seconds.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { CachedFile } from './file-cache.ts';
import type { Offered, ParsedTask } from './task-file.ts';

type Parses = Map<string, CachedFile<ParsedTask[]>>;

/** Parses hold only for one install of nightjar, and for the settings that a task may count on. */
function keyOf(offered: Offered): string {
  return JSON.stringify([import.meta.url, statSync(new URL(import.meta.url)).ctimeMs, offered]);
}

export function loadParses(file: string, offered: Offered): Parses | undefined {
  try {
    const { key, parses }: { key: string; parses: Parses } = deserialize(readFileSync(file));
    return key === keyOf(offered) ? parses : undefined;
  } catch {
    return undefined;
  }
}

export function saveParses(file: string, offered: Offered, parses: Parses): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, serialize({ key: keyOf(offered), parses }), { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // The next command parses them again.
  }
}
