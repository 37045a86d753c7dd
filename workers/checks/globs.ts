import { createRequire } from 'node:module';
import type picomatch from 'picomatch';
import { parents } from '../git/paths.ts';

export type Matcher = (path: string) => boolean;

const require = createRequire(import.meta.url);

/** One spelling for all names that macOS or Windows take for the same file. */
function fold(path: string): string {
  return path
    .normalize('NFKC')
    .replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, '')
    .replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, '')
    .toUpperCase()
    .toLowerCase();
}

function tidy(glob: string): string {
  return fold(glob).replace(/^(\.?\/)+|\/+$/g, '');
}

/** Compiled on first use. Negation is off: in a list, `!x` would match nearly everything. */
function exactly(patterns: string[]): Matcher {
  let matches: Matcher | undefined;
  return (folded) => {
    if (patterns.length === 0) return false;
    matches ??= (require('picomatch') as typeof picomatch)(patterns, { dot: true, nonegate: true, windows: false });
    return matches(folded);
  };
}

/** Matches dot-files, ignores case, and takes in all that is below a matching folder. */
export function matcher(globs: readonly string[]): Matcher {
  const matches = exactly(globs.map(tidy).filter(Boolean));
  return (path) => placesOf(fold(path)).some(matches);
}

/** Matches the folders on the way to what `globs` name: `.github`, for `.github/workflows`. */
export function folderMatcher(globs: readonly string[]): Matcher {
  const folders = globs.flatMap((glob) => parents(tidy(glob)));
  const matches = exactly(folders.filter((glob) => !glob.endsWith('**')));
  return (path) => matches(fold(path));
}

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
export function placesOf(path: string): string[] {
  return [...parents(path), path];
}

/** A glob that matches this very path. */
export function literalGlob(path: string): string {
  return path.replace(/[*?[\]{}()!+@]/g, '\\$&');
}
