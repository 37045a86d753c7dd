import type { Redis } from 'ioredis';
import { Fault } from '../protocol/faults.ts';
import { jobKey, keyLifetime } from './connection.ts';

/** One large command would hold up every other command on its connection. */
const pieceSize = 512 * 1024;

/** Passes a job's packs and files through an expiring key, in either direction, one transfer at a time. */
export class PackTransfer {
  readonly #redis: Redis;
  readonly #key: string;

  constructor(redis: Redis, jobId: string) {
    this.#redis = redis;
    this.#key = jobKey(jobId, 'pieces');
  }

  async upload(bytes: Buffer, signal: AbortSignal): Promise<void> {
    for (let at = 0; at < bytes.length; at += pieceSize) {
      signal.throwIfAborted();
      const piece = bytes.subarray(at, at + pieceSize);
      await Promise.all([this.#redis.hset(this.#key, at, piece), this.#redis.pexpire(this.#key, keyLifetime)]);
    }
  }

  async download(size: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for (let at = 0; at < size; at += pieceSize) {
      const piece = await this.#redis.hgetBuffer(this.#key, String(at));
      if (!piece) throw new Fault('worker_lost', 'Redis has lost part of a pack.');
      pieces.push(piece);
    }
    if (size > 0) await this.#redis.del(this.#key);
    return Buffer.concat(pieces);
  }
}
