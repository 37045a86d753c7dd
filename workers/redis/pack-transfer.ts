import type { Redis } from 'ioredis';
import { Fault } from '../protocol/faults.ts';
import { jobKey, keyLifetime } from './connection.ts';

/** One large command would hold up every other command on its connection. */
const pieceSize = 512 * 1024;

export type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

/** Passes a job's packs and files through an expiring key, in either direction, one transfer at a time. */
export class PackTransfer {
  readonly #redis: Redis;
  readonly #key: string;

  constructor(redis: Redis, jobId: string) {
    this.#redis = redis;
    this.#key = jobKey(jobId, 'pieces');
  }

  /** Returns the number of bytes. */
  async upload(chunks: Chunks, signal: AbortSignal): Promise<number> {
    let size = 0;
    const send = async (piece: Buffer): Promise<void> => {
      signal.throwIfAborted();
      await Promise.all([this.#redis.hset(this.#key, size, piece), this.#redis.pexpire(this.#key, keyLifetime)]);
      size += piece.length;
    };
    let rest = Buffer.alloc(0);
    for await (const chunk of chunks) {
      rest = Buffer.concat([rest, chunk]);
      for (; rest.length >= pieceSize; rest = rest.subarray(pieceSize)) await send(rest.subarray(0, pieceSize));
    }
    if (rest.length > 0) await send(rest);
    return size;
  }

  async *download(size: number): AsyncGenerator<Buffer> {
    for (let at = 0; at < size; at += pieceSize) {
      const piece = await this.#redis.hgetBuffer(this.#key, String(at));
      if (!piece) throw new Fault('worker_lost', 'Redis has lost part of a pack.');
      // Before the last piece, since git may stop reading there, and the next transfer uses the same key.
      if (at + pieceSize >= size) await this.#redis.del(this.#key);
      yield piece;
    }
  }
}
