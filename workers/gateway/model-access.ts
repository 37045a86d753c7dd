// One agent's requests to its model. The real key is added here, outside the sandbox, and so the real statuses and
// token counts are seen here too.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { Dispatcher } from 'undici';
import { proxiedDispatcher } from '../lib/http.ts';
import { isRecord, parseJson } from '../lib/json.ts';
import { redactor } from '../lib/redact.ts';
import { faultOfProvider } from '../models/conversation.ts';
import { costOf } from '../models/prices.ts';
import { ResentTokens } from '../models/prompt-size.ts';
import type { ProviderError } from '../models/provider-errors.ts';
import { classifyError } from '../models/provider-errors.ts';
import type { Retries } from '../models/retries.ts';
import { inUsualShape } from '../models/transport.ts';
import { Fault } from '../protocol/faults.ts';
import type { ApiName } from '../protocol/providers.ts';
import { providers } from '../protocol/providers.ts';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import type { Spend } from '../protocol/spend.ts';
import { endToEnd } from './forward-proxy.ts';
import type { KeyRoute } from './gateway.ts';
import { ReplyReader } from './reply-reader.ts';

/** The key is added to nothing else, such as a provider's file store or its billing. */
const paths: Record<ApiName, RegExp> = {
  messages: /^POST \/messages(\/count_tokens)?$/,
  responses: /^POST \/responses(\/compact|\/input_tokens)?$/,
  chat: /^POST \/chat\/completions$/,
};
const listsModels = /^GET \/models(\/[\w.:-]+)?$/;
/** More than any provider takes. */
const largestRequest = 64_000_000;

interface AccessOptions {
  /** Its `model` is not used: each reply names its own. */
  spec: ModelAgentSpec;
  key: string | undefined;
  retries: Retries;
  onSpend(spend: Spend): void;
  /** Whether the attempt may still spend. */
  isWithinLimits(): boolean;
  /** Ends the agent's round, with a fault or because a limit is reached. */
  stop(fault?: Fault): void;
}

export class ModelAccess {
  /** What the provider last did, unless that was a whole reply. */
  lastError: ProviderError | undefined;
  readonly #options: AccessOptions;
  readonly #resent = new ResentTokens();
  readonly #underWay = new Set<Promise<void>>();

