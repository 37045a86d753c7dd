// Only `setup` is online. If a change has code that runs there, that code could send the hidden tests out.
import { restorerOf } from '../../workers/checks/base-tests/manifests.ts';
import { fileRole, testMatcher } from '../../workers/checks/test-files.ts';
import { readablePath } from '../../workers/git/paths.ts';
import type { FileChange } from '../../workers/git/trees.ts';

/** `restored` holds what the run with the base's tests puts back, and so the scripts that `setup` calls. */
export function mayRunInSetup(changes: FileChange[], restored: string[], testFiles: string[]): boolean {
  const isTest = testMatcher(testFiles);
  return changes
    .map(({ path }) => readablePath(path))
    .some((name) => restorerOf(name) || fileRole.runner(name) || (restored.includes(name) && !isTest(name)));
}
