// `known_failures` excuses named tests and nothing else.
import { ownName } from './reports/names.ts';

/** A pattern fits a test's whole name, or its own title without its file and groups. `*` stands for any text. */
export function isKnownFailure(name: string, patterns: readonly string[]): boolean {
  const title = ownName(name).replace(/^[^\s[]*::/, '');
  return patterns.some((pattern) => fits(name, pattern) || fits(title, pattern));
}

/** Not a path glob: a test's name may hold slashes and brackets, which mean nothing here. */
function fits(text: string, pattern: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return text === pattern;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of rest) at = at < 0 || !text.includes(part, at) ? -1 : text.indexOf(part, at) + part.length;
  return at >= 0 && text.slice(at).endsWith(last);
}
