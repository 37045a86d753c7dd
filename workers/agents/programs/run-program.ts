import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { type AwakeTimer, awakeNow, awakeTimer } from '../../lib/clock.ts';
import { parseJson } from '../../lib/json.ts';
import type { Exit } from '../../sandbox/sandbox.ts';
import type { AgentContext } from '../agent.ts';
import type { Invocation, RunState, Usage } from './program.ts';

/** Milliseconds in which a program may save its conversation and exit, once it has given its result. */
const grace = 5000;

/** How a run ended. A timeout records the state at that moment, since a program prints more while it is being stopped. */
export type StopCause =
  | { by: 'exit'; exit: Exit; silent: boolean }
  | { by: 'grace' | 'budget' }
  | { by: 'agent_time' | 'idle_time'; retrying: string | undefined; waitedForProvider: number };

interface RunOptions {
  run: Invocation;
  prompt: string;
  timeLeft: number;
  /** Absent where the gateway does the counting. */
  onUsage?(usage: Usage[]): Promise<void>;
}

/** Runs a program in the sandbox, reads its events as they come, and stops it at a limit. */
export async function runProgram(
  { run, prompt, timeLeft, onUsage }: RunOptions,
  { sandbox, signal, limits, meter, clock, evidence, signsOfLife }: AgentContext,
): Promise<{ state: RunState; cause: StopCause }> {
  signal.throwIfAborted();
  const state: RunState = { usage: [], runningTools: new Set(), denied: [] };
  const stopper = new AbortController();
  const stop = (cause: StopCause): void => stopper.abort(cause);
  const onAbort = (): void => stopper.abort(signal.reason);
  signal.addEventListener('abort', onAbort);

  let lastEvent: number | undefined;
  const due = (by: 'agent_time' | 'idle_time') => (): void => {
    const waiting = lastEvent !== undefined && state.runningTools.size === 0 ? awakeNow() - lastEvent : 0;
    stop(state.result ? { by: 'grace' } : { by, retrying: state.retrying, waitedForProvider: waiting });
  };
  const time = awakeTimer(timeLeft, due('agent_time'), clock.now);
  const idle = awakeTimer(limits.idle_time, due('idle_time'));
  signsOfLife?.addEventListener('life', idle.restart);
  let lingering: AwakeTimer | undefined;

  async function follow(lines: AsyncIterable<string>): Promise<void> {
    for await (const line of lines) {
      const event = parseJson(line);
      if (event === undefined) continue;
      lastEvent = awakeNow();
      idle.restart();
      run.readEvent(event, state);
      if (state.retrying && !state.result) clock.pause();
      else clock.resume();
      await onUsage?.(state.usage);
      if (state.result) lingering ??= awakeTimer(grace, () => stop({ by: 'grace' }));
      else if (onUsage && meter.exhausted()) stop({ by: 'budget' });
    }
  }

  const stdout = new PassThrough();
  const following = follow(createInterface({ input: stdout }));
  following.catch((error: unknown) => stopper.abort(error));
  const running = sandbox.run({
    script: run.script,
    env: run.env,
    input: prompt,
    online: true,
    timeLimit: Number.POSITIVE_INFINITY,
    signal: stopper.signal,
    log: join(evidence, 'transcript.log'),
    omit: run.omit,
    onStdout: (chunk) => stdout.write(chunk),
  });
  // However it ends, its last events are read: they hold the cost.
  const [ran] = await Promise.allSettled([running.finally(() => stdout.end()), following]);
  for (const timer of [time, idle, lingering]) timer?.cancel();
  signsOfLife?.removeEventListener('life', idle.restart);
  clock.resume();
  signal.removeEventListener('abort', onAbort);
  signal.throwIfAborted();
  await following;

  if (ran.status === 'fulfilled') return { state, cause: { by: 'exit', exit: ran.value, silent: !lastEvent } };
  if (ran.reason !== stopper.signal.reason) throw ran.reason;
  return { state, cause: ran.reason };
}
