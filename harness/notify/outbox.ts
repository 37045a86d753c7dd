import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { z } from 'zod';
import { Mutex } from '../../workers/lib/concurrency.ts';
import { messageOf } from '../../workers/lib/errors.ts';
import { tryLock } from '../../workers/lib/files.ts';
import type { Logs } from '../log/logs.ts';
import type { RenderedEmail } from '../report/email/render.ts';
import { renderedEmailSchema } from '../report/email/render.ts';
import type { Notify } from '../settings/settings.ts';
import type { SendResult } from './http.ts';
import { sendEmail } from './smtp.ts';
import { sendWebhook } from './webhook.ts';

type Channel = 'email' | 'webhook';
type Send = (notice: RenderedEmail) => Promise<SendResult>;

export interface Delivery {
  /** The id that it was posted with. */
  notice: string;
  channel: Channel;
  sent: boolean;
  /** Why it was not sent, or who did not get it. Holds no secret. */
  problem?: string;
}

/** Notices wait in logs/outbox/, a file for each channel, until that channel has taken them. */
export class Outbox {
  readonly #logs: Logs;
  readonly #channels = new Map<Channel, Send>();
  /** What the disk would not take, by file name. A full disk is just what a notice may have to tell. */
  readonly #unsaved = new Map<string, OutboxFile>();
  readonly #flushes = new Mutex();
  #lastPosted = 0;

  constructor(logs: Logs, { email, webhook }: Notify) {
    this.#logs = logs;
    if (email) this.#channels.set('email', (notice) => sendEmail(email, notice));
    if (webhook) this.#channels.set('webhook', (notice) => sendWebhook(webhook, notice));
  }

  /** Never throws. Each call makes a new notice, whatever its id. */
  post(id: string, notice: RenderedEmail): void {
    const posted: OutboxFile = { v: 1, id, notice };
    this.#lastPosted = Math.max(Date.now(), this.#lastPosted + 1);
    for (const channel of this.#channels.keys()) {
      const name = `${this.#lastPosted}-${randomUUID()}.${channel}.jsonl`;
      const path = this.#logs.path('outbox', name);
      try {
        mkdirSync(this.#logs.path('outbox'), { recursive: true });
        writeFileSync(`${path}.part`, JSON.stringify(posted), { flush: true });
        renameSync(`${path}.part`, path);
      } catch {
        this.#unsaved.set(name, posted);
      }
    }
  }

  /** Sends all that is pending, oldest first, after any flush that is under way. Never throws. */
  flush(): Promise<Delivery[]> {
    return this.#flushes.run(async () => {
      const channels = [...this.#channels].map(([channel, send]) => this.#flushChannel(channel, send));
      return (await Promise.all(channels)).flat();
    });
  }

  async #flushChannel(channel: Channel, send: Send): Promise<Delivery[]> {
    const deliveries: Delivery[] = [];
    const broken = (notice: string, error: unknown): void => {
      deliveries.push({ notice, channel, sent: false, problem: `The outbox could not be read: ${messageOf(error)}` });
    };
    const names = [...this.#unsaved.keys()];
    try {
      if (existsSync(this.#logs.path('outbox'))) names.push(...readdirSync(this.#logs.path('outbox')));
    } catch (error) {
      broken('outbox', error);
    }

    // Once a channel is down the rest are not tried, so a week of them costs one deadline.
    let down: SendResult | undefined;
    for (const name of names.filter((name) => name.replace(/\.jsonl?$/, '').endsWith(`.${channel}`)).sort()) {
      let held: Claim | undefined;
      try {
        const unsaved = this.#unsaved.get(name);
        held = unsaved ? { posted: unsaved } : claim(this.#logs.path('outbox', name));
        if (!held) continue;
        const { id, notice } = held.posted;
        const sending = down ?? (await send(notice));
        if (sending.result === 'down') down = sending;
        if (sending.result === 'sent') this.#markSent(name, id, channel);
        deliveries.push({ notice: id, channel, sent: sending.result === 'sent', problem: sending.problem });
      } catch (error) {
        broken(name, error);
      } finally {
        held?.release?.();
      }
    }
    return deliveries;
  }

  #markSent(name: string, id: string, channel: Channel): void {
    try {
      if (!this.#unsaved.delete(name)) rmSync(this.#logs.path('outbox', name), { force: true });
      this.#logs.addToJournal({ event: 'notice_sent', notice: id, channel });
    } catch {
      // It was sent all the same. At worst it goes twice.
    }
  }
}

export function describeDelivery({ channel, sent, problem }: Delivery): string {
  const sentences = sent
    ? [`Sent by ${channel}.`, problem]
    : [`Not sent by ${channel}.`, problem, 'The next run tries again.'];
  return sentences.filter(Boolean).join(' ');
}

/** A file in the outbox. */
const outboxFileSchema = z.object({ v: z.literal(1), id: z.string(), notice: renderedEmailSchema });
export type OutboxFile = z.infer<typeof outboxFileSchema>;

interface Claim {
  posted: OutboxFile;
  release?: () => void;
}

/**
 * Reads a notice under a lock that the system releases, so that a run and `summary --send` do not both send it.
 * Undefined if another process is sending it, or has sent it.
 */
function claim(path: string): Claim | undefined {
  let fd: number | undefined;
  const release = (): void => {
    if (fd !== undefined) closeSync(fd);
  };
  try {
    fd = openSync(path, 'r+');
    if (tryLock(fd) && existsSync(path)) {
      return { posted: outboxFileSchema.parse(JSON.parse(readFileSync(fd, 'utf8'))), release };
    }
  } catch (error) {
    if (existsSync(path)) {
      release();
      const damaged = error instanceof SyntaxError || error instanceof z.ZodError;
      throw new Error(damaged ? `${path} is damaged. Delete it.` : messageOf(error));
    }
  }
  release();
  return undefined;
}
