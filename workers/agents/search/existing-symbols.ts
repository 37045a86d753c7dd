// What a commit already defines under names that match a spec. git grep picks the files, and tree-sitter reads them.

import { textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { parsedExtensions } from '../../lib/source-files.ts';
import { Fault } from '../../protocol/faults.ts';
import { keywordsOf } from './keywords.ts';
import { bestFirst, testOrGeneratedPath } from './rank.ts';
import { definitionsIn } from './symbols.ts';

export interface ExistingSymbol extends NameInFile {
  line: number;
}

/** They keep the search to a moment and its answer to a few lines, however large the spec and the repository. */
const limits = { keywords: 40, filesParsed: 15, symbols: 10, nameLength: 120 };

/** How much of a name must be in the spec. Half lets "accented" find `stripAccents`. */
const leastShare = 0.5;
/** More than any other score. */
const namedLead = 1000;

/** The best match first. */
export async function existingSymbols(
  git: Git,
  commit: string,
  spec: string,
  signal: AbortSignal,
): Promise<ExistingSymbol[]> {
  const keywords = keywordsOf(spec).slice(0, limits.keywords);
  if (keywords.length === 0) return [];
  const grepped = await grepDefinitions(git, commit, keywords, signal);
  const bestOf = ranking(spec, keywords, grepped);
  const paths = [...new Set(bestOf(grepped).map(({ path }) => path))].slice(0, limits.filesParsed);

  const symbols: ExistingSymbol[] = [];
  const texts = await textsOf(
    git,
    paths.map((path) => `${commit}:${path}`),
  );
  for (const path of paths) {
    const definitions = await definitionsIn(path, texts.get(`${commit}:${path}`) ?? '');
    // Overloads, and a Rust type's `impl` blocks, share a name.
    const once = definitions.filter(({ name }, at) => name !== definitions[at - 1]?.name);
    symbols.push(...once.map(({ name, first }) => ({ name, path, line: first + 1 })));
  }
  return bestOf(symbols.filter(({ name }) => name.length <= limits.nameLength)).slice(0, limits.symbols);
}

export function describeSymbol({ name, path, line }: ExistingSymbol): string {
  return `${name} (${path}:${line})`;
}

/** Keeps what matches, best first: a name that the spec gives as code, then one with more of the spec's words, rarer ones, and fewer of its own. */
function ranking(spec: string, keywords: string[], grepped: NameInFile[]): <T extends NameInFile>(named: T[]) => T[] {
  const wordsOf = (name: string): string[] => keywordsOf(name.slice(name.lastIndexOf('.') + 1));
  const names = new Set(grepped.map(({ name }) => name));
  const uses = new Map(keywords.map((keyword) => [keyword, 0]));
  for (const name of names)
    for (const word of wordsOf(name)) if (uses.has(word)) uses.set(word, (uses.get(word) ?? 0) + 1);

  // In backticks, called, after a dot, or spelt as no word is.
  const asCode = new Set(spec.match(/(?<=`)[\w$]+|[\w$]+(?=[`(])|(?<=\w\.)[\w$]+|\b[\w$]*(?:[a-z][A-Z]|_)[\w$]*/g));
  const scoreOf = (name: string): number => {
    const words = wordsOf(name);
    const shared = words.filter((word) => uses.has(word));
    const share = shared.length / words.length;
    const rarity = shared.reduce((sum, word) => sum + Math.log(1 + names.size / (uses.get(word) || 1)), 0);
    const lead = asCode.has(name.slice(name.lastIndexOf('.') + 1)) ? namedLead : 0;
    return share >= leastShare ? lead + share * rarity : 0;
  };
  return (named) => {
    const matching = named.filter(({ name }) => scoreOf(name) > 0);
    return bestFirst(matching, ({ name }) => scoreOf(name));
  };
}

// A quick look through a whole commit for lines that seem to define a name. Only a parser can tell for sure.

interface NameInFile {
  name: string;
  path: string;
}

/** They bound the search and its output, however large the repository. A name stands early in its line. */
const grepLimits = { searchTime: 10_000, linesPerFile: 50, lineLength: 200 };

const openers = 'class|def|enum|fn|func|function|interface|struct|trait|type';

/** Each captures the name: after a word such as `def`, of a top-level constant, of an assigned function, of a method. */
const shapes = [
  new RegExp(`\\b(?:${openers}) (?:self\\.)?([\\w$]+)`),
  /^(?:export |pub )?const ([\w$]+)/,
  /\b([\w$]+) = .*(?:function|=>)/,
  /^(?:func \(.*?\))?[^=(."'/#]*\b([\w$]+)\(/,
];

/** Names that hold a keyword, outside tests and vendored code. None if git fails or is slow: they are only hints. */
async function grepDefinitions(
  git: Git,
  commit: string,
  keywords: string[],
  signal: AbortSignal,
): Promise<NameInFile[]> {
  const flags = ['-zIE', `--max-count=${grepLimits.linesPerFile}`, '-e', patternFor(keywords)];
  const files = parsedExtensions.map((extension) => `*${extension}`);
  const found = await git
    .text(['grep', ...flags, commit, '--', ...files], { allow: [1], timeLimit: grepLimits.searchTime, signal })
    .catch((error: unknown) => {
      if (error instanceof Fault) return '';
      throw error;
    });
  return found.split('\n').flatMap((line) => {
    const [place = '', text = ''] = line.split('\0');
    const path = place.slice(commit.length + 1);
    const name = shapes.map((shape) => shape.exec(text.slice(0, grepLimits.lineLength))?.[1]).find(Boolean);
    return name && !testOrGeneratedPath.test(path) ? [{ name, path }] : [];
  });
}

/** Each branch starts with a word and the cases are spelled out, which makes git several times faster. */
function patternFor(keywords: string[]): string {
  const cases = keywords.flatMap((word) => [
    word,
    word.replace(/^./u, (first) => first.toUpperCase()),
    word.toUpperCase(),
  ]);
  const [keyword, rest] = [`(${cases.join('|')})`, '[A-Za-z0-9_$]*'];
  const declared = `(${openers}|const) (self\\.)?${rest}${keyword}`;
  return `${declared}|${keyword}${rest}(\\([^;()]*\\)[^;()]*(\\{|$)| = [^;]*(function|=>))`;
}
