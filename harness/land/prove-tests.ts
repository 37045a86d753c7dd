import { matcher } from '../../workers/checks/globs.ts';
import { lostTests, mayHaveLost } from '../../workers/checks/reports/lost-tests.ts';
import { is } from '../../workers/checks/test-files.ts';
import { isPresent } from '../../workers/git/blobs.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { type Change, changesBetween, commitTree, type Entry, overlay } from '../../workers/git/trees.ts';
import type { Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Project } from '../queue/project.ts';
import { placedPaths } from '../queue/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { Candidate } from './destination.ts';
import type { Verifier } from './verifier.ts';

/** A run of the suite on the change: with the base's tests if it touches them, or else as it is. */
export interface OldTests {
  commit: string;
  tests?: TestReport;
}

/** Do the tests that ran on `parent` still run? If not, a sentence says which are gone. */
export async function testsLostSince(
  { project, baseline, verifier }: { project: Project; baseline: Baseline; verifier: Verifier },
  parent: Commit,
  candidate: Candidate,
  old: OldTests,
): Promise<string | undefined> {
  const { stores } = project;
  const before = await baseline.testsOn(parent, verifier);
  if (!mayHaveLost(before, old.tests)) return undefined;

  async function suiteWith(kind: string, commit: string, entries: Entry[]): Promise<VerifyResult | undefined> {
    if (entries.length === 0) return undefined;
    const tree = await overlay(stores, commit, entries);
    const counted = await commitTree(stores.private, tree, parent.commit, 'For counting tests');
    return verifier.verify(kind, { commit: counted, base: parent.commit });
  }

  // Like with like: both sides get the task's own changes to tests, and neither gets a new test file.
  const mayChange = matcher(verifier.task.may_change);
  const placed = placedPaths(verifier.task);
  const replaced = (await changesBetween(stores.private, candidate.parent, candidate.tree))
    .filter(({ path }) => mayChange(readablePath(path)) || placed.includes(readablePath(path)))
    .filter((change) => !isNewTest(change))
    .map(({ path, after }) => ({ path, ...after }));
  const removed = (await changesBetween(stores.private, parent.tree, old.commit))
    .filter(isNewTest)
    .map(({ path, before }) => ({ path, ...before }));
  const owed = await suiteWith('owed-tests', parent.commit, replaced);
  const left = await suiteWith('old-tests', old.commit, removed);
  // The remaining tests may need one of those files, and then say nothing without it.
  const after = left && !left.failure ? left.reports.suite : old.tests;
  return lostTests(owed ? owed.reports.suite : before, after);
}

function isNewTest({ path, before }: Change): boolean {
  const name = readablePath(path);
  return !isPresent(before) && (is.testCase(name) || is.support(name)) && !is.declared(name) && !is.product(name);
}
