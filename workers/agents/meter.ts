import type { AttemptLimits } from '../protocol/specs.ts';
import { addSpend, type Spend, unknownSpend } from '../protocol/spend.ts';

type Budget = Pick<AttemptLimits, 'attempt_tokens' | 'attempt_cost'>;

/** Adds up what an attempt spends, over all its rounds, and holds it against the limits. */
export class Meter {
  total: Spend = unknownSpend;
  readonly #budget: Budget;
  readonly #onChange: (total: Spend) => void;

  constructor(budget: Budget, onChange: (total: Spend) => void) {
    this.#budget = budget;
    this.#onChange = onChange;
  }

  add(spend: Spend): void {
    this.total = addSpend(this.total, spend);
    this.#onChange(this.total);
  }

  /** A sentence that names the limit which has been reached, if one has. */
  exhausted(): string | undefined {
    const { tokens, cost } = this.total;
    const { attempt_tokens, attempt_cost } = this.#budget;
    const used = tokens ? tokens.input + tokens.cache_write + tokens.output : 0;
    if (used >= attempt_tokens) return `The agent used ${used} tokens, and limits.attempt_tokens is ${attempt_tokens}.`;
    if (cost === null || attempt_cost === undefined || cost < attempt_cost) return undefined;
    return `The agent spent $${cost.toFixed(2)}, and limits.attempt_cost is $${attempt_cost}.`;
  }
}
