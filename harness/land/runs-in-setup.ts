// Only `setup` is online. If a change has code that runs there, that code could send the hidden tests out.
import { withBaseTests } from '../../workers/checks/base-tests/base-tests.ts';
import { restorerOf } from '../../workers/checks/base-tests/manifests.ts';
import { fileRole, testMatcher } from '../../workers/checks/test-files.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, type FileChange, type Work } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';

/** `restored` holds what the run with the base's tests puts back, and so the scripts that `setup` calls. */
export function mayRunInSetup(changes: FileChange[], restored: string[], testFiles: string[]): boolean {
  const isTest = testMatcher(testFiles);
  return changes
    .map(({ path }) => readablePath(path))
    .some((name) => restorerOf(name) || fileRole.runner(name) || (restored.includes(name) && !isTest(name)));
}

/** The same, for work that is not in its own clean run. */
export async function workRunsInSetup({ stores, settings }: Project, { base, commit }: Work): Promise<boolean> {
  const { setup, suite, test_files: extra } = settings;
  if (!setup) return false;
  const changes = await changesBetween(stores.private, base, commit);
  const tree = await stores.private.text(['rev-parse', `${commit}^{tree}`]);
  const commands = { setup, suite, test: suite };
  const found = await withBaseTests(stores, { tree, changes, extra, exempt: [], keep: [], commands });
  return mayRunInSetup(changes, found?.restored ?? [], extra);
}
