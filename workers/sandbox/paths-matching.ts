import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Relative to `root`. `pattern` has a regular expression for each name on the way. Links are passed over. */
export function pathsMatching(root: string, pattern: string): string[] {
  const [first = '', ...rest] = pattern.split('/');
  try {
    const entries = readdirSync(root, { withFileTypes: true });
    const matches = new RegExp(`^(?:${first})$`);
    return entries
      .filter((entry) => !entry.isSymbolicLink() && matches.test(entry.name))
      .flatMap(({ name }) =>
        rest.length === 0 ? name : pathsMatching(join(root, name), rest.join('/')).map((path) => join(name, path)),
      );
  } catch {
    // It is missing, a file, or closed to this user.
    return [];
  }
}
