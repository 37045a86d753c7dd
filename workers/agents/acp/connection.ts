// One run of an ACP program in the sandbox, and the client's side of the exchange with it.

import { createInterface } from 'node:readline';
import { PassThrough, Readable, Writable } from 'node:stream';
import {
  type ClientContext,
  client,
  type InitializeResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  type SessionUpdate,
} from '@agentclientprotocol/sdk';
import { settlesWithin } from '../../lib/clock.ts';
import type { Command, Exit, Sandbox } from '../../sandbox/sandbox.ts';

/** In milliseconds: for a program to save its session and exit, once its input has ended. */
const grace = 3000;
/** These only repeat, in pieces too small to redact, what the closing words hold. */
const chunks = /^.*"sessionUpdate":"\w+_chunk".*\n?/gm;

export type Exchange<T> = (agent: ClientContext, initialized: InitializeResponse) => Promise<T>;

/** With `exit`, the program ended, or reached a limit, before the exchange did. */
export async function withAcpProgram<T>(
  sandbox: Pick<Sandbox, 'run'>,
  command: Omit<Command, 'input' | 'onStdout'>,
  onUpdate: (update: SessionUpdate) => void,
  exchange: Exchange<T>,
): Promise<{ result: T } | { exit: Exit }> {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const done = new AbortController();
  const signal = AbortSignal.any([command.signal, done.signal]);
  const running = sandbox
    .run({ ...command, input, signal, omit: chunks, onStdout: (chunk) => output.write(chunk) })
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
      async (agent) =>
        exchange(
          agent,
          await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} }),
        ),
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
  if (ended && ran.status === 'fulfilled') return { exit: ran.value };
  throw exchanged.reason;
}

/** Programs print banners and warnings on the same stream. */
async function* messagesIn(output: Readable): AsyncGenerator<Buffer> {
  for await (const line of createInterface({ input: output })) if (line.startsWith('{')) yield Buffer.from(`${line}\n`);
}
