import { ending, Fault, Halt } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../project/project.ts';
import type { AdvanceResult } from './destination.ts';

const failureCodes = [1, 128];

/** Only the one ref travels, and nothing else is set off, whatever the user's settings say. */
export const fetchFlags = ['--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-maintenance'];
export const pushFlags = ['--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];

export async function fetchRemote(
  { git, branch, targetRef }: Project,
  remote: string,
  signal?: AbortSignal,
): Promise<void> {
  const fetch = ['fetch', '--quiet', ...fetchFlags, '--', remote, `+refs/heads/${branch}:${targetRef}`];
  const { code, stderr } = await git.run(fetch, { allow: failureCodes, signal });
  if (code !== 0) throw remoteFault(`${branch} could not be fetched from ${remote}.`, stderr);
}

export async function advanceRemote(
  project: Project,
  remote: string,
  { from, to }: { from: string; to: string },
  signal: AbortSignal,
): Promise<AdvanceResult> {
  const { git, branch, targetRef } = project;
  // `to` is a child of `from`, so the lease can only narrow a plain push: it also refuses a branch that was wound back.
  const lease = `--force-with-lease=${branch}:${from}`;
  const push = ['push', '--quiet', ...pushFlags, lease, '--', remote, `${to}:refs/heads/${branch}`];
  const { code, stderr } = await git.run(push, { allow: failureCodes, signal });
  if (code === 0) return { kind: 'landed' };

  // A push can fail after the server has taken it.
  await fetchRemote(project, remote, signal);
  if (await git.succeeds(['merge-base', '--is-ancestor', to, targetRef])) return { kind: 'landed' };
  if ((await git.resolve(targetRef)) !== from) return { kind: 'moved' };
  throw remoteFault(`${remote} refused the push to ${branch}.`, stderr);
}

function remoteFault(detail: string, stderr: string): Fault {
  return new Fault('remote', detail, { excerpt: withoutLogins(stderr) });
}

/** A remote's URL may hold a token. */
export function withoutLogins(text: string): string {
  return text.replace(/\/\/[^/@\s]+@/g, '//');
}

/** Where a branch is on the remote at this moment, if it is there. */
export async function remoteCommit(
  { git }: Project,
  remote: string,
  name: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { code, stdout, stderr } = await git.run(['ls-remote', '--', remote, `refs/heads/${name}`], {
    allow: failureCodes,
    signal,
  });
  if (code !== 0) throw remoteFault(`${remote} could not be reached.`, stderr);
  return stdout.toString().split('\t')[0] || undefined;
}

/** It may replace an earlier proposal of nightjar's own, and never a commit that someone else pushed there. */
export async function pushProposal(
  project: Project,
  remote: string,
  { name, commit }: { name: string; commit: string },
  signal: AbortSignal,
): Promise<void> {
  const { git, logs } = project;
  const there = await remoteCommit(project, remote, name, signal);
  const ours = logs.journalEntries('offered').some((offer) => offer.commit === there);
  logs.addToJournal({ event: 'offered', branch: name, commit });
  const lease = `--force-with-lease=refs/heads/${name}:${ours ? there : ''}`;
  const push = ['push', '--quiet', ...pushFlags, lease, '--', remote, `${commit}:refs/heads/${name}`];
  const { code, stderr } = await git.run(push, { allow: failureCodes, signal });
  if (code === 0) return;
  if (there && !ours)
    throw new Halt(
      ending('bad_task', 'branch_taken', `${name} on ${remote} has someone else's commits. Delete or rename it.`),
    );
  throw remoteFault(`${remote} refused the push of ${name}.`, stderr);
}
