// One agent's requests to its model. The real key is added here, outside the sandbox, and so the real statuses and
// token counts are seen here too.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import type { Dispatcher } from 'undici';
import { awakeNow, type PausableClock } from '../lib/clock.ts';
import { proxiedDispatcher } from '../lib/http.ts';
import { isRecord, parseJson } from '../lib/json.ts';
import type { Redact } from '../lib/redact.ts';
import { formatDuration } from '../lib/text.ts';
import { headersOf } from '../models/headers.ts';
import type { Meter, Reservation } from '../models/meter.ts';
import { ResentTokens } from '../models/prompt-size.ts';
import type { ProviderError } from '../models/provider-errors.ts';
import { classifyError, classifyReply, faultOfProvider, redactorOfAgent } from '../models/provider-errors.ts';
import type { Retries } from '../models/retries.ts';
import { Fault } from '../protocol/faults.ts';
import type { ApiName } from '../protocol/providers.ts';
import { providerOf, providers } from '../protocol/providers.ts';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import { endToEnd } from './forward-proxy.ts';
import type { KeyRoute } from './gateway.ts';
import { Unanswered } from './unanswered.ts';

/** The key is added to nothing else, such as a provider's file store or its billing. */
const paths: Record<ApiName, RegExp> = {
  messages: /^POST \/messages(\/count_tokens)?$/,
  responses: /^POST \/responses(\/compact|\/input_tokens)?$/,
  chat: /^POST \/chat\/completions$/,
  gemini: /^POST \/v1(?:beta|alpha)?\/models\/(?<model>[\w.-]+):(?:generateContent|streamGenerateContent|countTokens)$/,
};
const listsModels = /^GET (\/v1(beta|alpha)?)?\/models(\/[\w.:-]+)?$/;
const countsTokens = /(_tokens|:countTokens)$/;
/** More than any provider takes. */
const largestRequest = 64_000_000;

interface AccessOptions {
  /** Its `model` is not used: each reply names its own. */
  spec: ModelAgentSpec;
  key: string | undefined;
  /** For what the agent sends: its tools have read the sandbox's files and variables. */
  redact?: Redact;
  retries: Retries;
  meter: Meter;
  clock?: PausableClock;
  /** The agent is not idle: a reply is streaming, or nightjar is holding a request back. */
  onLife(): void;
  /** Whether it is the provider's fault that the agent gave up after so long a silence, in milliseconds. */
  isTooSlow(silence: number): boolean;
  /** Ends the agent's round, with a fault or the meter's refusal. */
  stop(cause: unknown): void;
}

/** One of the agent's requests, which may be sent several times. */
interface Call {
  incoming: IncomingMessage;
  response: ServerResponse;
  api: ApiName;
  /** Empty unless the path names it. */
  model: string;
  path: string;
  body: Buffer;
  /** The agent did not ask for the event with the counts. */
  hidesUsage: boolean;
  /** Aborted when the agent has gone. */
  signal: AbortSignal;
  /** When the provider was last asked or heard. */
  heardAt: number;
}

interface Refused {
  error: ProviderError;
  status: number;
  headers?: IncomingMessage['headers'];
  text: string;
  /** Why there was no answer at all. */
  cause?: unknown;
}

export class ModelAccess {
  readonly unanswered = new Unanswered();
  readonly #options: AccessOptions;
  readonly #headers: Record<string, string>;
  readonly #resent = new ResentTokens();
  readonly #underWay = new Set<Promise<void>>();

  constructor(options: AccessOptions) {
    this.#options = options;
    this.#headers = headersOf(options.spec);
  }

  readonly route: KeyRoute = (incoming, response) => {
    const serving = this.#serve(incoming, response).finally(() => this.#underWay.delete(serving));
    this.#underWay.add(serving);
    return serving;
  };

