// No ref changes here or there: a run in progress may be about to move the same one.
import { Refusal } from '../../../workers/lib/errors.ts';
import { fetchFlags, pushFlags, withoutLogins } from '../../land/remote-branch.ts';
import type { Project } from '../../project/project.ts';

/** Fetches the target, and returns its commit. */
export async function remoteTip(project: Project, remote: string, signal: AbortSignal): Promise<string> {
  const ref = `refs/heads/${project.branch}`;
  const failure = `${project.branch} could not be fetched from ${remote}. Check \`remote\` and \`branch\` in nightjar.yaml, and that git needs no prompt.`;
  const [commit = ''] = (await contact(project, ['ls-remote', '--', remote, ref], failure, signal)).split('\t');
  await contact(project, ['fetch', ...fetchFlags, '--refmap=', '--', remote, ref], failure, signal);
  return commit;
}

export async function rehearsePush(
  project: Project,
  remote: string,
  commit: string,
  signal: AbortSignal,
): Promise<void> {
  const flags = ['--dry-run', ...pushFlags];
  const failure = `${remote} does not take a push. Give git credentials that may write there and need no prompt.`;
  await contact(project, ['push', ...flags, '--', remote, `${commit}:refs/heads/nightjar-doctor`], failure, signal);
}

async function contact({ git }: Project, args: string[], failure: string, signal: AbortSignal): Promise<string> {
  const { code, stdout, stderr } = await git.run(args, { allow: [1, 128], signal });
  if (code === 0) return stdout.toString();
  throw new Refusal(`${failure}\ngit said: ${withoutLogins(stderr.trim())}`);
}
