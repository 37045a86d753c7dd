import { Fault } from '../protocol/faults.ts';

/** The provider left a request without a reply. The agent's work may be done all the same. */
export class NoReply extends Fault {
  /** The agent's closing words. */
  readonly words: string;
  /** The request was a small one beside the agent's conversation. */
  readonly isAside: boolean;

  constructor({ outcome }: Fault, words: string, isAside: boolean) {
    super(outcome.reason, outcome.message, outcome);
    this.words = words;
    this.isAside = isAside;
  }
}
