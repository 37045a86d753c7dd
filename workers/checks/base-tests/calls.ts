import { posix } from 'node:path';
import { type ParseEntry, parse } from 'shell-quote';

/** One simple command of a shell script. */
export interface Call {
  /** The program first, without the variables and wrappers before it. */
  words: string[];
  /** Where it runs, from the repository's root. */
  folder: string;
  /** Its output is looked at, so its own exit code does not decide the result. */
  examined: boolean;
}

const separators = new Set(['&&', '||', ';', ';;', '&', '|', '|&', '(', ')', '<(']);
const wrapper =
  /^(?:\w+=.*|-.*|\d+[smh]?|[!{]|if|then|else|do|while|exec|env|time|timeout|nice|cross-env|xvfb-run|npx|pnpx|bunx|corepack|c8|nyc|uv|poetry|pipenv|pdm|run)$/s;
const examiner = /^(?:[ef]?grep|rg|diff|cmp|jq|wc|head|tail|awk|sed|sort|cut|tr|\w+sum)$/;

/** A reading good enough to tell which files a script runs. Nothing is executed, and variables count as empty. */
export function callsIn(script: string, start: string): Call[] {
  const calls: Call[] = [];
  let folder = start;
  let captured = false;
  for (const { parts, opener, closer } of script.replaceAll('\\\n', ' ').split('\n').flatMap(commandsIn)) {
    const first = parts.findIndex((word) => !wrapper.test(word));
    const words = first < 0 ? [] : parts.slice(first);
    const [program = '', ...rest] = words;
    const saved = rest.some((word, at) => word === '>' && !rest[at + 1]?.startsWith('/dev/'));
    const previous = calls.at(-1);
    if (previous && opener === '|' && examiner.test(program)) previous.examined = true;
    if (program === 'cd') folder = posix.join(folder, rest[0] ?? '.');
    else if (/^(?:ba|z|da)?sh$/.test(program) && /^-\w*c$/.test(rest[0] ?? ''))
      calls.push(...callsIn(rest[1] ?? '', folder));
    else if (program) calls.push({ words, folder, examined: captured || saved });
    captured = closer === '<(' || (closer === '(' && parts.at(-1)?.endsWith('$') === true);
  }
  return calls;
}

interface Command {
  parts: string[];
  /** The operators on either side. */
  opener?: string;
  closer?: string;
}

function commandsIn(line: string): Command[] {
  let current: Command = { parts: [] };
  const commands = [current];
  for (const entry of entriesIn(line)) {
    if (typeof entry === 'string') current.parts.push(entry);
    else if ('pattern' in entry) current.parts.push(entry.pattern);
    else if ('comment' in entry) break;
    else if (!separators.has(entry.op)) current.parts.push(entry.op);
    else {
      current.closer = entry.op;
      current = { parts: [], opener: entry.op };
      commands.push(current);
    }
  }
  return commands;
}

function entriesIn(line: string): ParseEntry[] {
  // shell-quote would take the `#` of `package#script` for the start of a comment.
  const escaped = line.replace(/("[^"]*"|'[^']*')|(?<=\w)#/g, (_, quoted?: string) => quoted ?? '\\#');
  try {
    // A script finds its neighbours through $(dirname "$0"), which is dropped like a variable.
    return parse(escaped.replace(/\$\(dirname [^)]*\)/g, ''));
  } catch {
    // A substitution that spans lines.
    return line.trim().split(/\s+/);
  }
}
