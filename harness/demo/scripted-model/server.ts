// A model that follows a script, on loopback.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../workers/lib/errors.ts';
import type { BuiltInApi } from '../../../workers/protocol/providers.ts';
import { messages } from './messages.ts';
import type {
  Answer,
  Format,
  Part,
  Script,
  ScriptedError,
  ScriptedReply,
  ScriptedRequest,
  StreamEvent,
} from './script.ts';

export interface ScriptedModel {
  /** The `base_url` for every provider and `api`. With `/v1` added it works too. */
  url: string;
  /** Every request that reached the script. */
  requests: ScriptedRequest[];
  close(): Promise<void>;
}

const routes: Record<string, BuiltInApi> = {
  '/messages': 'messages',
  '/responses': 'responses',
  '/chat/completions': 'chat',
};

export interface Options {
  /** A request that carries any other gets a 401. */
  key?: string;
  /** The APIs that it speaks beside Messages, or in place of the strict form of that. */
  formats?: Partial<Record<BuiltInApi, Format>>;
}

export async function serveScript(script: Script, { key, formats }: Options = {}): Promise<ScriptedModel> {
  const requests: ScriptedRequest[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const api = routes[(incoming.url ?? '').replace(/^(\/v1)+|\?.*/g, '')];
    const format = api && { messages, ...formats }[api];
    if (!api || !format)
      return fail(response, messages, { status: 404, message: `There is nothing at ${incoming.url}.` });
    if (key && incoming.headers.authorization !== `Bearer ${key}`) {
      return fail(response, format, { status: 401, message: 'The key is not valid.' });
    }
    try {
      const request = await read(api, format, incoming);
      const id = String(requests.push(request));
      const reply = await script(request);
      if (reply.error) fail(response, format, reply.error);
      else await stream(response, format, answerOf(id, request, reply), reply);
    } catch (error) {
      fail(response, format, { status: 400, type: 'invalid_request_error', message: messageOf(error) });
    }
  }

  const server = createServer(serve).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

async function read(api: BuiltInApi, format: Format, incoming: IncomingMessage): Promise<ScriptedRequest> {
  const body = (await json(incoming)) as Record<string, unknown>;
  const { parts, ...opening } = format.read(body);
  checkCalls(parts);
  const byModel = parts.map(({ kind }) => kind === 'assistant' || kind === 'call');
  if (byModel.at(-1)) throw new Error('The conversation must end with the user.');
  return {
    api,
    ...opening,
    texts: parts.flatMap((part) => (part.kind === 'user' ? [part.text] : [])),
    results: parts.flatMap((part) => (part.kind === 'result' ? [part.text] : [])),
    turns: byModel.filter((model, index) => model && !byModel[index - 1]).length,
    headers: incoming.headers,
    body,
  };
}

/** Each call needs one result, before anything else is said. */
function checkCalls(parts: Part[]): void {
  const open = new Set<string>();
  for (const part of parts) {
    if (part.kind === 'call') open.add(part.id);
    else if (part.kind !== 'result' && open.size) break;
    else if (part.kind === 'result' && !open.delete(part.id)) throw new Error(`Result ${part.id} answers no call.`);
  }
  if (open.size) throw new Error(`Tool call ${[...open].join(', ')} has no result.`);
}

function answerOf(id: string, { model, body }: ScriptedRequest, reply: ScriptedReply): Answer {
  const size = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);
  return {
    ...reply,
    id,
    model,
    calls: (reply.calls ?? []).map((call, index) => ({
      ...call,
      id: `call_${id}_${index}`,
      arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments),
    })),
    usage: { input: size(body), output: size(reply), cache_read: 0, cache_write: 0, ...reply.usage },
  };
}

function fail(response: ServerResponse, format: Format, error: ScriptedError): void {
  response.writeHead(error.status, { 'content-type': 'application/json', ...error.headers });
  response.end(JSON.stringify(error.body ?? format.errorBody({ message: 'A scripted error.', ...error })));
}

async function stream(response: ServerResponse, format: Format, answer: Answer, reply: ScriptedReply): Promise<void> {
  const { broken, pace } = reply;
  const { opening, closing } = format.stream(answer);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of pace ? opening.splice(0) : []) {
    response.write(frame(event));
    await sleep(pace);
  }
  response.write(opening.map(frame).join(''), () => broken === 'cut' && response.destroy());
  if (!broken) response.end(closing.map(frame).join(''));
  else if (broken === 'early_end') response.end();
  else if (broken !== 'cut' && broken !== 'stall') response.end(frame(format.errorEvent(reply)));
}

function frame(event: StreamEvent): string {
  if (event === '[DONE]') return 'data: [DONE]\n\n';
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}
