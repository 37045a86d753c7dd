// Every request to a provider is reserved here before it is sent, and counted here when it ends.

import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow, type PausableClock } from '../lib/clock.ts';
import { Mutex } from '../lib/concurrency.ts';
import { Halt } from '../protocol/faults.ts';
import { describeLimit } from '../protocol/outcome-text.ts';
import type { LimitReached } from '../protocol/outcomes.ts';
import type { AttemptLimits, ModelAgentSpec } from '../protocol/specs.ts';
import { type Account, addSpend, type Spend, unknownSpend } from '../protocol/spend.ts';
import { Budget } from './budget.ts';
import { estimateTokens, mostCostOf, priced, sizeOf } from './estimates.ts';
import { promptTokens, type ResentTokens } from './prompt-size.ts';
import { ReplyReader } from './reply-reader.ts';

type Limits = Partial<Pick<AttemptLimits, 'attempt_tokens' | 'attempt_cost'>>;

/** How soon a request that has to wait asks again, in milliseconds. The pause doubles. */
const pauses = { first: 2, longest: 250 };

/** The connection broke after it was made. With any other error the provider never had the request. */
const brokenConnection = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET', 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH'];

interface MeterOptions {
  /** With the run's budget. */
  account?: Account;
  /** By the attempt's earlier jobs. */
  spent?: Spend;
  onChange?(total: Spend): void;
  say?(text: string): void;
}

interface Request {
  spec: ModelAgentSpec;
  /** The one that it carries. */
  key: string | undefined;
  body: string;
  /** Its conversation's. */
  resent?: ResentTokens;
  signal: AbortSignal;
  /** Stands still while the request waits for those of other jobs to end. */
  clock?: PausableClock;
  /** Is called now and then during that wait. */
  onWait?(): void;
}

/** A request that may be sent. One of its two endings must follow. */
export interface Reservation {
  /** Is to be given the reply. */
  readonly reader: ReplyReader;
  /** The provider answered with an error's status, which costs nothing. */
  cancel(): void;
  /** Counts the reply, however far it came. `error` is why none began. Later calls count nothing more. */
  end(error?: unknown): Promise<Spend>;
}

/** The attempt may spend no more. */
export class AttemptSpent extends Error {
  readonly reached: LimitReached;

  constructor(reached: LimitReached) {
    super(describeLimit(reached));
    this.reached = reached;
  }
}

/** What one attempt spends, over all its rounds, held against its own limits and the run's. */
export class Meter {
  total: Spend;
  readonly #limits: Limits;
  readonly #options: MeterOptions;
  /** With the attempt's own budget. */
  readonly #own: Account;
  readonly #inTurn = new Mutex();
  #stop = new AbortController();
  #whole: Meter | undefined;
  #underWay = 0;
  #hasWaited = false;
  /** The cost of the dearest whole reply so far. */
  #dearest: number | undefined;

  constructor(limits: Limits, options: MeterOptions = {}) {
    this.total = options.spent ?? unknownSpend;
    this.#limits = limits;
    this.#options = options;
    this.#own = new Budget({ limit: limits.attempt_cost ?? Infinity }, this.total.cost ?? 0).open();
  }

