import { shellQuote } from '../../workers/lib/shell.ts';

interface Selection {
  /** As git takes them. */
  globs?: string[];
  /** Python's regular expressions. */
  include?: string[];
  exclude?: string[];
  textOnly?: boolean;
}

/** `*.{js,ts}` as git's patterns, which have no braces. */
export function pathspecs(glob: string): string[] {
  const [, before, choices, after] = /^([^{@]*)(?:\{|@\()([^{}()]*)[})]([^{]*)$/.exec(glob) ?? [];
  const globs = choices ? choices.split(/[,|]/).map((choice) => `${before}${choice.trim()}${after}`) : [glob];
  return globs.map((each) => each.replace(/^\.\//, '')).map((each) => (each.includes('/') ? `:(glob)${each}` : each));
}

/** A hook is given the staged files. Here it is given all that it could be. */
export function overFiles({
  globs = [],
  include = [],
  exclude = [],
  textOnly,
}: Selection): (command: string) => string {
  const oneLine = (pattern: string): string =>
    pattern.includes('(?x)') ? pattern.replace(/(\\.)|\(\?x\)|#.*|\s/g, '$1') : pattern.trim();
  const filters = [
    ['git ls-files -zco --exclude-standard --', ...globs.map(shellQuote)].join(' '),
    ...include.map((pattern) => `grep -zPe ${shellQuote(oneLine(pattern))}`),
    ...exclude.map((pattern) => `grep -zvPe ${shellQuote(oneLine(pattern))}`),
    // git also lists submodules and deleted files.
    `xargs -0r grep -${textOnly ? 'I' : ''}lsZ ^ --`,
  ];
  // A pipeline would pass if git failed.
  return (command) => `git rev-parse && ${filters.join(' | ')} | xargs -0r ${command}`;
}
