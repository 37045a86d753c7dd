// Puts a streamed Chat Completions message together. Servers add fields of their own, such as signed reasoning, and
// refuse the next request unless they get them back. So every field is kept, known or not.
import { isRecord } from '../lib/json.ts';

type Fields = Record<string, unknown>;

/** These come in pieces. Any other value comes whole, and some servers repeat it in every chunk. */
const streamed = /^(content|refusal|arguments|text|summary|thinking|reasoning(_content|_text)?)$/;

export function mergeDelta(whole: Fields, delta: Fields): Fields {
  const merged = Object.entries(delta)
    .filter(([, part]) => part !== null && part !== undefined)
    .map(([field, part]) => [field, mergeField(field, whole[field], part)]);
  return { ...whole, ...Object.fromEntries(merged) };
}

function mergeField(field: string, old: unknown, part: unknown): unknown {
  if (Array.isArray(part)) {
    const addPart = field === 'tool_calls' ? addToCalls : addToBlocks;
    return part.reduce(addPart, Array.isArray(old) ? old : []);
  }
  if (isRecord(part)) return mergeDelta(isRecord(old) ? old : {}, part);
  if (typeof part !== 'string' || typeof old !== 'string') return part;
  return streamed.test(field) ? old + part : part || old;
}

/** The pieces of several calls may be interleaved. Some servers give no ids, and some give every call the same index. */
function addToCalls(calls: Fields[], part: Fields): Fields[] {
  const at = calls.findLastIndex(({ index }) => index === (part.index ?? undefined));
  const open = calls[at];
  const isNamed = isRecord(part.function) && part.function.name;
  if (!open || (part.id && isNamed && part.id !== open.id)) return [...calls, mergeDelta({}, part)];
  return calls.with(at, mergeDelta(open, { ...part, id: open.id || part.id }));
}

/** A block of reasoning comes as pieces of text in a row, and its signature in the last. An encrypted one comes whole. */
function addToBlocks(blocks: unknown[], part: unknown): unknown[] {
  const open = blocks.at(-1);
  const continues =
    isRecord(open) &&
    isRecord(part) &&
    Object.keys(open).some((field) => streamed.test(field)) &&
    ['type', 'index', 'id', 'signature'].every(
      (field) => isUnset(open[field]) || isUnset(part[field]) || open[field] === part[field],
    );
  return continues ? blocks.with(-1, mergeDelta(open, part)) : [...blocks, part];
}

function isUnset(value: unknown): boolean {
  return (value ?? '') === '';
}
