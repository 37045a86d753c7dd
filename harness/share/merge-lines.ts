// Two copies of a log become one. Lines are handled as text, so events that this release does not know are carried too.
import { groupBy } from '../../workers/lib/collections.ts';
import { isRecord } from '../../workers/lib/json.ts';
import type { Redact } from '../../workers/lib/redact.ts';

/** Keys that hold sentences. A name or a path stays as it is, even if a password happens to be spelled the same. */
const sentences = /^(text|why|question|detail|report|excerpt|notes|remarks|title|body|comments|log)$/;

/** Keys whose values become file names or git's arguments, anywhere in a line and within a draft. */
const names = /^(id|run|task|base|commit|head|branch|kept)$/;
const draftPaths = /^(name|path|from)$/;

/**
 * Every line of the remote's, in its order. Each line that only this clone has comes after all that it came after here,
 * and beyond that by its time. So a wrong clock can reorder only lines that were written without knowledge of each other.
 */
export function mergeLines(remote: readonly string[], local: readonly string[], redact: Redact): string[] {
  const known = new Set(local);
  const theirs = remote.filter((line) => known.has(line) || isSafe(parsed(line)));
  const places = groupBy([...theirs.keys()], (place) => theirs[place]);
  const before = new Map<number, string[]>();
  let next = 0;
  for (const written of local) {
    const line = places.has(written) ? written : redacted(written, redact);
    if (line === undefined) continue;
    const place = places.get(line)?.shift();
    if (place !== undefined) next = Math.max(next, place + 1);
    else {
      while (next < theirs.length && timeOf(theirs[next] ?? '') <= timeOf(line)) next += 1;
      before.set(next, before.get(next) ?? []);
      before.get(next)?.push(line);
    }
  }
  return [
    ...theirs.flatMap((line, place) => [...(before.get(place) ?? []), line]),
    ...(before.get(theirs.length) ?? []),
  ];
}

/** Undefined for a line that a crash tore. */
function parsed(line: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function timeOf(line: string): string {
  const { at, started } = parsed(line) ?? {};
  return String(at ?? started ?? '');
}

function redacted(line: string, redact: Redact): string | undefined {
  const record = parsed(line);
  if (!record || redact(line) === line) return record && line;
  const clean = (value: unknown): unknown => (typeof value === 'string' ? redact(value) : value);
  return JSON.stringify(record, (key, value: unknown) => {
    if (!sentences.test(key)) return value;
    return Array.isArray(value) ? value.map(clean) : clean(value);
  });
}

/** Whoever can push can write a line, and must not reach this machine's files through it. */
function isSafe(value: unknown, key = '', isInDraft = false): boolean {
  if (typeof value === 'string') {
    const leadsUp = /(^|\/)\.\.(\/|$)/.test(value);
    return names.test(key) ? !leadsUp && !value.startsWith('-') : !(leadsUp && isInDraft && draftPaths.test(key));
  }
  if (typeof value !== 'object' || value === null) return value !== undefined;
  return Object.entries(value).every(([inner, part]) => isSafe(part, inner, isInDraft || key === 'draft'));
}
