import type { AttemptLimits } from '../../workers/protocol/specs.ts';
import type { Draft, Reply } from '../log/journal-entry.ts';
import type { Settings } from '../settings/settings.ts';

/** A file of the user's checkout and where it goes. Both paths are relative to the repository's root. */
export interface FileMapping {
  from: string;
  to: string;
  /** For a drafted file: the commit that it was written on. */
  base?: string;
}

/** A path from the repository's root. For an issue it is the address, and the line is 0. */
export interface TaskLocation {
  file: string;
  line: number;
}

export function placeOf({ file, line }: TaskLocation): string {
  return line === 0 ? file : `${file}:${line}`;
}

export interface Task extends TaskLocation {
  id: string;
  revision: string;
  title?: string;
  spec: string;
  kind: 'change' | 'chore' | 'tests';
  /** Its file has the key `kind`. */
  isKindWritten?: boolean;
  test?: string;
  covers: string[];
  repeat?: number;
  land?: Settings['land'];
  closes?: number;
  /** Present if the test writer has planned it. Then `kind`, `test` and some of the files are the writer's. */
  draft?: Draft & { approved: boolean };
  /** What a person has replied to it, oldest first. */
  replies?: readonly Reply[];
  needs: string[];
  priority: number;
  given: FileMapping[];
  hidden?: { files: FileMapping[]; test?: string };
  /** A digest of the user's copy of each given and hidden file, by where it goes. */
  copies?: Record<string, string>;
  may_change: string[];
  hold: boolean;
  test_may_pass: boolean;
  fixes_suite: boolean;
  agent?: string;
  candidates: number;
  steps: { spec: string; test?: string }[];
  /** The agent that planned the steps, if the user did not. */
  stepsBy?: string;
  limits: Partial<AttemptLimits & { failures: number; faults: number }>;
}

export function needsTests({ kind, test }: Task): boolean {
  return kind === 'change' && test === undefined;
}

/** It has no tests, or drafted ones that predate a reply or no longer fit the target. */
export function needsWriter(task: Task): boolean {
  const { draft, replies = [] } = task;
  return draft ? draft.outdated === true || (draft.replies ?? 0) < replies.length : needsTests(task);
}

/** The agent that does the work may dispute those. */
export function hasAgentsTests({ draft, steps, stepsBy }: Task): boolean {
  return draft?.test !== undefined || (stepsBy !== undefined && steps.some(({ test }) => test));
}

/** Whether its change waits for a person as a rule, and so may edit existing tests. */
export function mayEditTests({ draft, kind, land }: Task): boolean {
  return draft !== undefined || (kind !== 'change' && !land);
}

export function testMustFail({ kind, test_may_pass }: Task): boolean {
  return kind !== 'tests' && !test_may_pass;
}

/** A task that cannot run as written. A file that cannot be read at all stands for one task, named after it. */
export interface InvalidTask extends TaskLocation {
  id: string;
  /** `file:line: what is wrong. What to do.`, one line for each mistake. */
  problem: string;
}

export interface TaskList {
  /** In the order of their files' paths, then as written. No id occurs twice across the two lists. */
  tasks: Task[];
  invalid: InvalidTask[];
}
