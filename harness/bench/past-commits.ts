// The repository's own commits that can be replayed as tasks.

import { literalGlob, matcher } from '../../workers/checks/globs.ts';
import type { ChangedFile } from '../../workers/checks/guards/difference.ts';
import { withName } from '../../workers/checks/guards/difference.ts';
import { isAlwaysProtected } from '../../workers/checks/guards/protected.ts';
import { fileRole, testMatcher } from '../../workers/checks/test-files.ts';
import { isFile } from '../../workers/git/blobs.ts';
import { changesBetween, modes } from '../../workers/git/trees.ts';
import { isSource } from '../../workers/lib/source-files.ts';
import type { Project } from '../project/project.ts';
import type { Settings } from '../settings/settings.ts';

/** How far back to look, and how many to try, for each commit that is wanted. */
const lookedAtForEach = 60;
const triedForEach = 4;

export interface PastCommit {
  commit: string;
  parent: string;
  message: string;
  /** The tests that it added or edited. */
  tests: ChangedFile[];
  /** All its other changes. */
  others: ChangedFile[];
}

/**
 * The commits of the target that changed both tests and source code, newest first. A merge counts as one.
 * There are more than `count`, since many turn out to pass without their change.
 */
export async function* pastCommits({ git, targetRef, settings }: Project, count: number): AsyncGenerator<PastCommit> {
  const isTest = testMatcher(settings.test_files);
  const log = [
    'log',
    '--first-parent',
    '--no-show-signature',
    '-z',
    `--max-count=${count * lookedAtForEach}`,
    '--format=%H %P%n%B',
  ];
  let left = count * triedForEach;
  for (const record of (await git.text([...log, targetRef, '--'])).split('\0')) {
    const [ids = '', ...lines] = record.split('\n');
    const [commit, parent] = ids.split(' ');
    if (!commit || !parent || left === 0) return;
    const changes = (await changesBetween(git, parent, commit)).map(withName);
    const tests = changes.filter(({ name, after }) => isTest(name) && isFile(after));
    const others = changes.filter((change) => !tests.includes(change));
    const message = lines
      .join('\n')
      .replace(/^(Nightjar-\w+|Signed-off-by|Co-authored-by): .*/gim, '')
      .trim();
    const changesCode = others.some(({ name }) => isSource(name) && !isTest(name));
    const movesSubmodule = others.some(({ after }) => after.mode === modes.submodule);
    if (!message || tests.length === 0 || !changesCode || movesSubmodule) continue;
    left -= 1;
    yield { commit, parent, message, tests, others };
  }
}

/** The next `count` of them, oldest first. */
export async function takeCommits(commits: AsyncGenerator<PastCommit>, count: number): Promise<PastCommit[]> {
  const taken: PastCommit[] = [];
  while (taken.length < count) {
    const { done, value } = await commits.next();
    if (done) break;
    taken.unshift(value);
  }
  return taken;
}

/** What a task for this commit must allow, as its author would have: settings of tests, deleted tests, protected files. */
export function mayChangeFor({ others }: PastCommit, { protect, test_files }: Settings): string[] {
  const isGuarded = [testMatcher(test_files), matcher([...protect, ...test_files]), isAlwaysProtected, fileRole.runner];
  return others.filter(({ name }) => isGuarded.some((matches) => matches(name))).map(({ name }) => literalGlob(name));
}
