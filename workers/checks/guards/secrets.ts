import { isPresent } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import type { Redact } from '../../lib/redact.ts';
import type { Difference, Writing } from './difference.ts';
import { scan } from './scanner.ts';

/** Each finding costs a search of the base, so beyond these there is one for each file. */
const mostFindings = 10;

const ownKind = "one of this run's secrets";

interface Secret {
  kind: string;
  /** Counted from 0. */
  line: number;
  value: string;
}

interface Finding {
  name: string;
  /** `path:line (kind)`. Never the secret itself, unless it is in the path. */
  place: string;
}

/** Where the change adds a secret that `base` does not have. */
export async function newSecrets(git: Git, base: string, difference: Difference, redact: Redact): Promise<Finding[]> {
  const findings = difference.files
    .filter(({ name, before }) => !isPresent(before) && redact(name) !== name)
    .map(({ name }) => ({ name, place: `${name} (${ownKind}, in the file's name)` }));
  const known = new Map<string, boolean>();
  for await (const writing of difference.writings()) {
    const { name, added } = writing;
    if (added.size === 0) continue;
    const kinds = new Map<number, string>();
    for (const { kind, line, value } of [...ownSecrets(writing, redact), ...(await scannedSecrets(writing))]) {
      if (!known.has(value)) known.set(value, await holds(git, base, value));
      if (!known.get(value)) kinds.set(line, kind);
      if (findings.length + kinds.size >= mostFindings && kinds.size > 0) break;
    }
    findings.push(...[...kinds].map(([line, kind]) => ({ name, place: `${name}:${line + 1} (${kind})` })));
  }
  return findings;
}

function ownSecrets({ lines, added }: Writing, redact: Redact): Secret[] {
  return [...added].flatMap((line) => {
    const text = lines[line] ?? '';
    const hidden = redact(text);
    return hidden === text ? [] : [{ kind: ownKind, line, value: replacedPart(text, hidden) }];
  });
}

function replacedPart(text: string, hidden: string): string {
  let start = 0;
  let tail = 0;
  while (start < text.length && text[start] === hidden[start]) start += 1;
  while (start + tail < text.length && text.at(-1 - tail) === hidden.at(-1 - tail)) tail += 1;
  return text.slice(start, text.length - tail);
}

/** The whole file is scanned, since a private key can be swapped between unchanged first and last lines. */
async function scannedSecrets({ name, lines, added }: Writing): Promise<Secret[]> {
  const text = lines.join('\n');
  return (await scan(name, text)).flatMap(({ kind, start, end }) => {
    const first = text.slice(0, start).split('\n').length - 1;
    const rows = text.slice(start, end).split('\n');
    const offset = rows.findIndex((_, index) => added.has(first + index));
    // Some rules report a range that starts at the variable's name and so stops short of the value's end.
    const rest = text.slice(start, end).trimEnd().length === end - start ? /^[\w+/=-]*/.exec(text.slice(end))?.[0] : '';
    // Others take in the quote that closes a URL.
    const value = `${rows.join('\n')}${rest}`.replace(/["'`,;)]+$/, '');
    return offset < 0 ? [] : [{ kind, line: first + offset, value }];
  });
}

/** Whether one file of `tree` has every line of `value`, however indented. The value stays off the command line. */
async function holds(git: Git, tree: string, value: string): Promise<boolean> {
  const lines = value.split(/[\n\0]/).map((line) => line.trim());
  const input = lines.filter(Boolean).join('\n');
  if (input === '') return false;
  const search = ['grep', '--files-with-matches', '--fixed-strings', '--all-match', '-f', '-', tree];
  return (await git.run(search, { input, allow: [1] })).code === 0;
}
