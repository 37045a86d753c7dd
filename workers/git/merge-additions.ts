import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stores } from './stores.ts';

const size = 31;
const marker = (sign: string): string => `^[${sign}]{${size}}[^\\n]*\\n`;
/** A conflict in which the base had nothing. */
const bothAdded = new RegExp(
  `${marker('<')}((?:(?!${marker('|')})[^\\n]*\\n)*)${marker('|')}${marker('=')}([^]*?)${marker('>')}`,
  'gm',
);

/** The texts of one file: two versions, and the one that both were made from. */
export type Versions = Record<'first' | 'base' | 'second', string>;

/**
 * Merges two versions of a file that conflict only where both have added lines at one place, as when each has appended a
 * test. `first`'s lines come first. Undefined for any other conflict.
 */
export async function mergeAdditions(stores: Stores, versions: Versions): Promise<string | undefined> {
  const dir = mkdtempSync(join(stores.workDir, 'merge-'));
  try {
    for (const [name, text] of Object.entries(versions)) {
      if (text.includes('\0')) return undefined;
      writeFileSync(join(dir, name), text);
    }
    const files = ['first', 'base', 'second'].map((name) => join(dir, name));
    // With the base shown, git leaves each side's lines whole. It exits with the number of conflicts.
    const allow = Array.from({ length: 127 }, (_, at) => at + 1);
    const merge = ['merge-file', '-p', '--diff3', `--marker-size=${size}`, ...files];
    const merged = (await stores.private.run(merge, { allow })).stdout.toString().replace(bothAdded, '$1$2');
    return merged.includes('<'.repeat(size)) ? undefined : merged;
  } finally {
    rmSync(dir, { recursive: true });
  }
}