  /** Aborted once the run's budget has refused a request. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** A part of the attempt that has the same limits afresh. What it spends is in this total too. */
  allowance(): Meter {
    const part = new Meter(this.#limits, { account: this.#options.account });
    part.#whole = this;
    part.#stop = this.#stop;
    return part;
  }

  /** How much of the nearer limit is used, from 0 to 1 and beyond. */
  share(): number {
    const { attempt_tokens = Infinity, attempt_cost = Infinity } = this.#limits;
    return Math.max(this.#used() / attempt_tokens, (this.total.cost ?? 0) / attempt_cost);
  }

  /** The attempt's limit that has been reached, if one has. */
  exhausted(): LimitReached | undefined {
    const { attempt_tokens = Infinity, attempt_cost = Infinity } = this.#limits;
    const [used, cost] = [this.#used(), this.total.cost ?? 0];
    if (used >= attempt_tokens) return { limit: 'attempt_tokens', value: attempt_tokens, used };
    return cost >= attempt_cost ? { limit: 'attempt_cost', value: attempt_cost, used: cost } : undefined;
  }

  /** Waits until the request fits the budgets. Rejects with AttemptSpent, or with a Halt when the run's is spent. */
  async reserve(request: Request): Promise<Reservation> {
    const { spec, key, resent } = request;
    const size = sizeOf(request.body);
    // A header may carry the key.
    const isFree = !key && !spec.headers && !spec.price;
    const most = isFree ? 0 : await mostCostOf(spec, size);
    const reserved = await this.#inTurn.run(() => this.#admit(most, request));
    const reader = new ReplyReader(spec.api);
    const began = awakeNow();

    const count = async (): Promise<Spend> => {
      reader.end();
      const { isWhole, model, textBytes } = reader;
      // Some servers send zeros in place of counts.
      const reported = isWhole && reader.tokens && promptTokens(reader.tokens) > 0 ? reader.tokens : undefined;
      const brokeAfter = isWhole ? undefined : awakeNow() - began;
      const tokens = reported ?? estimateTokens(size, { tokens: reader.tokens, textBytes, brokeAfter });
      const { cost, estimated } = isFree
        ? { cost: 0, estimated: false }
        : await priced(spec, [model, size.model], tokens);
      const mark = (estimated || !reported) && ({ estimated: true } as const);
      // The tokens of a reply that broke off would use up attempt_tokens, and so blame the task for an outage.
      if (!isWhole) return cost > 0 ? { tokens: null, cost, ...mark } : unknownSpend;
      this.#dearest = Math.max(this.#dearest ?? 0, cost);
      return { tokens, cost, resent: resent?.countIn(tokens), ...mark };
    };
    let ended: Promise<Spend> | undefined;
    const settle = (spend: Spend): Spend => this.#settle(reserved, spend);
    const cancel = (): void => {
      ended ??= Promise.resolve(settle(unknownSpend));
    };
    return {
      reader,
      cancel,
      end: (error) => {
        if (error && !request.signal.aborted && !wasSent(error)) cancel();
        // Counts that cannot be priced are charged as reserved.
        ended ??= count().then(settle, () => settle({ tokens: null, cost: most, estimated: true }));
        return ended;
      },
    };
  }

  /** For a program on a subscription's login, whose requests nightjar does not see: a change in what it reports. */
  addReported(change: Spend): void {
    const charge = { cost: change.cost ?? 0, isPrepaid: true };
    for (const account of [this.#own, this.#options.account]) account?.settle(charge);
    this.#add(change);
  }

  /** For an agent with a bill, whose requests nightjar does not see. In USD. */
  addEstimate(cost: number): void {
    for (const account of [this.#own, this.#options.account]) account?.settle({ cost });
    this.#add({ tokens: null, cost, estimated: true });
  }

  /** Aborts `signal` if the run's budget is spent. */
  async checkRun(): Promise<void> {
    const { account } = this.#options;
    const grant = await account?.reserve(0);
    if (grant?.kind === 'granted') account?.settle({ reserved: 0, cost: 0 });
    if (grant?.kind === 'refused') this.#halt(grant.why);
  }

  /** Returns what it has reserved. A free request reserves nothing. */
  async #admit(most: number, { signal, clock, onWait }: Request): Promise<number | undefined> {
    for (let pause = pauses.first; ; pause = Math.min(2 * pause, pauses.longest)) {
      for (const each of [signal, this.signal]) each.throwIfAborted();
      const reached = this.exhausted();
      if (reached) throw new AttemptSpent(reached);
      if (most === 0) return undefined;
      // A request can cost more than its size tells, as when it names a stored file. So the first goes alone.
      const amount = Math.max(most, this.#dearest ?? 0);
      const mayAsk = this.#dearest !== undefined || this.#underWay === 0;
      if (mayAsk && (await this.#reserveInBoth(amount))) return amount;
      // The job's own requests run on its time, or one that never ended would hold up all the others for ever.
      const isHeldUp = this.#underWay === 0;
      if (isHeldUp) {
        clock?.pause();
        onWait?.();
        if (pause === pauses.longest) this.#sayWhy();
      }
      await sleep(pause);
      if (isHeldUp) clock?.resume();
    }
  }

  #sayWhy(): void {
    if (!this.#hasWaited) this.#options.say?.('Little is left of limits.run_cost, so requests take turns.');
    this.#hasWaited = true;
  }

  async #reserveInBoth(amount: number): Promise<boolean> {
    const own = await this.#own.reserve(amount);
    if (own.kind === 'refused')
      throw new AttemptSpent({ limit: 'attempt_cost', value: this.#limits.attempt_cost, used: this.total.cost ?? 0 });
    if (own.kind === 'wait') return false;
    const grant = (await this.#options.account?.reserve(amount)) ?? own;
    if (grant.kind === 'granted') this.#underWay += 1;
    else this.#own.settle({ reserved: amount, cost: 0 });
    if (grant.kind === 'refused') throw this.#halt(grant.why);
    return grant.kind === 'granted';
  }

  #halt(message: string): Halt {
    const halt = new Halt({ reason: 'stopped', message });
    this.#stop.abort(halt);
    return halt;
  }

  #settle(reserved: number | undefined, spend: Spend): Spend {
    if (reserved !== undefined) {
      this.#underWay -= 1;
      for (const account of [this.#own, this.#options.account]) account?.settle({ reserved, cost: spend.cost ?? 0 });
    }
    if (spend !== unknownSpend) this.#add(spend);
    return spend;
  }

  #add(spend: Spend): void {
    this.total = addSpend(this.total, spend);
    this.#options.onChange?.(this.total);
    if (!this.#whole) return;
    this.#whole.#own.settle({ cost: spend.cost ?? 0 });
    this.#whole.#add(spend);
  }

  #used(): number {
    const { tokens, resent = 0 } = this.total;
    return tokens ? tokens.input + tokens.cache_write + tokens.output - resent : 0;
  }
}

function wasSent(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ('code' in error && brokenConnection.includes(String(error.code))) || wasSent(error.cause);
}
