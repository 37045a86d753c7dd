import { randomUUID } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Stores } from '../git/stores.ts';
import { Mutex } from '../lib/concurrency.ts';
import { namesIn } from '../lib/files.ts';
import type { JobBasics, Progress } from '../protocol/jobs.ts';
import type { Line } from './line.ts';
import { type End, type News, pieceSize } from './messages.ts';
import { pack } from './packs.ts';

/** Where a job's products are. `job` is absent if it could not be read. */
export interface Products {
  stores: Stores;
  evidence: string;
  job?: Pick<JobBasics, 'id' | 'base'>;
}

/** Takes a job's progress, work and evidence to the scheduler, in order and each once. */
export class Courier {
  readonly #line: Line;
  readonly #products: Products;
  readonly #series = randomUUID();
  readonly #sentFiles = new Map<string, string>();
  /** What an early handover fails to send, the last one sends. */
  readonly #turns = new Mutex();
  #sentWork: string | undefined;
  #number = 0;

  constructor(line: Line, products: Products) {
    this.#line = line;
    this.#products = products;
  }

  /** Each round's work goes ahead while the checks run, so that it outlives this worker. */
  progress(progress: Progress): void {
    if ('phase' in progress && progress.phase === 'first_run') void this.#turns.run(() => this.#handOver());
    void this.#turns.run(() => this.#note({ kind: 'progress', progress }));
  }

  /** Rejects unless the scheduler has taken everything in. */
  finish(end: End): Promise<void> {
    return this.#turns.run(() => this.#handOver(end));
  }

  async #handOver(end?: End): Promise<void> {
    const { stores, job } = this.#products;
    const latest = job && stores.workOf(job.id);
    const work = latest === this.#sentWork ? undefined : latest;
    const packed = job && work ? await pack(stores.private, [work], [job.base]) : Buffer.alloc(0);
    const files = this.#changedFiles();
    const body = Buffer.concat([packed, ...files.map(({ bytes }) => bytes)]);
    for (let at = 0; at < body.length; at += pieceSize) {
      await this.#note({ kind: 'bytes', bytes: body.toString('base64', at, at + pieceSize) });
    }
    const listed = files.map(({ name, bytes }) => ({ name, size: bytes.length }));
    await this.#note({ kind: 'handover', work, packSize: packed.length, files: listed, end });
    this.#sentWork = latest;
    for (const { name, stamp } of files) this.#sentFiles.set(name, stamp);
  }

  #changedFiles(): { name: string; stamp: string; bytes: Buffer }[] {
    const { evidence } = this.#products;
    return namesIn(evidence).flatMap((name) => {
      const path = join(evidence, name);
      const { size, mtimeMs } = statSync(path);
      const stamp = `${size} ${mtimeMs}`;
      return this.#sentFiles.get(name) === stamp ? [] : { name, stamp, bytes: readFileSync(path) };
    });
  }

  async #note(news: News): Promise<void> {
    this.#number += 1;
    await this.#line.ask({ ask: 'note', series: this.#series, number: this.#number, news });
  }
}
