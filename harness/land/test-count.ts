import { matcher } from '../../workers/checks/globs.ts';
import { lostTests, mayHaveLost } from '../../workers/checks/reports/lost-tests.ts';
import { fileRole } from '../../workers/checks/test-files.ts';
import { isPresent } from '../../workers/git/blobs.ts';
import { readablePath } from '../../workers/git/paths.ts';
import {
  changesBetween,
  commitTree,
  type FileChange,
  modes,
  overlay,
  type TreeEntry,
} from '../../workers/git/trees.ts';
import type { Commit, VerifyResult } from '../../workers/protocol/jobs.ts';
import type { LostTests } from '../../workers/protocol/problems.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Project } from '../project/project.ts';
import { placedPaths } from '../tasks/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { CheckRunner } from './check-runner.ts';
import type { LandingCommit } from './destination.ts';

/** A run of the suite on the change: with the base's tests if it touches them, or else as it is. */
export interface OldTests {
  commit: string;
  tests?: TestReport;
}

/** The tests that ran on `parent` and run no longer, if any. */
export async function testsLostSince(
  { project, baseline, checkRunner }: { project: Project; baseline: Baseline; checkRunner: CheckRunner },
  parent: Commit,
  landing: LandingCommit,
  old: OldTests,
): Promise<LostTests | undefined> {
  const { stores } = project;
  const before = await baseline.testsOn(parent, checkRunner);
  if (!mayHaveLost(before, old.tests)) return undefined;

  async function suiteWith(kind: string, commit: string, entries: TreeEntry[]): Promise<VerifyResult | undefined> {
    if (entries.length === 0) return undefined;
    const tree = await overlay(stores, commit, entries);
    const counted = await commitTree(stores.private, tree, parent.commit, 'For counting tests');
    return checkRunner.verify(kind, { commit: counted, base: parent.commit });
  }

  // Like with like: both sides get the task's own changes to tests, and neither gets a new test file.
  const mayChange = matcher(checkRunner.task.may_change);
  const placed = placedPaths(checkRunner.task);
  const replaced = (await changesBetween(stores.private, landing.parent, landing.commit))
    .filter(({ path }) => mayChange(readablePath(path)) || placed.includes(readablePath(path)))
    .filter((change) => !isNewTest(change))
    .map(({ path, after }) => ({ path, ...after }));
  const removed = (await changesBetween(stores.private, parent.tree, old.commit))
    .filter(isNewTest)
    .map(({ path, before }) => ({ path, ...before }));
  let owed = await suiteWith('owed-tests', parent.commit, replaced);

  // The task's files may not load without the change, and may keep every other test from running. Then both sides go
  // without its test files, and the parent keeps its own helpers.
  const isPlaced = ({ path }: TreeEntry): boolean => placed.includes(readablePath(path));
  if (owed && !isWhole(owed.reports.suite) && replaced.some(isPlaced)) {
    const cases = replaced
      .filter(
        (entry) =>
          isPlaced(entry) &&
          (fileRole.testCase(readablePath(entry.path)) || checkRunner.task.test?.includes(readablePath(entry.path))),
      )
      .map(({ path, id }) => ({ path, mode: modes.absent, id: '0'.repeat(id.length) }));
    const others = await suiteWith('owed-tests', parent.commit, [
      ...replaced.filter((entry) => !isPlaced(entry)),
      ...cases,
    ]);
    if (!others?.failure) {
      owed = others;
      removed.push(...cases);
    }
  }
  const left = await suiteWith('old-tests', old.commit, removed);
  // The remaining tests may need one of those files, and then say nothing without it.
  const after = left && !left.failure ? left.reports.suite : old.tests;
  return lostTests(owed ? owed.reports.suite : before, after);
}

function isWhole(report: TestReport | undefined): boolean {
  return report?.finished === true && report.errors === 0;
}

function isNewTest({ path, before }: FileChange): boolean {
  const name = readablePath(path);
  return (
    !isPresent(before) &&
    (fileRole.testCase(name) || fileRole.support(name)) &&
    !fileRole.declared(name) &&
    !fileRole.product(name)
  );
}
