// A quick look through a whole commit for lines that seem to define a name. Only a parser can tell for sure.
import type { Git } from '../../git/git.ts';
import { Fault } from '../../protocol/outcomes.ts';
import { sidelines } from './rank.ts';
import { extensions } from './symbols.ts';

export interface Sighting {
  name: string;
  path: string;
}

/** They bound the search and its output, however large the repository. A name stands early in its line. */
const most = { searchTime: 10_000, linesPerFile: 50, lineLength: 200 };

const openers = 'class|def|enum|fn|func|function|interface|struct|trait|type';

/** Each captures the name: after a word such as `def`, of a top-level constant, of an assigned function, of a method. */
const shapes = [
  new RegExp(`\\b(?:${openers}) (?:self\\.)?([\\w$]+)`),
  /^(?:export |pub )?const ([\w$]+)/,
  /\b([\w$]+) = .*(?:function|=>)/,
  /^(?:func \(.*?\))?[^=(."'/#]*\b([\w$]+)\(/,
];

/** Names that hold a keyword, outside tests and vendored code. None if git fails or is slow: they are only hints. */
export async function sightingsOf(
  git: Git,
  commit: string,
  keywords: string[],
  signal: AbortSignal,
): Promise<Sighting[]> {
  const flags = ['-zIE', `--max-count=${most.linesPerFile}`, '-e', patternFor(keywords)];
  const files = extensions.map((extension) => `*${extension}`);
  const found = await git
    .text(['grep', ...flags, commit, '--', ...files], { allow: [1], timeLimit: most.searchTime, signal })
    .catch((error: unknown) => {
      if (error instanceof Fault) return '';
      throw error;
    });
  return found.split('\n').flatMap((line) => {
    const [place = '', text = ''] = line.split('\0');
    const path = place.slice(commit.length + 1);
    const name = shapes.map((shape) => shape.exec(text.slice(0, most.lineLength))?.[1]).find(Boolean);
    return name && !sidelines.test(path) ? [{ name, path }] : [];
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
