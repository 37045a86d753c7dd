// The repository's own commits that can be replayed as tasks.

import { literalGlob, matcher } from '../../workers/checks/globs.ts';
import type { ChangedFile } from '../../workers/checks/guards/difference.ts';
import { withName } from '../../workers/checks/guards/difference.ts';
import { isAlwaysProtected } from '../../workers/checks/guards/protected.ts';
import { fileRole, testMatcher } from '../../workers/checks/test-files.ts';
import { isFile } from '../../workers/git/blobs.ts';
import { changesBetween } from '../../workers/git/trees.ts';
import { isSource } from '../../workers/lib/source-files.ts';
import type { Project } from '../project/project.ts';
import type { Settings } from '../settings/settings.ts';

/** How far back to look for each commit that is wanted. */
const lookedAtForEach = 30;

export interface PastCommit {
  commit: string;
  parent: string;
  message: string;
  /** The tests that it added or edited. */
  tests: ChangedFile[];
  /** All its other changes. */
  others: ChangedFile[];
}

/** The last `count` commits of the target that changed both tests and source code, oldest first. A merge counts as one. */
export async function pastCommits({ git, targetRef, settings }: Project, count: number): Promise<PastCommit[]> {
  const isTest = testMatcher(settings.test_files);
  const log = [
    'log',
    '--first-parent',
    '--no-show-signature',
    '-z',
    `--max-count=${count * lookedAtForEach}`,
    '--format=%H %P%n%B',
  ];
  const found: PastCommit[] = [];
  for (const record of (await git.text([...log, targetRef, '--'])).split('\0')) {
    const [ids = '', ...lines] = record.split('\n');
    const [commit, parent] = ids.split(' ');
    if (!commit || !parent || found.length === count) break;
    const changes = (await changesBetween(git, parent, commit)).map(withName);
    const tests = changes.filter(({ name, after }) => isTest(name) && isFile(after));
    const others = changes.filter((change) => !tests.includes(change));
    const message = lines
      .join('\n')
      .replace(/^(Nightjar-\w+|Signed-off-by|Co-authored-by): .*/gim, '')
      .trim();
    const changesCode = others.some(({ name }) => isSource(name) && !isTest(name));
    if (message && tests.length > 0 && changesCode) found.push({ commit, parent, message, tests, others });
  }
  return found.reverse();
}

/** What a task for this commit must allow, as its author would have: settings of tests, deleted tests, protected files. */
export function mayChangeFor({ others }: PastCommit, { protect, test_files }: Settings): string[] {
  const isGuarded = [testMatcher(test_files), matcher([...protect, ...test_files]), isAlwaysProtected, fileRole.runner];
  return others.filter(({ name }) => isGuarded.some((matches) => matches(name))).map(({ name }) => literalGlob(name));
}
