// One run of an ACP program in the sandbox, and the client's side of the exchange with it.

import { PassThrough, Readable, Writable } from 'node:stream';
import {
  type ClientContext,
  client,
  type InitializeResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type SessionUpdate,
} from '@agentclientprotocol/sdk';
import { settlesWithin } from '../../lib/clock.ts';
import { isRecord } from '../../lib/json.ts';
import type { Command, Exit, Sandbox } from '../../sandbox/sandbox.ts';

/** In milliseconds: for a program to save its session and exit, once its input has ended. */
const grace = 3000;
/** These only repeat, in pieces too small to redact, what the closing words hold. */
const chunks = /^.*"sessionUpdate":"\w+_chunk".*\n?/gm;
/** In bytes. An update may hold a whole file, before and after an edit. */
const largestMessage = 16_000_000;

/** The program broke the protocol. The message goes on from "The agent". */
class BadMessage extends Error {}

/** Of an answer that must have this text in it. The SDK passes on whatever came. */
export function fieldOf<Answer, Field extends keyof Answer & string>(answer: Answer, field: Field): Answer[Field] {
  if (isRecord(answer) && typeof answer[field] === 'string') return answer[field];
  throw new BadMessage(`gave an answer without its ${field}`);
}

export type Exchange<T> = (agent: ClientContext, initialized: InitializeResponse) => Promise<T>;

/** With `exit`, the program ended, or reached a limit, before the exchange did. `breach` is what it did wrong. */
export async function withAcpProgram<T>(
  sandbox: Pick<Sandbox, 'run'>,
  command: Omit<Command, 'input' | 'onStdout'>,
  onUpdate: (update: SessionUpdate) => void,
  exchange: Exchange<T>,
): Promise<{ result: T } | { exit: Exit } | { breach: string }> {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const done = new AbortController();
  const signal = AbortSignal.any([command.signal, done.signal]);
  const running = sandbox
    .run({ ...command, input, signal, omit: chunks, onStdout: (chunk) => output.destroyed || output.write(chunk) })
    .finally(() => output.end());

  // It is offered no files and no terminal of ours, since those would be outside the sandbox. Inside, it may do anything.
  const exchanging = client({ name: 'nightjar' })
    .onRequest('session/request_permission', ({ params: { options } }) => {
      const option =
        options.find(({ kind }) => kind === 'allow_once') ?? options.find(({ kind }) => kind === 'allow_always');
      return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
    })
    .onNotification('session/update', ({ params }) => onUpdate(params.update))
    .connectWith(
      ndJsonStream(
        Writable.toWeb(input),
        Readable.toWeb(Readable.from(messagesIn(output))) as ReadableStream<Uint8Array>,
      ),
      async (agent) => {
        const greeting = await agent.request('initialize', {
          protocolVersion: PROTOCOL_VERSION,
          clientCapabilities: {},
        });
        if (!isRecord(greeting)) throw new BadMessage('gave an empty answer to initialize');
        return exchange(agent, greeting);
      },
    );

  // The end of the output ends the exchange too.
  running.catch(() => {});
  const [exchanged] = await Promise.allSettled([exchanging]);
  const ended = output.writableEnded;
  input.end();
  if (!(await settlesWithin(grace, running))) done.abort();
  const [ran] = await Promise.allSettled([running]);
  if (ran.status === 'rejected' && ran.reason !== done.signal.reason) throw ran.reason;
  if (exchanged.status === 'fulfilled') return { result: exchanged.value };
  if (exchanged.reason instanceof BadMessage) return { breach: exchanged.reason.message };
  if (exchanged.reason instanceof RequestError) throw exchanged.reason;
  if (ended && ran.status === 'fulfilled') return { exit: ran.value };
  throw exchanged.reason;
}

/** Programs print banners and warnings on the same stream. */
async function* messagesIn(output: Readable): AsyncGenerator<Buffer> {
  let [parts, size]: [Buffer[], number] = [[], 0];
  for await (const chunk of output as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf('\n', start) + 1;
      parts.push(chunk.subarray(start, end || undefined));
      size += (end || chunk.length) - start;
      if (size > largestMessage) throw new BadMessage(`sent a message of over ${largestMessage / 1e6} MB`);
      if (!end) break;
      const line = Buffer.concat(parts);
      [parts, size, start] = [[], 0, end];
      if (line.toString('utf8', 0, 1) === '{') yield line;
    }
  }
  // The last may lack its line break.
  const rest = Buffer.concat([...parts, Buffer.from('\n')]);
  if (rest.toString('utf8', 0, 1) === '{') yield rest;
}
