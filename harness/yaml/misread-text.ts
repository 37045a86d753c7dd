// Text that is good shell or good prose, but that YAML reads as something else.
import type { ErrorCode, YAMLError } from 'yaml';
import { quoted } from './mistakes.ts';

export const quoteIt = "Put the whole value in 'single quotes', or write `|` and put it on the next line, indented.";

const commandKeys = new Set(['test', 'suite', 'setup', 'update_lockfile', 'command']);
const proseKeys = new Set(['spec', 'title', 'subject']);

/** What is left of a command without the parts that the shell takes as quoted. */
export function outsideQuotes(command: string): string {
  return command.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/g, '');
}

function endsMidSentence(prose: string): boolean {
  const open = /["`(]/.test(prose.replace(/"[^"]*"|`[^`]*`|\([^()]*\)/g, ''));
  return open || /\s(a|an|the|with|by|of|at|after|before|and|or)$/.test(prose);
}

interface Layout {
  /** The rest of the line on which YAML ended the value. */
  after: string;
  /** The value is several lines that stand below its key. */
  stacked: boolean;
}

/** What is wrong with an unquoted value. */
export function unquotedValueProblem(key: string, value: string, { after, stacked }: Layout): string | undefined {
  const isCommand = commandKeys.has(key);
  if (!isCommand && !proseKeys.has(key)) return undefined;
  if (isCommand && /^[“”‘’]/.test(value)) return `${quoted(key)} starts with a curly quote. Type straight quotes.`;
  if (isCommand && stacked) {
    return `YAML would join the lines of ${quoted(key)} into one. Write \`|\` after the key to keep them apart, or \`>\` to join them.`;
  }
  if (!/^\s*#/.test(after)) return undefined;
  // A comment has a space after its #, or stands well apart.
  const cut = /^ ?#[^\s#]/.test(after) || (isCommand ? /['"]/.test(outsideQuotes(value)) : endsMidSentence(value));
  if (!cut) return undefined;
  return `YAML takes ${quoted(after.trim())} for a comment, which cuts ${quoted(key)} short. ${quoteIt} If it is a comment, give it a line of its own.`;
}

const noBreakSpace = 'This line has a no-break space where YAML needs a plain one. Retype its spaces.';

/** With a no-break space after its colon, YAML reads a key and its value as one piece of text. */
export function noBreakProblem(key: string, value: string): string | undefined {
  return !proseKeys.has(key) && /^\w+:\u00a0/.test(value) ? noBreakSpace : undefined;
}

export function tagProblem(tag: string | undefined): string | undefined {
  if (tag === undefined || /^tag:yaml\.org,2002:(str|int|float|bool|null|seq|map|merge)$/.test(tag)) return undefined;
  return `YAML takes the leading \`!\` for a tag and drops it. ${quoteIt}`;
}

const misaligned = 'This line does not fit the lines above it. Line up the keys of one level, and put `: ` after each.';

const explanations: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'This line is indented with a tab, which YAML forbids. Indent with spaces.',
  BLOCK_AS_IMPLICIT_KEY: `YAML takes a \`: \` in this value, or on an indented line below it, for a new key. ${quoteIt}`,
  BAD_DQ_ESCAPE: `YAML takes a backslash in double quotes for an escape. ${quoteIt}`,
  BAD_SCALAR_START: `YAML reserves the first character of this value. ${quoteIt}`,
  BAD_INDENT: misaligned,
  MULTILINE_IMPLICIT_KEY: misaligned,
};

/** The parser's complaint in the terms of someone who typed `line`. */
export function explainError(error: YAMLError, line: string): string {
  if (/^ *\t/.test(line)) return explanations.TAB_AS_INDENT ?? error.message;
  if (line.startsWith('```')) return 'This is a Markdown code fence. Remove it, and the one that closes it.';
  if (/^\s*\u00a0|:\u00a0/.test(line)) return noBreakSpace;
  if (/^(<{7}|={7}|>{7})/.test(line)) return 'This is the marker of a git conflict. Resolve the conflict.';
  if (/[[{].*[^'"]\$\{/.test(line))
    return 'Inside brackets, YAML takes the brace of a variable for its own. Put that value in quotes.';
  const known = explanations[error.code];
  if (known) return known;
  // What follows a colon is a piece of the file, which may hold a password.
  const complaint = `This is not valid YAML (${error.message.replace(/: .*/s, '')}).`;
  if (/: +[[{'"!&*|>]/.test(line))
    return `${complaint} The value starts with a character that YAML acts on. ${quoteIt}`;
  return `${complaint} Check the indentation, quotes and brackets here and just above.`;
}
