/** A slow server must not hold up a run, or the end of one. What misses the deadline goes later. */
export const sendDeadline = 20_000;

/** `problem` is a sentence that holds no secret. */
export type Sending =
  /** With a problem, it reached only some of its recipients. */
  | { result: 'sent'; problem?: string }
  /** `refused`: this notice was, and the next may pass. `down`: none would pass just now. */
  | { result: 'refused' | 'down'; problem: string };
