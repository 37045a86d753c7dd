// Node gives a child sockets for its output, on which `echo > /dev/stderr` fails. Named pipes behave as scripts expect.
import { randomUUID } from 'node:crypto';
import { closeSync, constants, existsSync, mkdirSync, openSync, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { spawnDetached } from '../lib/spawn.ts';

/** Making pipes costs a process, so they are made several at a time and used again. */
const batch = 8;
/** The most that a pipe can hold. More can only come from a process that got away. */
const pipeCapacity = 1024 * 1024;
const scratch = Buffer.allocUnsafe(pipeCapacity);

export interface Pipe {
  /** The end for the child. */
  writer: number;
  /** Delivers what is left, without waiting for anyone who still holds the other end. */
  drain(): void;
}

export class Pipes {
  readonly #folder: string;
  #free: string[] = [];

  constructor(folder: string) {
    this.#folder = folder;
  }

  async open(onData: (chunk: Buffer) => void): Promise<Pipe> {
    const path = await this.#take();
    const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writer = openSync(path, constants.O_WRONLY);
    const socket = new Socket({ fd: reader, writable: false }).on('data', onData);
    const read = (): number => readSync(reader, scratch, 0, pipeCapacity, null);
    return {
      writer,
      drain: () => {
        closeSync(writer);
        try {
          const size = read();
          if (size > 0) onData(Buffer.from(scratch.subarray(0, size)));
          if (read() === 0) this.#free.push(path);
        } catch (error) {
          // Someone still holds it, so it is not used again.
          if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
        } finally {
          socket.destroy();
        }
      },
    };
  }

  async #take(): Promise<string> {
    for (;;) {
      const path = this.#free.pop();
      if (path === undefined) await this.#make();
      else if (existsSync(path)) return path;
    }
  }

  async #make(): Promise<void> {
    mkdirSync(this.#folder, { recursive: true });
    const paths = Array.from({ length: batch }, () => join(this.#folder, randomUUID()));
    const { code, stderr } = await spawnDetached('mkfifo', ['-m', '600', ...paths], { env: { PATH: process.env.PATH } })
      .exited;
    if (code !== 0) throw new Error(`mkfifo failed: ${stderr.trim()}`);
    this.#free.push(...paths);
  }
}
