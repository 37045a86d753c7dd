// The visible tests, for the prompt: an agent would otherwise spend its first requests on finding and reading them.

import { testMatcher } from '../../workers/checks/test-files.ts';
import { fenced } from '../../workers/lib/markdown.ts';
import { clipWithCount } from '../../workers/lib/text.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';

/** In characters. Every request carries it. */
const longest = 8000;

/** `start` is `tip` with the given files, and so has nothing hidden. A diff leaves out what an existing file had already. */
export async function givenTestsText(
  { stores, settings }: Project,
  task: Task,
  { tip, start }: { tip: Commit; start: Commit },
): Promise<string | undefined> {
  const paths = task.given.map(({ to }) => to).filter(testMatcher(settings.test_files));
  if (paths.length === 0) return undefined;
  const only = paths.map((path) => `:(literal)${path}`);
  const patch = await stores.private.text(['diff-tree', '-p', tip.tree, start.tree, '--', ...only]);
  const shown = patch.replace(/^(?:diff --git|index|new file mode) .*\n/gm, '');
  return shown ? `# The tests that came with the task\n\n${fenced(clipWithCount(shown, longest))}` : undefined;
}
