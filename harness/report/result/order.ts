import type { TaskStatus } from '../../queue/task-status.ts';
import { bestFailure, bestFirst } from '../best-attempt.ts';
import type { TaskResult } from './result.ts';

/** What can land comes first, since it is what can do harm. */
const kinds: TaskResult['asks'][] = ['proposal', 'dispute', 'question', 'draft', 'set_aside', null];

/** Concerns and edits of tests first, then the riskiest, but each proposal after the one that it builds on. Equals keep their order. */
export function inReviewOrder(results: readonly TaskResult[]): TaskResult[] {
  const ranked = results.toSorted(
    (a, b) =>
      kinds.indexOf(a.asks) - kinds.indexOf(b.asks) ||
      Math.sign(b.concerns.length) - Math.sign(a.concerns.length) ||
      Math.sign(b.test_edits.length) - Math.sign(a.test_edits.length) ||
      (b.risk ?? 0) - (a.risk ?? 0),
  );
  const left = new Map(ranked.map((result) => [result.id, result]));
  return ranked.flatMap(({ id }) => {
    const stack: TaskResult[] = [];
    for (let next = left.get(id); next; next = left.get(next.builds_on ?? '')) {
      left.delete(next.id);
      stack.push(next);
    }
    return stack.reverse();
  });
}

/** For set-aside tasks: the closest to merging, and of equals the latest. */
export function closestFirst(a: TaskStatus, b: TaskStatus): number {
  return bestFirst(bestFailure(a.current), bestFailure(b.current)) || (b.since ?? 0) - (a.since ?? 0);
}
