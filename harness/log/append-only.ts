import {
  appendFileSync,
  closeSync,
  fdatasyncSync,
  fstatSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { type ZodType, z } from 'zod';
import { syncFile, waitForLock } from '../../workers/lib/files.ts';
import { isRecord } from '../../workers/lib/json.ts';

const newline = 0x0a;

/** A long log is read in pieces, so that its bytes are never all in memory beside its records. */
const pieceSize = 1024 * 1024;
const tailSize = 4096;

/** For a long log: gives a function that knows the records of some lines without parsing them. */
type Shortcut<T> = () => (line: string) => T | undefined;

/** A JSONL file to which nightjar only adds. A line that a crash tore costs that line and no other. */
export class AppendOnly<T> {
  readonly path: string;
  /** The numbers of the lines that could not be read. */
  readonly unreadable: number[] = [];
  readonly #shortcut: Shortcut<T> | undefined;
  #schema: ZodType<T, T>;
  #records: T[] = [];
  #offset = 0;
  #lines = 0;
  /** The last bytes that were read. If the file no longer has them there, someone has edited it. */
  #tail: Buffer = Buffer.alloc(0);
  #stamp = '';

  constructor(path: string, schema: ZodType<T, T>, shortcut?: Shortcut<T>) {
    this.path = path;
    this.#shortcut = shortcut;
    this.#schema = schema;
  }

  /** Every record, oldest first. Only what was added since the last call is parsed. */
  read(): readonly T[] {
    const before = this.#records;
    this.#catchUp();
    const now = this.#records;
    const last = now.length - 1;
    if (now.length >= before.length || JSON.stringify(now[last]) !== JSON.stringify(before[last])) return now;
    // The file was removed, or put back from an older copy. What it had still happened.
    this.#write(before.slice(now.length));
    this.#catchUp();
    return this.#records;
  }

  #catchUp(): void {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    if (!stats) {
      this.#startAgain();
      return;
    }
    const { size, ino, mtimeMs } = stats;
    const stamp = `${ino} ${size} ${mtimeMs}`;
    if (stamp === this.#stamp) return;

    const fd = openSync(this.path, 'r');
    try {
      const isReplaced = !this.#stamp.startsWith(`${ino} `);
      if (isReplaced || !this.#tailOf(fd).equals(this.#tail)) this.#startAgain();
      const isLong = size - this.#offset > pieceSize;
      const known = isLong ? this.#shortcut?.() : undefined;
      if (isLong && !known) this.#schema = z.compile(this.#schema);
      let piece = Buffer.allocUnsafe(Math.min(pieceSize, size - this.#offset));
      let unended: Buffer;
      for (;;) {
        const length = readSync(fd, piece, 0, Math.min(piece.length, size - this.#offset), this.#offset);
        const isLast = length < piece.length || this.#offset + length >= size;
        unended = this.#takeLines(piece.subarray(0, length), known);
        if (isLast) break;
        if (unended.length === piece.length) piece = Buffer.allocUnsafe(2 * piece.length);
      }
      // Unless it is whole, it may be a line that another process is still writing.
      const last = unended.length > 0 && this.#parse(unended.toString());
      if (last) {
        this.#records.push(last);
        this.#offset += unended.length;
      }
      this.#tail = this.#tailOf(fd);
      this.#stamp = stamp;
    } finally {
      closeSync(fd);
    }
  }

  /** The record is on the disk when this returns. */
  append(record: T): void {
    const known = this.read().length;
    this.#write([record]);
    // Reading it back makes it known here, should the file be removed next. The file may have gone already.
    if (this.read().length > known || this.unreadable.length > 0) return;
    this.#write([record]);
    this.read();
  }

  /** For lines of another clone, which may belong between this one's. Returns the file's new contents. */
  rewrite(change: (lines: string[]) => string[]): Buffer {
    return this.#whileLocked((fd, size) => {
      const before = readAt(fd, 0, size);
      const lines = change(before.toString().split('\n').filter(Boolean));
      const after = Buffer.from(lines.map((line) => `${line}\n`).join(''));
      if (!after.equals(before)) {
        writeFileSync(`${this.path}.part`, after, { mode: 0o600, flush: true });
        renameSync(`${this.path}.part`, this.path);
        syncFile(dirname(this.path));
      }
      return after;
    });
  }

  #write(records: readonly T[]): void {
    this.#whileLocked((fd, size) => {
      const torn = size > 0 && readAt(fd, size - 1, 1)[0] !== newline;
      appendFileSync(fd, `${torn ? '\n' : ''}${records.map((record) => `${JSON.stringify(record)}\n`).join('')}`);
      fdatasyncSync(fd);
    });
  }

  /** Without the lock, a line could go into a file that `rewrite` has just read and is about to replace. */
  #whileLocked<Result>(use: (fd: number, size: number) => Result): Result {
    for (;;) {
      mkdirSync(dirname(this.path), { recursive: true });
      const fd = openSync(this.path, 'a+');
      try {
        waitForLock(fd);
        const { size, ino } = fstatSync(fd);
        if (ino === statSync(this.path, { throwIfNoEntry: false })?.ino) return use(fd, size);
      } finally {
        closeSync(fd);
      }
    }
  }

  #startAgain(): void {
    this.#records = [];
    this.unreadable.length = 0;
    this.#offset = 0;
    this.#lines = 0;
    this.#stamp = '';
  }

  #tailOf(fd: number): Buffer {
    const length = Math.min(this.#offset, tailSize);
    return readAt(fd, this.#offset - length, length);
  }

  /** Returns what follows the last newline. */
  #takeLines(bytes: Buffer, known: ReturnType<Shortcut<T>> | undefined): Buffer {
    let start = 0;
    for (let end = bytes.indexOf(newline); end >= 0; end = bytes.indexOf(newline, start)) {
      const text = bytes.toString('utf8', start, end);
      const record = known?.(text) ?? this.#parse(text);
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
      if (!z.validate(this.#schema, record)) return undefined;
      shareStrings(record, this.#records.at(-1));
      return record;
    } catch {
      return undefined;
    }
  }
}

/** A record repeats much of the one before it, and each string from JSON.parse is a copy. */
function shareStrings(record: unknown, previous: unknown): void {
  if (!isRecord(record) || !isRecord(previous)) return;
  for (const key in record) {
    if (record[key] === previous[key]) record[key] = previous[key];
    else shareStrings(record[key], previous[key]);
  }
}

function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
}
