import type { AttemptLine } from '../log/attempt-line.ts';

/** Holds what a run spends against `limits.run_cost`. */
export class Purse {
  /** Says why no agent may work any more. */
  empty: string | undefined;
  readonly #limit: number | undefined;
  /** Of the attempts under way. */
  readonly #costs = new Map<string, number>();
  #spent = 0;

  constructor(limit: number | undefined) {
    this.#limit = limit;
  }

  /** Takes in an attempt's cost so far, and says so if that reaches the limit. */
  charge(attemptId: string, cost: number | null): string | undefined {
    if (cost === null || this.#limit === undefined) return undefined;
    this.#spent += cost - (this.#costs.get(attemptId) ?? 0);
    this.#costs.set(attemptId, cost);
    if (this.#spent < this.#limit) return undefined;
    this.empty = `The run reached limits.run_cost ($${this.#limit}).`;
    return this.empty;
  }

  /** Claude Code says only afterwards that it knows no price for a model. */
  close({ id, outcome, agent, tokens, cost }: AttemptLine): void {
    this.#costs.delete(id);
    if (this.#limit === undefined || outcome === 'fault' || !tokens || cost !== null) return;
    this.empty ??= `What ${agent} costs is not known, so limits.run_cost cannot be kept. Give it a \`price\`.`;
  }
}
