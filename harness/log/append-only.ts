import { appendFileSync, closeSync, fdatasyncSync, fstatSync, mkdirSync, openSync, readSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ZodType } from 'zod';

const newline = 0x0a;

/** A long log is read in pieces, so that its bytes are never all in memory beside its records. */
const pieceSize = 1024 * 1024;

/** A JSONL file that only grows. A line that a crash tore costs that line and no other. */
export class AppendOnly<T> {
  readonly path: string;
  /** The numbers of the lines that could not be read. */
  readonly unreadable: number[] = [];
  readonly #schema: ZodType<T, T>;
  readonly #records: T[] = [];
  #offset = 0;
  #lines = 0;

  constructor(path: string, schema: ZodType<T, T>) {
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
    try {
      let unended: Buffer = Buffer.alloc(0);
      for (let at = this.#offset; at < size; at += pieceSize)
        unended = this.#takeLines(Buffer.concat([unended, readAt(fd, at, Math.min(pieceSize, size - at))]));
      // Unless it is whole, it may be a line that another process is still writing.
      const last = unended.length > 0 && this.#parse(unended.toString());
      if (last) {
        this.#records.push(last);
        this.#offset += unended.length;
      }
    } finally {
      closeSync(fd);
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

  /** Returns what follows the last newline. */
  #takeLines(bytes: Buffer): Buffer {
    let start = 0;
    for (let end = bytes.indexOf(newline); end >= 0; end = bytes.indexOf(newline, start)) {
      const text = bytes.toString('utf8', start, end);
      const record = this.#parse(text);
      this.#lines += 1;
      if (record) this.#records.push(record);
      else if (text.trim()) this.unreadable.push(this.#lines);
      start = end + 1;
    }
    this.#offset += start;
    return bytes.subarray(start);
  }

  #parse(text: string): T | undefined {
    try {
      const record: T = JSON.parse(text);
      // zod's copy would say the same in more memory.
      this.#schema.parse(record);
      return record;
    } catch {
      return undefined;
    }
  }
}

function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
}
