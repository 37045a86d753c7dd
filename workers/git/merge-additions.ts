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

/**
 * Merges two versions of a file that conflict only where both have added lines at one place, as when each has appended a
 * test. The arguments name blobs, and `first`'s lines come first. Returns the new blob, or undefined for any other conflict.
 */
export async function mergeAdditions(
  stores: Stores,
  versions: { first: string; base: string; second: string },
): Promise<string | undefined> {
  const git = stores.private;
  const dir = mkdtempSync(join(stores.workDir, 'merge-'));
  try {
    for (const [name, blob] of Object.entries(versions)) {
      const { code, stdout } = await git.run(['cat-file', 'blob', blob], { allow: [128] });
      if (code !== 0 || stdout.includes(0)) return undefined;
      writeFileSync(join(dir, name), stdout);
    }
    const files = ['first', 'base', 'second'].map((name) => join(dir, name));
    // With the base shown, git leaves each side's lines whole. It exits with the number of conflicts.
    const allow = Array.from({ length: 127 }, (_, at) => at + 1);
    const { stdout } = await git.run(['merge-file', '-p', '--diff3', `--marker-size=${size}`, ...files], { allow });
    const merged = stdout.toString('latin1').replace(bothAdded, '$1$2');
    if (merged.includes('<'.repeat(size))) return undefined;
    return await git.text(['hash-object', '-w', '--stdin'], { input: Buffer.from(merged, 'latin1') });
  } finally {
    rmSync(dir, { recursive: true });
  }
}