  constructor(options: AccessOptions) {
    this.#options = options;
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
    return faultOfProvider(error, this.#options.spec, this.#options.key);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { spec, retries, isWithinLimits, stop } = this.#options;
    const { pathname, search } = new URL(incoming.url ?? '', 'http://gateway');
    // Clients differ on whether the base URL ends in /v1.
    const path = pathname.replace(/^(\/v1)+/, '');
    const call = `${incoming.method} ${path}`;
    if (!paths[spec.api].test(call) && !listsModels.test(call))
      return answer(response, 404, `With api: ${spec.api}, nightjar's gateway does not pass on ${call}.`);
    if (!isWithinLimits()) {
      stop();
      return answer(response, 400, 'The attempt has reached its limit.');
    }
    const parts: Buffer[] = [];
    let size = 0;
    for await (const part of incoming) {
      size += part.length;
      if (size <= largestRequest) parts.push(part);
    }
    if (size > largestRequest) return answer(response, 413, 'The request is too large.');
    const asked = spec.api === 'chat' ? withUsageAsked(Buffer.concat(parts)) : undefined;
    const body = asked ?? Buffer.concat(parts);

    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const isForReply = incoming.method === 'POST' && !path.endsWith('_tokens');
    for (;;) {
      const sent = await this.#send(incoming, path + search, body, gone.signal);
      gone.signal.throwIfAborted();
      if ('reply' in sent) {
        const { statusCode, headers, body: bytes } = sent.reply;
        if (isForReply) return this.#stream(sent.reply, response, asked !== undefined);
        return void pipeline(bytes, response.writeHead(statusCode, endToEnd(headers)), () => {});
      }
      const { error, status, headers, text } = sent;
      if (isForReply) this.lastError = error;
      if (!isForReply || (error.kind !== 'transient' && error.kind !== 'rate_limit'))
        return void response.writeHead(status, headers).end(text);
      try {
        await retries.pauseAfter(this.faultOf(error), gone.signal, error.wait);
      } catch (thrown) {
        if (thrown instanceof Fault) stop(thrown);
        throw thrown;
      }
    }
  }

  async #send(
    { method = 'POST', headers: theirs }: IncomingMessage,
    path: string,
    body: Buffer,
    signal: AbortSignal,
  ): Promise<
    | { reply: Dispatcher.ResponseData }
    | { error: ProviderError; status: number; headers?: IncomingMessage['headers']; text: string }
  > {
    const { spec, key } = this.#options;
    const base = (spec.base_url ?? providers[spec.provider].url).replace(/\/+$/, '');
    const url = `${spec.api === 'messages' ? `${base.replace(/\/v1$/, '')}/v1` : base}${path}`;
    const headers = {
      ...endToEnd(theirs, ['host', 'content-length', 'expect', 'authorization', 'x-api-key']),
      // A compressed reply could not be read here.
      'accept-encoding': 'identity',
      ...(key && theirs['x-api-key'] && { 'x-api-key': key }),
      ...(key && theirs.authorization && { authorization: `Bearer ${key}` }),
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
      const text = redactor(key ? [key] : [])(await reply.body.text());
      const own = endToEnd(reply.headers, ['content-length']);
      const said = new Headers(Object.entries(own).map(([name, value]): [string, string] => [name, String(value)]));
      const json = parseJson(inUsualShape(text));
      return {
        error: errorOf(isRecord(json) ? json.error : { message: text }, reply.statusCode, said),
        status: reply.statusCode,
        headers: own,
        text,
      };
    } catch (error) {
      return { error: classifyError(error, Date.now()), status: 502, text: 'The provider could not be reached.' };
    }
  }

  /** Passes each piece on as it comes. With `hidesUsage`, the agent did not ask for the event with the counts. */
  async #stream(reply: Dispatcher.ResponseData, response: ServerResponse, hidesUsage: boolean): Promise<void> {
    const { spec, retries, onSpend } = this.#options;
    const isStream = String(reply.headers['content-type']).includes('event-stream');
    const reader = new ReplyReader(spec.api);
    const decoder = new StringDecoder();
    let [rest, broke]: [string, unknown] = ['', undefined];
    response.writeHead(reply.statusCode, endToEnd(reply.headers, ['content-length'])).flushHeaders();
    try {
      for await (const chunk of reply.body) {
        if (!hidesUsage || !isStream) response.write(chunk);
        rest += decoder.write(chunk);
        const lines = isStream ? rest.split(/(?<=\n)/) : [rest];
        rest = isStream && rest.endsWith('\n') ? '' : (lines.pop() ?? '');
        for (const line of lines) reader.read(line);
        if (hidesUsage && isStream)
          response.write(
            lines
              .filter((line) => !/"choices": ?\[\].*"usage": ?\{|"usage": ?\{.*"choices": ?\[\]/.test(line))
              .join(''),
          );
      }
    } catch (error) {
      broke = error;
    }
    reader.read(rest);

    const { tokens, model = '', error, isWhole } = reader;
    if (error) this.lastError = errorOf(error);
    else if (isWhole || (!isStream && !broke)) {
      this.lastError = undefined;
      retries.noteReply();
    } else if (!response.destroyed) this.lastError = { kind: 'transient', message: 'its reply broke off' };
    if (broke) response.destroy();
    else response.end(hidesUsage && isStream ? rest : undefined);
    if (tokens)
      onSpend({ tokens, resent: this.#resent.countIn(tokens), cost: await costOf({ ...spec, model }, tokens) });
  }
}

function errorOf(error: unknown, status?: number, headers?: Headers): ProviderError {
  const fields = isRecord(error) ? error : { message: String(error) };
  return classifyError(
    { ...fields, message: [status, fields.message].filter(Boolean).join(' '), status, headers, error: fields },
    Date.now(),
  );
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
