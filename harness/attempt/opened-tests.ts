// A change that a person is to approve may edit existing tests and snapshots. The clean run then takes those files as
// the change has them, and for that reason the change never lands without an approval of its own.

import { literalGlob, matcher } from '../../workers/checks/globs.ts';
import { type ChangedFile, withName } from '../../workers/checks/guards/difference.ts';
import { testMatcher } from '../../workers/checks/test-files.ts';
import { idsOf, isPresent, textsOf } from '../../workers/git/blobs.ts';
import type { Git } from '../../workers/git/git.ts';
import { changesBetween, type Work } from '../../workers/git/trees.ts';
import { isSource } from '../../workers/lib/source-files.ts';
import type { Project } from '../project/project.ts';
import type { ReadyStatus } from '../queue/task-status.ts';
import { mayEditTests, type Task } from '../tasks/task.ts';
import { placedPaths } from '../tasks/task-schema.ts';

/** The existing tests that the agent has edited or deleted, and where it has moved any, the new ones too. */
export async function openedTestsOf(
  { stores, settings }: Project,
  { task, proposal }: Pick<ReadyStatus, 'task' | 'proposal'>,
  work: Work,
): Promise<string[]> {
  // The task may have been given a `land` since its change was proposed.
  if (!mayEditTests(task) && !proposal?.line.facts?.opened_tests) return [];
  const git = stores.private;
  const [isTest, isAllowed, placed] = [testMatcher(settings.test_files), matcher(task.may_change), placedPaths(task)];
  const tests = (await changesBetween(git, work.base, work.commit))
    .map(withName)
    .filter(({ name }) => isTest(name) && !isAllowed(name) && !placed.includes(name));
  const hasDeleted = tests.some(({ after }) => !isPresent(after));
  const opened: string[] = [];
  for (const file of tests)
    if (isPresent(file.before) ? !(await onlyGainsCases(git, file)) : hasDeleted) opened.push(file.name);
  return opened;
}

/** A wrong yes is safe: the file is then also run as the base has it. A snapshot that gains a line expects another result. */
async function onlyGainsCases(git: Git, file: ChangedFile): Promise<boolean> {
  const { name, before, after } = file;
  if (!isSource(name) || before.mode !== after.mode) return false;
  const { testEditOf } = await import('../../workers/checks/test-edits.ts');
  const texts = await textsOf(git, idsOf([file]));
  return !(await testEditOf(name, texts.get(before.id) ?? '', texts.get(after.id)));
}

/** For the clean run alone. The guards, and so the protected paths, have judged the work by the task as written. */
export function withOpened(task: Task, opened: string[]): Task {
  return { ...task, may_change: [...task.may_change, ...opened.map(literalGlob)] };
}
