import { type Account, addSpend, type Charge, type Grant, type Spend, unknownSpend } from '../protocol/spend.ts';

/** Sums of many small costs miss a round limit by less than this, in USD. */
const rounding = 1e-9;

interface Terms {
  /** In USD. */
  limit: number;
  /** Why nothing more may be spent, once that is so. */
  whenSpent?: string;
  /** Leaves out what a subscription's plan covers. */
  onlyBilled?: boolean;
}

/**
 * A limit on cost, shared by requests that run at once. A request may start while what is spent and what is reserved
 * are together below the limit. So the limit is passed by one reply at most, and nothing is refused short of it.
 */
export class Budget {
  readonly #terms: Terms;
  /** For each job under way, the most that each of its requests may cost. */
  readonly #reserved = new Set<number[]>();
  #spent: number;

  constructor(terms: Terms, spent = 0) {
    this.#terms = terms;
    this.#spent = spent;
  }

  /** Says so once the limit has been reached. */
  get reached(): string | undefined {
    const { limit, whenSpent = 'The limit on cost is reached.' } = this.#terms;
    return this.#spent + rounding >= limit ? whenSpent : undefined;
  }

  /** One job's share. `close` charges in full what it has left reserved, as a lost worker does, and returns that. */
  open(): Account & { close(): Spend } {
    const own: number[] = [];
    this.#reserved.add(own);
    return {
      reserve: async (most) => {
        const grant = this.#grant();
        if (grant.kind === 'granted') own.push(most);
        return grant;
      },
      settle: ({ reserved, cost, isPrepaid }: Charge) => {
        if (reserved !== undefined && own.includes(reserved)) own.splice(own.indexOf(reserved), 1);
        if (!(isPrepaid && this.#terms.onlyBilled)) this.#spent += cost;
      },
      close: () => {
        this.#reserved.delete(own);
        const lost = own.splice(0).map((cost): Spend => ({ tokens: null, cost, estimated: true }));
        for (const { cost } of lost) this.#spent += cost ?? 0;
        return lost.reduce(addSpend, unknownSpend);
      },
    };
  }

  #grant(): Grant {
    if (this.reached) return { kind: 'refused', why: this.reached };
    const promised = [...this.#reserved].flat().reduce((sum, most) => sum + most, this.#spent);
    return { kind: promised + rounding < this.#terms.limit ? 'granted' : 'wait' };
  }
}
