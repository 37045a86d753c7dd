import { awakeTimer } from '../../lib/clock.ts';
import { formatDuration } from '../../lib/text.ts';
import { Fault } from '../../protocol/faults.ts';
import type { AgentContext } from '../agent.ts';
import { isProviderSlow } from '../limits.ts';

/** The end of a round's time. */
export class Deadline {
  readonly #context: AgentContext;
  readonly #length: number;
  readonly #start: number;

  constructor(length: number, context: AgentContext) {
    this.#length = length;
    this.#context = context;
    this.#start = context.clock.now();
  }

  left(): number {
    return this.#length - (this.#context.clock.now() - this.#start);
  }

  /** Waits for the model, or resolves to undefined when the time is up. A Fault if that is the provider's doing. */
  async race<T>(ask: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const { signal, limits, clock } = this.#context;
    const wait = this.left();
    const late = new AbortController();
    const timer = awakeTimer(wait, () => late.abort(), clock.now);
    try {
      return await ask(AbortSignal.any([signal, late.signal]));
    } catch (error) {
      signal.throwIfAborted();
      if (!late.signal.aborted) throw error;
      if (!isProviderSlow(wait, limits)) return undefined;
      throw new Fault('provider', `The agent's time ran out while it waited ${formatDuration(wait)} for one reply.`);
    } finally {
      timer.cancel();
    }
  }
}
