import { createHash } from 'node:crypto';
import { isRecord } from '../../workers/lib/json.ts';
import { type TaskKeys, taskSchema } from './task-schema.ts';

/** They say when a task runs, how it lands and what it is called, not what it is. */
const keysOutsideRevision = new Set(['id', 'title', 'needs', 'priority', 'hold', 'land', 'closes']);

const { spec, test, ...optional } = taskSchema.parse({ spec: '-', test: '-' });
const defaults = new Map(Object.entries(optional).map(([key, value]) => [key, canonical(value)]));

/**
 * Logs outlive releases, so this must give the same answer for ever. Keys at their defaults are left out,
 * which lets a release add keys. `digests` holds the SHA-256 of each given file and then each hidden one.
 */
export function revisionOf(keys: TaskKeys, digests: readonly string[]): string {
  const hashed = (files: TaskKeys['given'], first: number): object[] =>
    files
      .map((placement, index) => ({ ...placement, sha256: digests[first + index] }))
      .sort((a, b) => (a.to < b.to ? -1 : 1));
  const hidden = keys.hidden && { ...keys.hidden, files: hashed(keys.hidden.files, keys.given.length) };
  const entries = Object.entries({ ...keys, given: hashed(keys.given, 0), hidden }).filter(
    ([key, value]) => !keysOutsideRevision.has(key) && canonical(value) !== defaults.get(key),
  );
  return digest(Object.fromEntries(entries));
}

/** For each step, a hash of it and of those before it. A finished step stands as long as its key does. */
export function stepKeys({ steps }: Pick<TaskKeys, 'steps'>): string[] {
  return steps.map((_, at) => digest(steps.slice(0, at + 1)));
}

function digest(value: unknown): string {
  return createHash('sha256').update(canonical(value)).digest('hex').slice(0, 12);
}

function canonical(value: unknown): string {
  if (typeof value !== 'object') return JSON.stringify(value);
  return JSON.stringify(value, (_, inner: unknown) =>
    isRecord(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}
