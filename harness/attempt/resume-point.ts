import type { Work } from '../../workers/git/trees.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { reachedCleanRun } from '../log/attempt-line.ts';

interface EarlierWork extends Work {
  /**
   * `unfinished`: known to need an agent. `cut_off`: nobody knows. `finished`: the agent was done, and the checks
   * were not. `passed`: it has passed its first run, and only has to land.
   */
  state: 'unfinished' | 'cut_off' | 'finished' | 'passed';
  /** The attempt that left it. */
  source?: AttemptLine;
}

/** What the next attempt takes over from the earlier ones of its revision. */
export interface Inheritance {
  work?: EarlierWork;
  /** The attempt whose ending the agent should hear about. */
  setback?: AttemptLine;
}

/** Work that was cut off or overtaken goes on. After a failure, the best work so far does, if it made any progress. */
export function inheritance(current: readonly AttemptLine[]): Inheritance {
  const setback = current.findLast(({ outcome, reason }) => outcome === 'failed' || reason === 'conflict');
  const latest = current.findLast(({ outcome, commit }) => outcome === 'failed' || commit !== null);
  const source = latest?.outcome === 'failed' ? best(current, latest) : latest;
  if (!source?.commit) return { setback };
  return {
    work: { base: source.base, commit: source.commit, state: stateOf(source, setback), source },
    setback: source.outcome === 'failed' ? source : setback,
  };
}

/** Of equals, the later one. A score from an earlier step says nothing of this one. */
function best(current: readonly AttemptLine[], { steps }: AttemptLine): AttemptLine | undefined {
  return current
    .filter((line) => line.outcome === 'failed' && (line.score ?? 0) > 0 && line.steps?.done === steps?.done)
    .sort((a, b) => (a.score ?? 0) - (b.score ?? 0))
    .at(-1);
}

function stateOf(source: AttemptLine, setback: AttemptLine | undefined): EarlierWork['state'] {
  const { attempt, reached, steps } = source;
  if (steps && steps.done < steps.total) return 'unfinished';
  if (!setback || setback.attempt < attempt) {
    if (reachedCleanRun(source)) return 'passed';
    if (reached === 'first_run' || reached === 'review') return 'finished';
  }
  return setback?.outcome === 'failed' ? 'unfinished' : 'cut_off';
}
