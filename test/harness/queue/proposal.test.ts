import { expect, test } from 'vitest';
import { reconcile } from '../../../harness/queue/proposal.ts';

const proposal = { head: 'head', base: 'old', waitsFor: 'approval', isAdopted: false, line: { facts: { draft: 'd' } } };
const moved = { onto: { commit: 'new' } };

test.each([
  [{}, {}, 'nothing'],
  [{}, { head: 'head', onto: { commit: 'old' }, draft: 'd', pullRequest: 'open' }, 'nothing'],
  [{}, { isOnTarget: true, head: null }, 'merged'],
  [{ waitsFor: 'rework' }, { pullRequest: 'merged' }, 'merged'],
  [{}, { pullRequest: 'merged_elsewhere', head: null }, 'nothing'],
  [{}, { pullRequest: 'closed' }, 'closed'],
  [{}, { head: null, ...moved }, 'closed'],
  [{}, { head: 'theirs', ...moved }, 'adopt'],
  [{ waitsFor: 'rework' }, { head: 'theirs' }, 'adopt'],
  [{ waitsFor: 'rework' }, moved, 'rework'],
  [{}, moved, 'rebuild'],
  [{}, { onto: { commit: 'old' }, draft: 'other' }, 'rebuild'],
  [{ parent: 'a' }, { onto: { commit: 'new', parent: 'a' } }, 'rebuild'],
  [{ parent: 'a' }, moved, 'retarget'],
  [{}, { onto: { commit: 'new', parent: 'a' } }, 'retarget'],
  [{ waitsFor: 'checkout' }, moved, 'nothing'],
  [{ parent: 'a' }, { onto: { commit: 'old' } }, 'nothing'],
  [{ parent: 'a', url: 'pull/2' }, { onto: { commit: 'old' } }, 'retarget'],
  [{ isAdopted: true }, moved, 'nothing'],
  [{ isAdopted: true, parent: 'a' }, moved, 'nothing'],
  [{ isAdopted: true, parent: 'a', url: 'pull/2' }, moved, 'retarget'],
  [{ isRetracted: true }, { onto: { commit: 'old' } }, 'rebuild'],
  [{ isRetracted: true }, {}, 'nothing'],
  [{}, { isCheckedOut: true, ...moved }, 'nothing'],
])('a proposal with %j, seen as %j: %s', (own, observed, step) => {
  expect(reconcile({ ...proposal, ...own }, observed)).toBe(step);
});
