// A tree that fails lint cannot land. But the fault may be in a file that came with the task, which no agent can mend.

import { posix } from 'node:path';
import { readablePath } from '../../git/paths.ts';
import type { Stores } from '../../git/stores.ts';
import { changesBetween, commitTree, overlay } from '../../git/trees.ts';
import { Halt } from '../../protocol/faults.ts';
import type { Failure } from '../../protocol/outcomes.ts';
import type { CheckFailure } from '../../protocol/problems.ts';

interface Linted {
  parent: string;
  commit: string;
  /** The paths of the task's own files, given or hidden. */
  placed: string[];
  /** Lints another child of the parent. Undefined if setup fails there. */
  lint(commit: string): Promise<CheckFailure[] | undefined>;
}

/** Those that are not of the commands in `excused`. */
export function apartFrom(failures: CheckFailure[], excused: readonly string[]): CheckFailure[] {
  return failures.filter(({ command = '' }) => !excused.includes(command));
}

/** One that shows them all, so that one repair round can mend them all. */
export function asOne([first, ...more]: CheckFailure[]): CheckFailure | undefined {
  const others = more.map(({ command, excerpt }) => `This fails too: ${command}\n${excerpt}`);
  return first && { ...first, excerpt: [first.excerpt, ...others].join('\n\n').trim() };
}

/** The change's failure, if there are any. Halts with `given_lint` if one of them is not the change's doing. */
export async function lintFailure(
  stores: Stores,
  failures: CheckFailure[],
  linted: Linted,
): Promise<Failure | undefined> {
  const problem = asOne(failures);
  if (!problem) return undefined;
  const { parent, commit, placed } = linted;
  const changes = await changesBetween(stores.private, parent, commit);
  const theirs = changes.filter(({ path }) => placed.includes(readablePath(path)));
  const own = changes.filter((change) => !theirs.includes(change));
  const namedIn = ({ excerpt }: CheckFailure, files: typeof changes): string[] =>
    files.map(({ path }) => readablePath(path)).filter((path) => excerpt.includes(posix.basename(path)));

  // A type error in a test is as likely to show that the code is not what the test asks for.
  const suspects = theirs.length > 0 ? failures.filter(({ mayNeedCode }) => !mayNeedCode) : [];
  let check = suspects.find((each) => namedIn(each, theirs).length > 0 && namedIn(each, own).length === 0);
  if (!check && suspects.length > 0) {
    const taken = theirs.map(({ path, before }) => ({ path, ...before }));
    const tree = await overlay(stores, commit, taken);
    const left = await linted.lint(await commitTree(stores.private, tree, parent, "Without the task's files"));
    check = left && suspects.find(({ command }) => !left.some((other) => other.command === command));
  }
  if (!check) return { reason: 'lint_failed', problem };
  const named = namedIn(check, theirs);
  const paths = named.length > 0 ? named : theirs.map(({ path }) => readablePath(path));
  throw new Halt({ reason: 'given_lint', paths, check });
}
