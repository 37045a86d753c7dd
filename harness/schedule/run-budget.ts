import { type AttemptLine, knownSpend } from '../log/attempt-line.ts';

/** Holds what a run spends against `limits.run_cost`. */
export class RunBudget {
  readonly #limit: number | undefined;
  /** Of the attempts under way. */
  readonly #costs = new Map<string, number>();
  #spent = 0;
  #unpriced: string | undefined;

  constructor(limit: number | undefined) {
    this.#limit = limit;
  }

  /** Takes in an attempt's cost so far. */
  charge(attemptId: string, cost: number | null): void {
    if (cost === null) return;
    this.#spent += cost - (this.#costs.get(attemptId) ?? 0);
    this.#costs.set(attemptId, cost);
  }

  /** Says why no agent may work any more. */
  get exhausted(): string | undefined {
    return this.reached ?? this.#unpriced;
  }

  /** Says so once the limit has been reached. */
  get reached(): string | undefined {
    const isReached = this.#limit !== undefined && this.#spent >= this.#limit;
    return isReached ? `The run reached limits.run_cost ($${this.#limit}).` : undefined;
  }

  /** Claude Code says only afterwards that it knows no price for a model. */
  close(line: AttemptLine): void {
    const { id, outcome, agent } = line;
    const { tokens, cost } = knownSpend(line);
    this.#costs.delete(id);
    if (this.#limit === undefined || outcome === 'fault' || !tokens || cost !== null) return;
    this.#unpriced ??= `What ${agent} costs is not known, so limits.run_cost cannot be kept. Give it a \`price\`.`;
  }
}
