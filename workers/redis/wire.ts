import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { Redis } from 'ioredis';
import { settlesWithin } from '../lib/clock.ts';
import { parseJson } from '../lib/json.ts';
import { connect, prefix, unreachable } from './redis.ts';

/** A connection that only listens would never notice that it is broken. */
const pingInterval = 10_000;

/** For the last commands to reach a Redis that is well. */
export const farewell = 2000;

/** An address on Redis's pub/sub, which keeps nothing. A message reaches whoever is listening now, or nobody. */
export class Wire extends EventEmitter<{ message: [unknown]; up: []; down: [trouble: string] }> {
  readonly address = randomUUID();
  readonly redis: Redis;
  /** Why Redis cannot be used, unless it can. */
  trouble: string | undefined;
  readonly #listener: Redis;
  readonly #ping: NodeJS.Timeout;
  #subscribed = false;

  constructor(url: string) {
    super();
    // Every job that is under way listens.
    this.setMaxListeners(0);
    this.trouble = unreachable(url, 'no answer yet');
    this.redis = connect(url);
    this.#listener = connect(url);
    const fail = (error: unknown): void => {
      this.trouble = unreachable(url, error);
      this.emit('down', this.trouble);
    };
    for (const connection of [this.redis, this.#listener]) {
      connection.on('error', fail).on('reconnecting', () => this.trouble ?? fail('the connection was closed'));
    }
    this.redis.on('ready', () => this.#checkUp());
    this.#listener.on('close', () => {
      this.#subscribed = false;
    });
    this.#listener.on('ready', () => this.#subscribe().catch(fail));
    this.#listener.on('message', (_channel, text) => this.emit('message', parseJson(text)));
    this.#ping = setInterval(() => this.#listener.ping().catch(() => undefined), pingInterval);
  }

  async send(address: string, message: object): Promise<'heard' | 'unheard' | 'down'> {
    const text = JSON.stringify(message);
    const listeners = await this.redis.publish(`${prefix}:${address}`, text).catch(() => undefined);
    if (listeners === undefined) return 'down';
    return listeners > 0 ? 'heard' : 'unheard';
  }

  async close(): Promise<void> {
    clearInterval(this.#ping);
    this.removeAllListeners();
    this.#listener.disconnect();
    await settlesWithin(farewell, this.redis.ping());
    this.redis.disconnect();
  }

  async #subscribe(): Promise<void> {
    await this.#listener.subscribe(`${prefix}:${this.address}`);
    this.#subscribed = true;
    this.#checkUp();
  }

  #checkUp(): void {
    if (!this.#subscribed || this.redis.status !== 'ready') return;
    this.trouble = undefined;
    this.emit('up');
  }
}
