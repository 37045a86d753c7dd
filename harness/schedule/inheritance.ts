import type { Work } from '../../workers/git/trees.ts';
import type { AttemptLine } from '../log/attempt-line.ts';

/** What the next attempt takes over from the earlier ones of its revision. */
export interface Inheritance {
  /** Work that was cut off or overtaken, not found wanting. */
  work?: Work;
  /** The attempt that left it. */
  source?: AttemptLine;
  /** Whether the agent had finished that work, and it was cut off while it was being judged. */
  finished?: boolean;
  /** The attempt that did that work, if it has passed its first run and so needs no agent. */
  passed?: AttemptLine;
  /** The attempt whose ending the agent should hear about. */
  setback?: AttemptLine;
}

export function inheritance(current: readonly AttemptLine[]): Inheritance {
  const setback = current.findLast(({ outcome, reason }) => outcome === 'failed' || reason === 'conflict');
  const source = current.findLast(({ outcome, commit }) => outcome === 'failed' || commit !== null);
  if (!source?.commit || source.outcome === 'failed') return { setback };
  const overtaken = setback && setback.attempt >= source.attempt;
  const passed = !overtaken && (source.reached === 'clean_run' || source.reached === 'land');
  return {
    work: { base: source.base, commit: source.commit },
    finished: !overtaken && (source.reached === 'first_run' || source.reached === 'review'),
    passed: passed ? source : undefined,
    source,
    setback,
  };
}
