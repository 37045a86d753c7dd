// Repairs the mistakes that models make in a tool call's arguments, where only one meaning is possible.

import { isRecord, parseJson } from '../../lib/json.ts';
import type { ToolSchema } from '../../models/adapter.ts';

type Fields = Record<string, unknown>;

/** Names that other agents' tools use, and that models have learned. */
const aliases: Record<string, string[]> = {
  path: ['file_path', 'filePath', 'file', 'filename'],
  command: ['cmd', 'script'],
  old: ['old_string', 'old_str', 'old_text', 'oldText'],
  new: ['new_string', 'new_str', 'new_text', 'newText'],
  all: ['replace_all'],
  content: ['contents', 'file_text', 'text'],
  query: ['pattern'],
  from: ['start_line', 'offset'],
  to: ['end_line'],
};

/** A string, even an unfinished one, or a comma that nothing follows. */
const stringOrLastComma = /"(?:[^"\\]|\\.)*"?|,(?=\s*[}\]])/gs;

/** JSON, allowing raw line breaks and tabs in strings and a trailing comma. It never closes what was left open. */
export function parseLoosely(text: string): unknown {
  const escaped = (string: string): string => string.replace(/[\n\r\t]/g, (raw) => JSON.stringify(raw).slice(1, -1));
  return parseJson(text.replace(stringOrLastComma, (match) => (match === ',' ? '' : escaped(match))));
}

/** Undefined when the text is not a whole JSON object. */
export function repairArguments(text: string, { parameters }: ToolSchema): Fields | undefined {
  const given = unwrap(text.trim() || '{}');
  if (!given) return undefined;
  const repaired: Fields = {};
  for (const [name, { type }] of Object.entries(parameters.properties as Record<string, { type: string }>)) {
    // Models write null for an argument that they mean to leave out.
    const value = [name, ...(aliases[name] ?? [])].map((key) => given[key]).find((each) => each != null);
    if (value === undefined) continue;
    repaired[name] = type !== 'string' && typeof value === 'string' ? (parseLoosely(value) ?? value) : value;
  }
  return repaired;
}

/** Takes off a code fence, a second encoding as a string, or an `arguments` object around the arguments. */
function unwrap(value: unknown): Fields | undefined {
  if (typeof value === 'string') return unwrap(parseLoosely(value.replace(/^```\w*\n(.*)```$/s, '$1')));
  if (!isRecord(value)) return undefined;
  return Object.keys(value).join() === 'arguments' ? unwrap(value.arguments) : value;
}
