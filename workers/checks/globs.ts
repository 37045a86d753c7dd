import { createRequire } from 'node:module';
import type picomatch from 'picomatch';
import { parents } from '../git/paths.ts';
import { RecentMap } from '../lib/collections.ts';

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

/** Each job asks for the same few lists again. */
const compiled = new RecentMap<string, Matcher>(64);

/** Negation is off: in a list, `!x` would match nearly everything. */
function compile(patterns: string[]): Matcher {
  const key = patterns.join('\0');
  const options = { dot: true, nonegate: true, windows: false };
  const matches = compiled.get(key) ?? (require('picomatch') as typeof picomatch)(patterns, options);
  compiled.set(key, matches);
  return matches;
}

/** Compiled on first use. */
function exactly(patterns: string[]): Matcher {
  let matches: Matcher | undefined;
  return (folded) => {
    if (patterns.length === 0) return false;
    matches ??= compile(patterns);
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