  /** Once the agent has ended: waits until the replies that it left are counted. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  faultOf(error: ProviderError): Fault {
    return faultOfProvider(error, this.#options.spec, this.#options.retries);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { spec, redact } = this.#options;
    const url = new URL(incoming.url ?? '', 'http://gateway');
    // Google's clients may put the placeholder here.
    if (spec.api === 'gemini') url.searchParams.delete('key');
    // The others' clients differ on whether the base URL ends in /v1.
    const path = spec.api === 'gemini' ? url.pathname : url.pathname.replace(/^(\/v1)+/, '');
    const wanted = `${incoming.method} ${path}`;
    const api = providers[providerOf(spec.api)].apis.find((each) => paths[each].test(wanted));
    if (!api && !listsModels.test(wanted))
      return answer(response, 404, `With api: ${spec.api}, nightjar's gateway does not pass on ${wanted}.`);
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const parts: Buffer[] = [];
    let size = 0;
    for await (const part of incoming) {
      size += part.length;
      if (size <= largestRequest) parts.push(part);
    }
    if (size > largestRequest) return answer(response, 413, 'The request is too large.');
    if (incoming.headers['content-encoding']) return answer(response, 415, 'Send the request uncompressed.');
    const written = redact ? redacted(Buffer.concat(parts), redact) : Buffer.concat(parts);
    const asked = api === 'chat' ? withUsageAsked(written) : undefined;
    const body = asked ?? written;
    const model = (api && paths[api].exec(wanted)?.groups?.model) ?? '';
    const call: Call = {
      ...{ incoming, response, api: api ?? spec.api, model, path: path + url.search, body },
      ...{ hidesUsage: asked !== undefined, signal: gone.signal, heardAt: awakeNow() },
    };
    if (api && !countsTokens.test(path)) return this.#askForReply(call);

    // Lists of models and counts of tokens cost nothing.
    const sent = await this.#send(incoming, call.path, body, call.signal);
    if ('error' in sent) return void response.writeHead(sent.status, sent.headers).end(sent.text);
    pipeline(sent.reply.body, response.writeHead(sent.reply.statusCode, endToEnd(sent.reply.headers)), () => {});
  }

  /** Each try is reserved and counted. */
  async #askForReply(call: Call): Promise<void> {
    const { spec, key, retries, meter, clock, onLife, stop } = this.#options;
    const { incoming, response, api, model, path, body, signal } = call;
    const request = { spec: { ...spec, api, model }, key, body: body.toString(), resent: this.#resent, signal, clock };
    try {
      for (;;) {
        const reservation = await meter.reserve({ ...request, onWait: onLife });
        call.heardAt = awakeNow();
        const sent = await this.#send(incoming, path, body, signal);
        if ('reply' in sent) return await this.#stream(call, sent.reply, reservation).finally(() => reservation.end());

        const { error, status, headers, text, cause } = sent;
        if (cause) await reservation.end(cause);
        else reservation.cancel();
        if (signal.aborted) return this.#noteAgentGone(call);
        this.unanswered.noteError(error, body.length);
        if (error.kind !== 'transient' && error.kind !== 'rate_limit')
          return void response.writeHead(status, headers).end(text);
        onLife();
        await retries.pauseAfter(this.faultOf(error), signal, error.wait);
      }
    } catch (thrown) {
      if (thrown !== signal.reason) stop(thrown);
      if (response.headersSent) response.destroy();
      else answer(response, 400, 'nightjar has ended this round.');
    }
  }

  #noteAgentGone({ heardAt, body }: Call): void {
    const silence = awakeNow() - heardAt;
    if (this.#options.isTooSlow(silence))
      this.unanswered.noteError(
        { kind: 'transient', message: `no answer for ${formatDuration(silence)}` },
        body.length,
      );
  }

