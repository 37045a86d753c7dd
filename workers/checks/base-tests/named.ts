import { posix } from 'node:path';
import { type Matcher, matcher } from '../globs.ts';
import { fileRole } from '../test-files.ts';

/** As in `npm test` or `python -m unittest discover`: no file is meant. */
const commandWords = new Set([
  'test',
  't',
  'run',
  'exec',
  'pytest',
  'unittest',
  'discover',
  'jest',
  'vitest',
  'nextest',
]);

/**
 * The new files that the task's test names, and so expects the agent to write.
 * A word that also fits a file that is not the agent's, as `tests/` does, names nothing new.
 */
export async function namedAmong(
  added: string[],
  words: { word: string; folder: string }[],
  otherPaths: () => Promise<string[]>,
): Promise<Set<string>> {
  const named = new Set<string>();
  for (const { word, folder } of words) {
    if (commandWords.has(word)) continue;
    const fits = wordMatcher(word, folder);
    const found = added.filter(fits);
    if (found.length > 0 && !(await otherPaths()).some(fits)) for (const path of found) named.add(path);
  }
  return named;
}

/** By path, folder or glob; or as in `cargo test --test slug`, `-Dtest=SlugTest` and `unittest tests.test_slug`. */
function wordMatcher(word: string, folder: string): Matcher {
  const name = word.replace(/^-[^=]*=?/, '').replace(/(?:::|#|:\d+$|\/\.\.\.$).*/, '');
  if (name === '') return () => false;
  const byPath = matcher([posix.join(folder, name)]);
  const dotted = `.${name.replaceAll('/', '.')}.`;
  return (path) => {
    if (byPath(path)) return true;
    if (!fileRole.testCase(path)) return false;
    const module = `.${path.replace(/\.\w+$/, '').replaceAll('/', '.')}.`;
    return (
      path.endsWith(`/${name}`) ||
      dotted.startsWith(module) ||
      [module, module.replace(/(?:test|spec)\.$/, '')].some((each) => each.endsWith(dotted))
    );
  };
}
