import { readablePath } from '../../git/paths.ts';
import type { Stores } from '../../git/stores.ts';
import { changesBetween, commitTree, overlay, type TreeEntry } from '../../git/trees.ts';
import type { Problem } from '../../protocol/problems.ts';
import type { Moves, RatchetSpec, Readings } from '../../protocol/ratchets.ts';

/** A change and its parent, both measured. */
interface Comparison {
  ratchets: RatchetSpec[];
  parent: { commit: string; readings: Readings };
  change: { commit: string; readings: Readings };
  /** The paths of the user's own files, given or hidden. */
  placed: string[];
  /** Measures another child of the parent. */
  measure(commit: string, ratchets: RatchetSpec[]): Promise<Readings>;
}

export interface Held {
  moves: Moves;
  problem?: Problem;
}

/** Holds a change to its parent's numbers. A ratchet that has none on the parent is not this change's to answer for. */
export async function holdRatchets(stores: Stores, comparison: Comparison): Promise<Held> {
  const { ratchets, parent, change } = comparison;
  const moves: Moves = {};
  for (const { name } of ratchets) {
    const [base, value] = [numberIn(parent.readings, name), numberIn(change.readings, name)];
    if (base !== undefined && value !== undefined) moves[name] = { base, change: value };
  }
  const held = ratchets.filter(({ name }) => numberIn(parent.readings, name) !== undefined);
  const broken = firstBroken(held, change.readings);
  if (broken) return { moves, problem: broken };

  const raised = held.filter((ratchet) => !holds(ratchet, parent.readings, change.readings));
  const { owed, readings } = await withoutExcuse(stores, comparison, raised);
  if (owed.length === 0) return { moves };
  const rises = owed.flatMap(({ name }) => (moves[name] ? { ratchet: name, ...moves[name] } : []));
  const findings = owed.flatMap(({ name }) => findingIn(readings, name) || findingIn(change.readings, name) || []);
  return { moves, problem: { kind: 'ratchet_rose', rises, excerpt: findings.join('\n\n') || undefined } };
}

/** The first of `ratchets` that gave no number. */
export function firstBroken(ratchets: RatchetSpec[], readings: Readings): Problem | undefined {
  for (const { name } of ratchets) {
    const reading = readings[name] ?? { broke: 'was not measured', excerpt: '' };
    if ('broke' in reading)
      return { kind: 'ratchet_broken', ratchet: name, error: reading.broke, excerpt: reading.excerpt || undefined };
  }
  return undefined;
}

/**
 * A rise is excused if it goes away without the user's files, or, since the change may need them, with those files
 * on both sides. `readings` are of the change without them.
 */
async function withoutExcuse(
  stores: Stores,
  { parent, change, placed, measure }: Comparison,
  raised: RatchetSpec[],
): Promise<{ owed: RatchetSpec[]; readings: Readings }> {
  const mayBeTheirs = raised.length > 0 && placed.length > 0;
  const changes = mayBeTheirs ? await changesBetween(stores.private, parent.commit, change.commit) : [];
  const theirs = changes.filter(({ path }) => placed.includes(readablePath(path)));
  if (theirs.length === 0) return { owed: raised, readings: change.readings };
  const measureWith = async (commit: string, entries: TreeEntry[], ratchets: RatchetSpec[]): Promise<Readings> => {
    const tree = await overlay(stores, commit, entries);
    return measure(await commitTree(stores.private, tree, parent.commit, 'For measuring ratchets'), ratchets);
  };

  const taken = theirs.map(({ path, before }) => ({ path, ...before }));
  const readings = await measureWith(change.commit, taken, raised);
  const left = raised.filter((ratchet) => !holds(ratchet, parent.readings, readings));
  const added = theirs.map(({ path, after }) => ({ path, ...after }));
  const start = left.length > 0 ? await measureWith(parent.commit, added, left) : {};
  return { owed: left.filter((ratchet) => !holds(ratchet, start, change.readings)), readings };
}

function holds({ name }: RatchetSpec, before: Readings, after: Readings): boolean {
  const [base, value] = [numberIn(before, name), numberIn(after, name)];
  return base !== undefined && value !== undefined && value <= base;
}

function numberIn(readings: Readings, name: string): number | undefined {
  const reading = readings[name];
  return reading && 'value' in reading ? reading.value : undefined;
}

function findingIn(readings: Readings, name: string): string | undefined {
  const reading = readings[name];
  return reading && 'finding' in reading ? reading.finding : undefined;
}
