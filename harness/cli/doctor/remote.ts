// No ref changes here or there: a run in progress may be about to move the same one.
import { Refusal } from '../../../workers/lib/errors.ts';
import { fetchFlags, push, withoutLogins } from '../../land/remote-branch.ts';
import type { Project } from '../../project/project.ts';

/** Fetches the target, and returns its commit. */
export async function remoteTip(project: Project, remote: string, signal: AbortSignal): Promise<string> {
  const ref = `refs/heads/${project.branch}`;
  const advice = `${project.branch} could not be fetched from ${remote}. Check \`remote\` and \`branch\` in nightjar.yaml, and that git needs no prompt.`;
  const listed = await project.git.tryCall((client) => client.listRemote(['--', remote, ref]), signal);
  refuseOnFailure(advice, listed.failure);
  const fetched = await project.git.tryCall(
    (client) => client.fetch([...fetchFlags, '--refmap=', '--', remote, ref]),
    signal,
  );
  refuseOnFailure(advice, fetched.failure);
  return listed.value.split('\t')[0] ?? '';
}

export async function dryRunPush(project: Project, remote: string, commit: string, signal: AbortSignal): Promise<void> {
  const advice = `${remote} does not take a push. Give git credentials that may write there and need no prompt.`;
  const args = ['--dry-run', '--', remote, `${commit}:refs/heads/nightjar-doctor`];
  refuseOnFailure(advice, await push(project.git, args, signal));
}

function refuseOnFailure(advice: string, failure: string | undefined): void {
  if (failure !== undefined) throw new Refusal(`${advice}\ngit said: ${withoutLogins(failure.trim())}`);
}
