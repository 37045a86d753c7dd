import { awakeTimer, settlesWithin } from '../lib/clock.ts';
import { Mutex } from '../lib/concurrency.ts';
import type { Redact } from '../lib/redact.ts';
import { shellExit } from '../lib/shell.ts';
import { Fault } from '../protocol/faults.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import type { Backend, Running, Stream } from './backend.ts';
import { Output } from './output.ts';
import type { Command, Exit, Sandbox } from './sandbox.ts';

/** Each signal and the milliseconds it gets. Agent programs report their cost after SIGINT, but not after SIGTERM. */
const stopSteps = [
  ['SIGINT', 2000],
  ['SIGTERM', 2000],
  ['SIGKILL', 30_000],
] as const;

/** With a trap the shell waits for its program to clean up, and then runs nothing more. */
const traps = "trap 'exit 130' INT; trap 'exit 143' TERM; ";

/** Linux takes 128 KiB in one argument. */
const longestScript = 130_000;

type Stop = { limit: 'timeout' | 'idle' } | { error: unknown };

/** Adds limits, redaction and capped output to a backend. */
export function supervised(backend: Backend, spec: SandboxSpec, redact: Redact): Sandbox {
  const { network } = spec;
  const closing = new AbortController();
  const mutex = new Mutex();

  async function run(command: Command): Promise<Exit> {
    const signals = [command.signal, closing.signal];
    for (const signal of signals) signal.throwIfAborted();
    const { omit } = command;
    const output = new Output(omit ? (text) => redact(text.replace(omit, '')) : redact, command.log, command.onOutput);
    const hasNetwork = network === 'all' || (network === 'limited' && command.online === true);
    const status = await supervise(backend, { ...command, hasNetwork }, signals, output).catch((error: unknown) => {
      output.end();
      throw error;
    });
    return { status, output: output.end() };
  }

  return {
    workspace: backend.workspace,
    changedElsewhere: backend.changedElsewhere,
    gatewayUrl: backend.gatewayUrl,
    spec,
    run: (command) => mutex.run(() => run(command)),
    close: async () => {
      closing.abort(new Fault('sandbox', 'The sandbox was closed.'));
      await mutex.run(() => backend.close());
    },
  };
}

async function supervise(
  backend: Backend,
  command: Command & { hasNetwork: boolean },
  signals: AbortSignal[],
  output: Output,
): Promise<Exit['status']> {
  if (command.script.includes('\0') || Buffer.byteLength(command.script) > longestScript) {
    output.write('stderr', Buffer.from(`A command cannot hold a NUL byte or exceed ${longestScript} bytes.\n`));
    return shellExit.notRunnable;
  }

  let stop: (why: Stop) => void = () => {};
  const stopped = new Promise<Stop>((resolve) => {
    stop = resolve;
  });
  let undelivered: { error: unknown } | undefined;
  let onActivity = (): void => {};
  const onOutput = (stream: Stream, chunk: Buffer): void => {
    onActivity();
    try {
      output.write(stream, chunk);
      if (stream === 'stdout') command.onStdout?.(chunk);
    } catch (error) {
      undelivered ??= { error };
      stop(undelivered);
    }
  };

  const throwIfAborted = (): void => {
    for (const signal of signals) signal.throwIfAborted();
  };
  const running = await backend.start({
    // Only one pipe for both streams keeps their order.
    script: traps + (command.onStdout ? '' : 'exec 2>&1; ') + command.script,
    input: command.input,
    env: command.env ?? {},
    network: command.hasNetwork,
    online: command.online === true,
    onOutput,
    throwIfAborted,
  });

  const time = awakeTimer(command.timeLimit, () => stop({ limit: 'timeout' }), command.clock);
  const idle = awakeTimer(command.idleLimit ?? Number.POSITIVE_INFINITY, () => stop({ limit: 'idle' }));
  onActivity = idle.restart;
  command.signsOfLife?.addEventListener('life', idle.restart);
  const onAbort = (): void => {
    const aborted = signals.find((signal) => signal.aborted);
    if (aborted) stop({ error: aborted.reason });
  };
  for (const signal of signals) signal.addEventListener('abort', onAbort);
  onAbort();

  try {
    const first = await Promise.race([running.exited, stopped]);
    if (typeof first !== 'number') await endEarly(running);
    throwIfAborted();
    if (undelivered) throw undelivered.error;
    if (typeof first === 'number') return first;
    if ('error' in first) throw first.error;
    // A sandbox that broke meanwhile is a fault, not a slow command.
    await running.exited;
    return first.limit;
  } finally {
    time.cancel();
    idle.cancel();
    command.signsOfLife?.removeEventListener('life', idle.restart);
    for (const signal of signals) signal.removeEventListener('abort', onAbort);
  }
}

async function endEarly(running: Running): Promise<void> {
  for (const [signal, grace] of stopSteps) {
    await running.signal(signal).catch(async (error: unknown) => {
      if (signal !== 'SIGKILL') await running.signal('SIGKILL');
      throw error;
    });
    if (await settlesWithin(grace, running.exited)) return;
  }
  throw new Fault('sandbox', 'A command did not end after SIGKILL.');
}
