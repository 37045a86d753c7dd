import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { Redact } from '../lib/redact.ts';
import { cutIndex } from '../lib/text.ts';
import type { Stream } from './backend.ts';

/** Characters kept. A failure is mostly explained at the end. */
const exitCap = { head: 16_000, tail: 112_000 };
const logCap = { head: 4_000_000, tail: 1_000_000 };
/** This much of an unfinished line is held back, in case it ends in the first half of a secret. */
const longestSecret = 32_000;

/** Passes the start of a text on at once, and its end when it is complete. */
class Truncator {
  readonly #emit: (text: string) => void;
  readonly #tailSize: number;
  #room: number;
  #tail = '';
  #cut = 0;

  constructor(size: { head: number; tail: number }, emit: (text: string) => void) {
    this.#emit = emit;
    this.#room = size.head;
    this.#tailSize = size.tail;
  }

  write(text: string): void {
    const head = text.slice(0, cutIndex(text, this.#room));
    // Once anything is held back, later text must not overtake it.
    this.#room = head.length < text.length ? 0 : this.#room - head.length;
    if (head) this.#emit(head);
    this.#tail += text.slice(head.length);
    if (this.#tail.length > 2 * this.#tailSize) this.#trim();
  }

  end(): void {
    this.#trim();
    if (this.#cut > 0) this.#emit(`\n[… ${this.#cut} characters cut …]\n`);
    this.#emit(this.#tail);
  }

  #trim(): void {
    const excess = cutIndex(this.#tail, Math.max(this.#tail.length - this.#tailSize, 0));
    this.#cut += excess;
    this.#tail = this.#tail.slice(excess);
  }
}

/** A command's output. It is redacted before it is capped, so that no cut leaves half a secret. */
export class Output {
  readonly #redact: Redact;
  readonly #onOutput: ((text: string) => void) | undefined;
  readonly #log: number | undefined;
  readonly #caps: Truncator[];
  readonly #kept: string[] = [];
  readonly #streams = {
    stdout: { decoder: new StringDecoder(), unfinished: '' },
    stderr: { decoder: new StringDecoder(), unfinished: '' },
  };

  constructor(redact: Redact, logFile: string | undefined, onOutput?: (text: string) => void) {
    this.#redact = redact;
    this.#onOutput = onOutput;
    this.#caps = [new Truncator(exitCap, (text) => this.#kept.push(text))];
    if (logFile === undefined) return;
    mkdirSync(dirname(logFile), { recursive: true });
    const log = openSync(logFile, 'a');
    this.#log = log;
    this.#caps.push(new Truncator(logCap, (text) => writeFileSync(log, text)));
  }

  write(name: Stream, chunk: Buffer): void {
    const stream = this.#streams[name];
    const text = stream.decoder.write(chunk);
    const lines = text.lastIndexOf('\n') + 1;
    if (lines > 0) {
      this.#keep(this.#redact(stream.unfinished + text.slice(0, lines)));
      stream.unfinished = '';
    }
    stream.unfinished += text.slice(lines);
    if (stream.unfinished.length > 4 * longestSecret) {
      const clean = this.#redact(stream.unfinished);
      const safe = cutIndex(clean, Math.max(clean.length - longestSecret, 0));
      this.#keep(clean.slice(0, safe));
      stream.unfinished = clean.slice(safe);
    }
  }

  /** Finishes the log and returns the short form. */
  end(): string {
    try {
      for (const { decoder, unfinished } of Object.values(this.#streams)) {
        this.#keep(this.#redact(unfinished + decoder.end()));
      }
      for (const cap of this.#caps) cap.end();
      return this.#kept.join('');
    } finally {
      if (this.#log !== undefined) closeSync(this.#log);
    }
  }

  #keep(text: string): void {
    for (const cap of this.#caps) cap.write(text);
    this.#onOutput?.(text);
  }
}
