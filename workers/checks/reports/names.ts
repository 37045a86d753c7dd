// A test's name is its package, file and groups, as far as the runner prints them, and then its own: `a.js > sum > adds`.
import { clipMiddle } from '../../lib/text.ts';

const separator = ' > ';
const maxNameLength = 300;

/** What gets into a name through a test's parameters, and differs from one run to the next. */
const unsteady: [RegExp, string][] = [
  [/(?<![\w.-])(?:\/[\w.-]+)*\/workspace\//g, ''],
  [/(?<![\w.-])(?:\/[\w.-]+)*\/(?:tmp|T)\/[\w.-]{6,}/g, '/tmp/…'],
  [/\b0x[\da-f]{10,16}\b/g, '0x…'],
  [/(?<=[\w;])@[\da-f]{6,8}\b(?!\.)/g, '@…'],
];

export function fullName(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}

/** Without the file and groups, which some runners print only for a test that fails. */
export function ownName(name: string): string {
  return name.split(separator).at(-1) ?? name;
}

export function steadyName(name: string): string {
  const steady = unsteady.reduce((text, [pattern, plain]) => text.replace(pattern, plain), name);
  // A copy, since a slice would keep its whole chunk of output alive.
  return Buffer.from(clipMiddle(steady.replace(/\s+/g, ' ').trim(), maxNameLength)).toString();
}

/** The groups around the next result, for runners that show them by indentation. */
export class Outline {
  #groups: { indent: number; title: string }[] = [];

  /** Closes the groups that a line at this indent is not in, and returns the others. */
  around(indent: number): string[] {
    this.#groups = this.#groups.filter((group) => group.indent < indent);
    return this.#groups.map(({ title }) => title);
  }

  open(indent: number, title: string): void {
    this.around(indent);
    this.#groups.push({ indent, title });
  }

  nameAt(indent: number, title: string): string {
    return fullName(...this.around(indent), title);
  }
}
