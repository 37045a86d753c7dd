// A ref's own file overrides any packed copy, so where it says what was expected no process need ask git.
// "No" proves nothing: the ref may be packed, symbolic or in a reftable.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export function isPlainlyAt(commonDir: string, ref: string, commit: string): boolean {
  return holds(join(commonDir, ref), commit);
}

export function isPlainlyOn(gitDir: string, branch: string): boolean {
  return holds(join(gitDir, 'HEAD'), `ref: refs/heads/${branch}`);
}

function holds(path: string, line: string): boolean {
  try {
    return readFileSync(path, 'utf8') === `${line}\n`;
  } catch {
    return false;
  }
}