  async #send(
    { method = 'POST', headers: theirs }: IncomingMessage,
    path: string,
    body: Buffer,
    signal: AbortSignal,
  ): Promise<{ reply: Dispatcher.ResponseData } | Refused> {
    const { spec, key } = this.#options;
    const base = (spec.base_url ?? providers[spec.provider].url).replace(/\/+$/, '');
    const url = `${spec.api === 'messages' ? `${base.replace(/\/v1$/, '')}/v1` : base}${path}`;
    const headers = {
      ...endToEnd(theirs, ['host', 'content-length', 'expect', 'authorization', 'x-api-key', 'x-goog-api-key']),
      // A compressed reply could not be read here.
      'accept-encoding': 'identity',
      ...(key && keyHeaders(spec.api, theirs, key)),
      ...this.#headers,
    };
    try {
      const { request } = await import('undici');
      const reply = await request(url, {
        method,
        headers,
        body: body.length > 0 ? body : null,
        signal,
        dispatcher: await proxiedDispatcher(),
      });
      if (reply.statusCode < 300) return { reply };
      // Some providers quote the key that they refuse.
      const text = redactorOfAgent(spec, key)(await reply.body.text());
      const own = endToEnd(reply.headers, ['content-length']);
      const said = new Headers(Object.entries(own).map(([name, value]): [string, string] => [name, String(value)]));
      return {
        error: classifyReply(text, reply.statusCode, said),
        status: reply.statusCode,
        headers: own,
        text,
      };
    } catch (cause) {
      return {
        error: classifyError(cause, Date.now()),
        status: 502,
        text: 'The provider could not be reached.',
        cause,
      };
    }
  }

  /** Passes each piece on as it comes. Rejects with a Fault at an event that is too large. */
  async #stream(call: Call, reply: Dispatcher.ResponseData, { reader }: Reservation): Promise<void> {
    const { retries, onLife } = this.#options;
    const { response, body, hidesUsage, signal } = call;
    let broke = false;
    response.writeHead(reply.statusCode, endToEnd(reply.headers, ['content-length'])).flushHeaders();
    try {
      for await (const chunk of reply.body) {
        call.heardAt = awakeNow();
        onLife();
        const events = reader.read(chunk);
        response.write(hidesUsage ? events.filter((event) => !isOnlyUsage(event)).join('') : chunk);
      }
    } catch (error) {
      if (error instanceof Fault) throw error;
      broke = true;
    }
    const rest = reader.end();

    if (reader.error) this.unanswered.noteError(classifyReply({ error: reader.error }), body.length);
    else if (reader.isWhole) {
      this.unanswered.noteReply(body.length);
      retries.noteReply();
    } else if (signal.aborted) this.#noteAgentGone(call);
    else this.unanswered.noteError({ kind: 'transient', message: 'its reply broke off' }, body.length);
    if (broke) response.destroy();
    else response.end(hidesUsage ? rest : undefined);
  }
}

/** In the form that the agent chose, where the API has several. */
function keyHeaders(api: ApiName, theirs: IncomingMessage['headers'], key: string): Record<string, string> {
  if (api === 'gemini') return { 'x-goog-api-key': key };
  return {
    ...(theirs['x-api-key'] && { 'x-api-key': key }),
    ...(theirs.authorization && { authorization: `Bearer ${key}` }),
  };
}

function isOnlyUsage(event: string): boolean {
  return /"choices": ?\[\]/.test(event) && /"usage": ?\{/.test(event);
}

/** String by string, so that it stays JSON. A request with no secret goes on byte for byte. */
function redacted(body: Buffer, redact: Redact): Buffer {
  const text = body.toString();
  const json = parseJson(text);
  let isChanged = false;
  const hide = (value: string): string => {
    const hidden = redact(value);
    isChanged ||= hidden !== value;
    return hidden;
  };
  const clean =
    json === undefined
      ? hide(text)
      : JSON.stringify(json, (_, value) => (typeof value === 'string' ? hide(value) : value));
  return isChanged ? Buffer.from(clean) : body;
}

/** A streamed chat reply has no counts unless they are asked for. Undefined if the request needs no change. */
function withUsageAsked(body: Buffer): Buffer | undefined {
  const json = parseJson(body.toString());
  if (!isRecord(json) || !json.stream) return undefined;
  const options = isRecord(json.stream_options) ? json.stream_options : {};
  return options.include_usage
    ? undefined
    : Buffer.from(JSON.stringify({ ...json, stream_options: { ...options, include_usage: true } }));
}

function answer(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message } }));
}
