import { groupBy } from '../../../workers/lib/collections.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import { succeeded } from '../../log/attempt-line.ts';
import { bestOfEachSet } from '../../queue/candidates.ts';
import { rebuildsIn } from '../rebuilds.ts';

/** `retry`: of the same revision as the try before. `rewrite`: of another, or after a reply. */
export type TryKind = 'first' | 'retry' | 'rewrite';

/** An attempt that passed or failed, with the earlier attempts that a fault or a conflict cut short. */
export interface Try {
  kind: TryKind;
  /** Oldest first, ending in the result. */
  lines: AttemptLine[];
  result: AttemptLine;
}

export function triesOf(lines: readonly AttemptLine[]): Try[] {
  const rebuilds = rebuildsIn(lines);
  const work = lines.filter((line) => !rebuilds.has(line));
  return [...groupBy(work, ({ task }) => task).values()].flatMap((own) => triesOfTask(bestOfEachSet(own)));
}

function triesOfTask(lines: AttemptLine[]): Try[] {
  const tries: Try[] = [];
  let from = 0;
  for (const [index, result] of lines.entries()) {
    if (!succeeded(result) && result.outcome !== 'failed') continue;
    const own = lines.slice(from, index + 1).filter(({ revision }) => revision === result.revision);
    from = index + 1;
    const before = tries.at(-1);
    const unchanged = before?.result.revision === result.revision && repliesOf(before.result) === repliesOf(result);
    // Work that only waited comes back for another clean run, not for another try.
    if (
      unchanged &&
      (before.result.reason === 'checkout_in_the_way' || (before.result.outcome === 'proposed' && result.rounds === 0))
    ) {
      Object.assign(before, {
        lines: [...before.lines, ...own],
        result: { ...result, tests_by: before.result.tests_by },
      });
    } else tries.push({ kind: !before ? 'first' : unchanged ? 'retry' : 'rewrite', lines: own, result });
  }
  return tries;
}

function repliesOf({ facts }: AttemptLine): number {
  return facts?.replies ?? 0;
}
