// Commands that can be seen never to pass, without waiting for them.
import { posix } from 'node:path';
import { commandsIn, scriptsIn, watcherIn } from '../project/package-scripts.ts';
import type { Project } from '../project/project.ts';

/** What `init` writes for a project that it does not know. It fails, so that nothing merges untested. */
export const placeholderSuite = 'echo "Set suite in nightjar.yaml." && false';

export interface UnfitCommand {
  reason: 'no_suite' | 'watch_mode';
  detail: string;
}

export async function unfitSuite(project: Project): Promise<UnfitCommand | undefined> {
  const { suite } = project.settings;
  if (suite !== placeholderSuite) return watching(project, 'The suite', suite);
  const detail =
    "`suite` is still the placeholder that init wrote. Set it to the command that runs the project's tests.";
  return { reason: 'no_suite', detail };
}

/** `subject` begins the sentence. */
export async function watching(
  { git, targetRef }: Project,
  subject: string,
  command: string,
): Promise<UnfitCommand | undefined> {
  const folders = commandsIn(command, {}).flatMap((each) => /^cd ["']?([^"']+)["']?$/.exec(each)?.[1] ?? []);
  const read = ['cat-file', 'blob', `${targetRef}:${posix.join(...folders, 'package.json')}`];
  const manifest = /\b(?:p?npm|yarn|bun)\b/.test(command) ? await git.text(read, { allow: [128] }) : '';
  const watcher = watcherIn(command, scriptsIn(manifest));
  const detail = `${subject} would never end: \`${watcher}\` waits for files to change. Use a command that runs the tests once.`;
  return watcher ? { reason: 'watch_mode', detail } : undefined;
}
