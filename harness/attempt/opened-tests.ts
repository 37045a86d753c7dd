// A change that a person is to approve may edit existing tests and snapshots. The clean run then takes those files as
// the change has them, and for that reason the change never lands without an approval of its own.

import { literalGlob, matcher } from '../../workers/checks/globs.ts';
import { withName } from '../../workers/checks/guards/difference.ts';
import { fileRole, testMatcher } from '../../workers/checks/test-files.ts';
import { isPresent } from '../../workers/git/blobs.ts';
import { changesBetween, type Work } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';
import { placedPaths } from '../tasks/task-schema.ts';

/** The first line of a case, a group of cases or an import, in the usual languages. */
const newCase =
  /^\+\s*(?:(?:test|it|describe|context|t\.Run)\b\S*?[( ]|(?:async )?def test|class \w*Test|func [A-Z]|#\[|@\w*Test|(?:import|from|use) |.*\brequire\()/m;

/** The existing tests that the agent has edited or deleted, and where it has moved any, the new ones too. */
export async function openedTests({ stores, settings }: Project, task: Task, work: Work): Promise<string[]> {
  const git = stores.private;
  const [isTest, isAllowed, placed] = [testMatcher(settings.test_files), matcher(task.may_change), placedPaths(task)];
  const tests = (await changesBetween(git, work.base, work.commit))
    .map(withName)
    .filter(({ name }) => isTest(name) && !isAllowed(name) && !placed.includes(name));
  const hasDeleted = tests.some(({ after }) => !isPresent(after));
  const opened: string[] = [];
  for (const { name, before, after } of tests) {
    const mayOnlyAdd = isPresent(before) && before.mode === after.mode && fileRole.testCase(name);
    if (mayOnlyAdd && onlyAddsCases(await git.text(['diff', '--no-ext-diff', '-U0', before.id, after.id]))) continue;
    if (isPresent(before) || hasDeleted) opened.push(name);
  }
  return opened;
}

/** A wrong yes is safe: the file is then also run as the base has it. */
export function onlyAddsCases(patch: string): boolean {
  const hunks = patch.split(/^@@.*$/m).slice(1);
  return hunks.length > 0 && hunks.every((hunk) => !/^-/m.test(hunk) && newCase.test(hunk));
}

/** For the clean run alone. The guards, and so the protected paths, have judged the work by the task as written. */
export function withOpened(task: Task, opened: string[]): Task {
  return { ...task, may_change: [...task.may_change, ...opened.map(literalGlob)] };
}
