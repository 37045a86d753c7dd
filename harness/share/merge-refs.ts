// The tasks' branches and kept refs of two clones become one set. This file has the rules, with no git.
import { keptRef } from '../queue/names.ts';
import type { Standing } from './selection.ts';

/** Commits, by the full name of the ref. */
export type Refs = Record<string, string>;

/** No other ref is shared, or set from the remote. Its groups are the task of a branch, and of a kept ref. */
const sharedRef = /^refs\/(?:heads\/nightjar\/([^/@]+)(?:@\d+)?|nightjar\/kept\/([^/]+)\/[0-9a-f]+)$/;

interface Sides {
  /** Where this clone and the remote last agreed. */
  agreed: Refs;
  local: Refs;
  remote: Refs;
  tasks: ReadonlyMap<string, Standing>;
  /** Whether a run of this clone holds the queue. */
  holdsQueue: boolean;
  isPersons(commit: string): boolean;
}

/** `shared` is what both sides are to have. `dropped` are this clone's copies of the branches of tasks that have ended. */
export function mergeRefs(sides: Sides): { shared: Refs; dropped: string[] } {
  const { agreed, local, remote, tasks } = sides;
  const shared: Refs = {};
  const dropped: string[] = [];
  for (const ref of new Set([...Object.keys(local), ...Object.keys(remote)])) {
    const [, ofBranch, ofKept] = sharedRef.exec(ref) ?? [];
    const task = ofBranch ?? ofKept ?? '';
    const standing = tasks.get(task);
    const [ours, theirs] = [local[ref], remote[ref]];
    const keep = (...commits: (string | undefined)[]): void => {
      for (const commit of commits) if (commit) shared[keptRef(task, commit)] = commit;
    };
    if (ofBranch && standing !== 'open') {
      if (standing === 'closed') keep(ours, theirs);
      if (ours && ours === agreed[ref]) dropped.push(ref);
    } else if (!standing) continue;
    // A ref that is missing on one side comes back. To end a task, there is `close`.
    else if (!ours || !theirs) shared[ref] = ours ?? theirs ?? '';
    else if (ours === theirs || theirs === agreed[ref]) shared[ref] = ours;
    else if (ours === agreed[ref]) shared[ref] = theirs;
    else {
      const isOneAPersons = sides.isPersons(ours) !== sides.isPersons(theirs);
      shared[ref] = (isOneAPersons ? sides.isPersons(ours) : sides.holdsQueue) ? ours : theirs;
      keep(shared[ref] === ours ? theirs : ours);
    }
  }
  return { shared, dropped };
}
