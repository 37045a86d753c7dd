import type { Commit } from '../../workers/protocol/jobs.ts';

/** A commit that would become the target. */
export interface LandingCommit extends Commit {
  parent: string;
  message: string;
  /** For a batch: the commits between `parent` and this one, oldest first. */
  inner?: LandingCommit[];
}

export type AdvanceResult =
  | { kind: 'landed' }
  | { kind: 'moved' }
  | { kind: 'in_the_way'; why: string }
  /** With a URL, as a pull request. `head` is the commit that it has, whose tree is the one that passed. */
  | { kind: 'proposed'; url?: string; head?: string };

/** Where a change goes once it has passed: onto the target, or before a person. */
export interface Destination {
  /** What `tip` last returned. */
  readonly lastSeen: string;
  /** The commit that a change must stand on. The public store has it. */
  tip(): Promise<Commit>;
  /** Takes in what people have pushed, where `advance` would not notice it: it may have changed the task. */
  catchUp?(): Promise<void>;
  advance(landing: LandingCommit): Promise<AdvanceResult>;
}
