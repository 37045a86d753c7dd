// Every request to a forge. The token goes to the API's own origin, whatever a redirect or a `Link` says.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { awakeTimer } from '../../../workers/lib/clock.ts';
import { messageOf } from '../../../workers/lib/errors.ts';
import { proxiedFetch } from '../../../workers/lib/http.ts';
import { redactor } from '../../../workers/lib/redact.ts';
import { oneLine } from '../../../workers/lib/text.ts';
import { Fault } from '../../../workers/protocol/faults.ts';

const deadline = 60_000;
/** A longer wait is left to the scheduler. */
const longestWait = 3000;
const longestLimit = 3_600_000;
const mostPages = 200;
const mostRedirects = 5;
const mostCached = 2000;
/** In characters. Of a log, the end is kept. */
const longest = { reply: 50e6, log: 1e6 };

/** `down` and `limited` pass by themselves. `login` is a token that is not taken, and `denied` one that lacks a right. */
type Trouble = 'down' | 'limited' | 'login' | 'denied' | 'missing' | 'rejected';

export class ForgeFault extends Fault {
  readonly trouble: Trouble;

  constructor(trouble: Trouble, message: string, more: { retryAt?: number; refused?: boolean } = {}) {
    super('remote', message, more);
    this.trouble = trouble;
  }
}

/** For a `catch`: these troubles become undefined. */
export function unless(...troubles: Trouble[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ForgeFault && troubles.includes(error.trouble)) return undefined;
    throw error;
  };
}

interface Reply {
  status: number;
  headers: Headers;
  text: string;
}

/** What outlasts one use of the forge. */
export interface Session {
  token: string;
  /** By URL. GitHub does not count a request whose reply has not changed. */
  replies: Map<string, Reply>;
  limitedUntil: number;
  /** How many more requests the forge takes, if it says so. */
  allowance?: { left: number; until: number };
  /** The forge has refused the token, which may since have been renewed. */
  isStale?: boolean;
}

interface Paging {
  /** The field that holds the list, if the reply is not the list itself. */
  key?: string;
  /** Neither the headers nor a short page show where this list ends. */
  untilEmpty?: boolean;
}

type Query = Record<string, string>;

export class Http {
  readonly #api: string;
  readonly #pageSize: [name: string, size: number];
  readonly #session: Session;
  readonly #signal: AbortSignal | undefined;

  constructor(api: string, pageSize: [name: string, size: number], session: Session, signal?: AbortSignal) {
    this.#api = api;
    this.#pageSize = pageSize;
    this.#session = session;
    this.#signal = signal;
  }

  get<T>(schema: z.ZodType<T>, path: string): Promise<T> {
    return this.send(schema, 'GET', path);
  }

  async send<T>(schema: z.ZodType<T>, method: string, path: string, body?: object): Promise<T> {
    return this.#parse(schema, path, await this.#request(method, path, body));
  }

  async list<T>(item: z.ZodType<T>, path: string, query: Query = {}, paging: Paging = {}): Promise<T[]> {
    const { key, untilEmpty } = paging;
    const [sizeName, size] = this.#pageSize;
    const items = z.array(item).nullish();
    const schema = key ? z.object({ [key]: items }).transform((reply) => reply[key]) : items;
    const all: T[] = [];
    let [search, before] = [new URLSearchParams({ ...query, [sizeName]: `${size}`, page: '1' }), ''];
    for (let page = 1; page <= mostPages; page++) {
      const reply = await this.#request('GET', `${path}?${search}`);
      const found = this.#parse(schema, path, reply) ?? [];
      // Some lists ignore paging.
      if (found.length === 0 || reply.text === before) return all;
      all.push(...found);
      before = reply.text;
      const next = /<[^>?]*\?([^>]*)>; *rel="next"/.exec(reply.headers.get('link') ?? '')?.[1];
      // A full page that has not changed comes with its old headers.
      const hasMore = untilEmpty || found.length >= size || Number(reply.headers.get('x-total-count')) > all.length;
      if (!(next || hasMore)) return all;
      if (next) search = new URLSearchParams(next);
      else search.set('page', `${page + 1}`);
    }
    throw new ForgeFault('rejected', `${this.#host} has more than ${mostPages} pages of ${path}.`);
  }

  /** The end of a job's log, which may be stored on another host. Undefined if it has expired or may not be read. */
  async log(path: string): Promise<string | undefined> {
    const reply = await this.#request('GET', path, undefined, true).catch(unless('missing', 'denied'));
    const isLoginPage = reply?.headers.get('content-type')?.includes('html');
    return isLoginPage ? undefined : reply?.text;
  }

  get #host(): string {
    return new URL(this.#api).host;
  }

