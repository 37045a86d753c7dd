import type { Fault } from '../../../workers/protocol/faults.ts';
import type { Issue } from '../../tasks/import/issues.ts';

export interface PullRequestDraft {
  head: string;
  base: string;
  title: string;
  body: string;
}

export interface PullRequestStatus {
  state: 'open' | 'merged' | 'closed';
  /** The branch that it merges into. */
  base: string;
}

/** The service that hosts the remote's pull requests. */
export interface Forge {
  /**
   * Throws a Refusal if only a person can make the forge usable, so that a run stops before its first task.
   * Any other fault is returned, since a forge that is down now may be back by then.
   */
  checkAccess(): Promise<Fault | undefined>;
  /** Returns the pull request's URL. One that is already open for this branch, as after a crash, is updated. */
  propose(draft: PullRequestDraft): Promise<string>;
  status(url: string): Promise<PullRequestStatus>;
  close(url: string): Promise<void>;
  /** Those that have all these labels. Throws a Refusal if they cannot be read. */
  openIssues(labels: string[], most: number): Promise<Issue[]>;
}
