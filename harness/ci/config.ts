// The files are other programs' and are not checked here: a value of the wrong shape counts as absent.
import { isRecord } from '../../workers/lib/json.ts';
import { parseYaml } from '../yaml/parse.ts';

export type Table = Record<string, unknown>;

/** A file is broken, huge, or calls too much. */
export class Unreadable extends Error {}

const largestFile = 500_000;

/** Ends the reading of a file that loops or swells. Work is counted in characters. */
export function budget(left: number): (cost: number) => void {
  return (cost) => {
    left -= cost;
    if (left < 0) throw new Unreadable();
  };
}

export function bounded(text: string): string {
  if (text.length > largestFile) throw new Unreadable();
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

/** YAML, or JSON. Every scalar is text, so that `3.10` stays. GitLab puts a header in a document of its own. */
export function yamlIn(text: string): Table {
  const document = parseYaml(Buffer.from(bounded(text))).at(-1);
  if (document?.problem) throw new Unreadable();
  return table(document?.value);
}

/** Each further star multiplies the time that a match takes. */
export const isGlob = (pattern: string): boolean =>
  /^[\w.:/-]*(?:\*+[\w.:/-]*){1,3}$/.test(pattern.replace(/\*+/g, '*'));

export const table = (value: unknown): Table => (isRecord(value) ? value : {});
export const text = (value: unknown): string => (typeof value === 'string' ? value : '');
export const list = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat(10));
export const texts = (value: unknown): string[] => list(value).filter((item) => typeof item === 'string');

export function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (Object.hasOwn(table(inner), key) ? table(inner)[key] : undefined), value);
}

export function mapValues<T>(value: unknown, change: (inner: unknown) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(table(value)).map(([key, inner]) => [key, change(inner)]));
}
