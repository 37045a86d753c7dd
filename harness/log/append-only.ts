import { appendFileSync, closeSync, fdatasyncSync, fstatSync, mkdirSync, openSync, readSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ZodType } from 'zod';

const newline = 0x0a;

/** A JSONL file that only grows. A line that a crash tore costs that line and no other. */
export class AppendOnly<T> {
  readonly path: string;
  /** The numbers of the lines that could not be read. */
  readonly unreadable: number[] = [];
  readonly #schema: ZodType<T>;
  readonly #records: T[] = [];
  #offset = 0;
  #lines = 0;

  constructor(path: string, schema: ZodType<T>) {
    this.path = path;
    this.#schema = schema;
  }

  /** Every record, oldest first. Only what was added since the last call is parsed. */
  read(): readonly T[] {
    const size = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    // A file removed under a run starts again from nothing; what was read from it still happened.
    if (size < this.#offset) this.#offset = 0;
    if (size === this.#offset) return this.#records;

    const fd = openSync(this.path, 'r');
    const fresh = readAt(fd, this.#offset, size - this.#offset);
    closeSync(fd);
    for (let start = 0; start < fresh.length; ) {
      const end = fresh.indexOf(newline, start);
      const text = fresh.toString('utf8', start, end < 0 ? undefined : end);
      const record = this.#parse(text);
      // An unended line may be one that another process is still writing.
      if (end < 0 && !record) break;
      if (record) this.#records.push(record);
      else if (text.trim()) this.unreadable.push(this.#lines + 1);
      if (end >= 0) this.#lines += 1;
      const next = end < 0 ? fresh.length : end + 1;
      this.#offset += next - start;
      start = next;
    }
    return this.#records;
  }

  /** The record is on the disk when this returns. */
  append(record: T): void {
    mkdirSync(dirname(this.path), { recursive: true });
    const fd = openSync(this.path, 'a+');
    try {
      const { size } = fstatSync(fd);
      const torn = size > 0 && readAt(fd, size - 1, 1)[0] !== newline;
      appendFileSync(fd, `${torn ? '\n' : ''}${JSON.stringify(record)}\n`);
      fdatasyncSync(fd);
    } finally {
      closeSync(fd);
    }
  }

  #parse(text: string): T | undefined {
    try {
      return this.#schema.parse(JSON.parse(text));
    } catch {
      return undefined;
    }
  }
}

function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
}
