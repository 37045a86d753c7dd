import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../lib/json.ts';

/** A parsed manifest, or a part of one. */
export type Table = Record<string, unknown>;

export function valueAt(table: unknown, keys: string[]): unknown {
  return keys.reduce((value, key) => (isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined), table);
}

export function keysAt(table: unknown, keys: string[]): string[] {
  const value = valueAt(table, keys);
  return isRecord(value) ? Object.keys(value) : [];
}

/** The change's version of a manifest, in the course of getting the base's parts back. */
export class ManifestEdit {
  readonly base: Table;
  readonly next: Table;
  touched = false;

  constructor(base: Table, next: Table) {
    this.base = base;
    this.next = next;
  }

  /** Makes it as in the base, or absent. */
  restore(keys: string[]): void {
    this.set(keys, valueAt(this.base, keys));
  }

  set(keys: string[], value: unknown): void {
    if (isDeepStrictEqual(valueAt(this.next, keys), value)) return;
    this.touched = true;
    let table = this.next;
    for (const key of keys.slice(0, -1)) {
      const inner = valueAt(table, [key]);
      const child = isRecord(inner) ? inner : {};
      table[key] = child;
      table = child;
    }
    const last = keys.at(-1) ?? '';
    if (value === undefined) delete table[last];
    else table[last] = value;
  }
}
