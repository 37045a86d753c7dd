import type { ProviderError } from '../models/provider-errors.ts';

/** A request for a title or a summary is less than this share of one in the agent's conversation. */
const asideShare = 1 / 2;

/**
 * The errors that an agent has not got past. An agent program sends small requests beside its conversation, and
 * these say nothing of how that went. So an error is forgotten only after a reply to a request of about its size.
 */
export class Unanswered {
  #errors: { error: ProviderError; size: number }[] = [];
  #largestAnswered = 0;

  noteError(error: ProviderError, size: number): void {
    this.#errors = [...this.#errors.filter((earlier) => earlier.size > size), { error, size }];
  }

  noteReply(size: number): void {
    this.#largestAnswered = Math.max(this.#largestAnswered, size);
    // A conversation that was too long goes on as a shorter one.
    this.#errors = this.#errors.filter((each) => each.error.kind !== 'too_long' && size < each.size * asideShare);
  }

  /** That of the largest request, and forgets them all. A small request that is merely turned down is no trouble. */
  take(): { error: ProviderError; isAside: boolean } | undefined {
    return this.#errors
      .splice(0)
      .map(({ error, size }) => ({ error, isAside: size < this.#largestAnswered * asideShare }))
      .find(({ error, isAside }) => !isAside || (error.kind !== 'model' && error.kind !== 'rejected'));
  }
}
