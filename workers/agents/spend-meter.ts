import type { LimitReached } from '../protocol/outcomes.ts';
import type { AttemptLimits } from '../protocol/specs.ts';
import { addSpend, type Spend, unknownSpend } from '../protocol/spend.ts';

type Budget = Pick<AttemptLimits, 'attempt_tokens' | 'attempt_cost'>;

/** Adds up what an attempt spends, over all its rounds, and holds it against the limits. */
export class SpendMeter {
  total: Spend;
  readonly #budget: Budget;
  readonly #onChange: (total: Spend) => void;

  constructor(budget: Budget, onChange: (total: Spend) => void, spent = unknownSpend) {
    this.total = spent;
    this.#budget = budget;
    this.#onChange = onChange;
  }

  add(spend: Spend): void {
    this.total = addSpend(this.total, spend);
    this.#onChange(this.total);
  }

  /** How much of the nearer limit is used, from 0 to 1 and beyond. */
  share(): number {
    const { attempt_tokens, attempt_cost = Infinity } = this.#budget;
    return Math.max(this.#used() / attempt_tokens, (this.total.cost ?? 0) / attempt_cost);
  }

  /** The limit that has been reached, if one has. */
  exhausted(): LimitReached | undefined {
    const { cost } = this.total;
    const { attempt_tokens, attempt_cost } = this.#budget;
    const used = this.#used();
    if (used >= attempt_tokens) return { limit: 'attempt_tokens', value: attempt_tokens, used };
    if (cost === null || attempt_cost === undefined || cost < attempt_cost) return undefined;
    return { limit: 'attempt_cost', value: attempt_cost, used: cost };
  }

  #used(): number {
    const { tokens, resent = 0 } = this.total;
    return tokens ? tokens.input + tokens.cache_write + tokens.output - resent : 0;
  }
}
