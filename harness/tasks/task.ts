import type { AttemptLimits } from '../../workers/protocol/specs.ts';

/** A file of the user's checkout and where it goes. Both paths are relative to the repository's root. */
export interface FileMapping {
  from: string;
  to: string;
}

/** Paths are relative to the repository's root. */
export interface TaskLocation {
  file: string;
  line: number;
}

export interface Task extends TaskLocation {
  id: string;
  revision: string;
  title?: string;
  spec: string;
  test: string;
  needs: string[];
  priority: number;
  given: FileMapping[];
  hidden?: { files: FileMapping[]; test?: string };
  may_change: string[];
  hold: boolean;
  test_may_pass: boolean;
  fixes_suite: boolean;
  agent?: string;
  candidates: number;
  steps: { spec: string; test: string }[];
  limits: Partial<AttemptLimits & { failures: number; faults: number }>;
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