  #parse<T>(schema: z.ZodType<T>, path: string, { text }: Reply): T {
    try {
      return schema.parse(JSON.parse(text || 'null'));
    } catch (error) {
      const why = error instanceof z.ZodError ? oneLine(z.prettifyError(error), 200) : 'It is not JSON.';
      throw new ForgeFault('down', `${this.#host} gave a reply to ${path} that cannot be read. ${why}`);
    }
  }

  async #request(method: string, path: string, body?: object, isLog = false): Promise<Reply> {
    const session = this.#session;
    const url = new URL(this.#api + path);
    const isRead = method === 'GET';
    for (let isLast = false; ; isLast = true) {
      const wait = session.limitedUntil - Date.now();
      if (wait > longestWait) throw this.#limited();
      if (wait > 0) await sleep(wait, undefined, { signal: this.#signal }).catch(() => this.#signal?.throwIfAborted());
      const known = isRead ? session.replies.get(url.href) : undefined;
      const reply = await this.#exchange(method, url, body, known?.headers.get('etag'), isLog);
      // GitHub counts GraphQL's requests apart.
      if (isRead && !isLog) session.allowance = allowanceIn(reply) ?? session.allowance;
      if (known && reply.status === 304) return known;
      if (reply.status < 300) {
        if (session.replies.size >= mostCached) session.replies.clear();
        if (isRead && !isLog && reply.headers.has('etag')) session.replies.set(url.href, reply);
        return reply;
      }
      const limitedFor = rateLimitIn(reply);
      if (limitedFor === undefined) throw this.#faultOf(reply, `${method} ${url.pathname}`, isRead);
      session.limitedUntil = Date.now() + limitedFor;
      if (isLast) throw this.#limited();
    }
  }

  async #exchange(method: string, first: URL, body: unknown, etag: string | null | undefined, isLog: boolean) {
    const late = new AbortController();
    const timer = awakeTimer(deadline, () => late.abort(new Error(`No answer came in ${deadline / 1000} seconds`)));
    const signal = AbortSignal.any([late.signal, ...(this.#signal ? [this.#signal] : [])]);
    const headers = {
      authorization: `Bearer ${this.#session.token}`,
      'user-agent': 'nightjar',
      ...(body ? { 'content-type': 'application/json' } : {}),
      ...(etag ? { 'if-none-match': etag } : {}),
    };
    try {
      for (let [url, hops] = [first, 0]; ; hops++) {
        const own = url.origin === first.origin ? { headers, body: JSON.stringify(body) } : {};
        const response = await proxiedFetch(url, { method, signal, redirect: 'manual', ...own });
        const reply = { status: response.status, headers: response.headers, text: await textOf(response, isLog) };
        const location = reply.status >= 300 && reply.status < 400 && reply.headers.get('location');
        if (!location || hops === mostRedirects) return reply;
        url = new URL(location, url);
        if (url.origin !== first.origin && !isLog) return { ...reply, text: `It leads to ${url.origin}.` };
      }
    } catch (error) {
      this.#signal?.throwIfAborted();
      const why = messageOf(error instanceof Error && error.cause ? error.cause : error);
      throw new ForgeFault('down', `${this.#host} could not be reached: ${this.#quoted(why)}`);
    } finally {
      timer.cancel();
    }
  }

  #limited(): ForgeFault {
    const retryAt = this.#session.limitedUntil;
    const minutes = Math.ceil((retryAt - Date.now()) / 60_000);
    return new ForgeFault('limited', `${this.#host} limits its rate, for another ${minutes} min.`, { retryAt });
  }

  #faultOf({ status, text }: Reply, request: string, isRead: boolean): ForgeFault {
    const troubles: Record<number, Trouble> = {
      401: 'login',
      403: 'denied',
      404: 'missing',
      408: 'down',
      410: 'missing',
    };
    const trouble = troubles[status] ?? (status >= 500 ? 'down' : 'rejected');
    if (trouble === 'login') this.#session.isStale = true;
    const words = /^\s*</.test(text) ? '' : this.#quoted(text);
    const refused = (!isRead && (trouble === 'denied' || trouble === 'rejected')) || undefined;
    return new ForgeFault(trouble, `${this.#host} answered ${status} to ${request}. ${words}`.trim(), { refused });
  }

  #quoted(text: string): string {
    return oneLine(redactor([this.#session.token])(text), 300);
  }
}

/** By the forge's clock, since this machine's may be off. */
function millisecondsUntil(time: number, headers: Headers): number {
  return time - (Date.parse(headers.get('date') ?? '') || Date.now());
}

function limitHeader(headers: Headers, name: string): number {
  return Number.parseInt(headers.get(`x-ratelimit-${name}`) ?? headers.get(`ratelimit-${name}`) ?? '', 10);
}

function allowanceIn({ headers }: Reply): Session['allowance'] {
  const [left, reset] = [limitHeader(headers, 'remaining'), limitHeader(headers, 'reset')];
  const wait = Math.min(millisecondsUntil(reset * 1000, headers), longestLimit);
  return Number.isFinite(left + wait) ? { left, until: Date.now() + wait } : undefined;
}

/** For how many milliseconds the forge wants no request, if that is what this reply says. */
function rateLimitIn({ status, headers, text }: Reply): number | undefined {
  const [after, isSpent] = [headers.get('retry-after'), limitHeader(headers, 'remaining') === 0];
  const isLimit = status === 403 ? after || isSpent || /rate limit/i.test(text) : status === 503 && after;
  if (status !== 429 && !isLimit) return undefined;
  const waits = after ? [Number(after) * 1000, millisecondsUntil(Date.parse(after), headers)] : [];
  if (isSpent) waits.push(millisecondsUntil(limitHeader(headers, 'reset') * 1000, headers));
  return Math.min(Math.max(waits.find(Number.isFinite) ?? 60_000, 0), longestLimit);
}

async function textOf({ body }: Response, isLog: boolean): Promise<string> {
  let text = '';
  for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += chunk;
    if (isLog && text.length > 2 * longest.log) text = text.slice(-longest.log);
    if (text.length > longest.reply) throw new Error('Its reply is too long');
  }
  return isLog ? text.slice(-longest.log) : text;
}
