// What has become of a proposal in git and on the forge. Nothing here changes a branch or needs the repository's lock.

import { readablePath } from '../../workers/git/paths.ts';
import { nightjarIdentity } from '../../workers/git/stores.ts';
import { changesBetween, mergeWork } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';
import { withScratchObjects } from '../project/scratch-objects.ts';
import { readUnfinished } from '../queue/commit-messages.ts';
import { taskBranch } from '../queue/names.ts';
import { isForMerging, type Observed, type Proposal } from '../queue/proposal.ts';
import { openForge } from './forge/open.ts';
import { fetchCommit, isKnownHead, remoteCommit } from './remote-branch.ts';

/** Far more than touch one file between two nights. */
const commitsTried = 50;

/** `tip` is the target's commit. With `online`, the remote and the forge are asked too. */
export async function observe(
  project: Project,
  proposal: Proposal,
  tip: string,
  online?: AbortSignal,
): Promise<Observed> {
  const { git, settings } = project;
  const local = await localHead(project, proposal);
  if (await isOnTarget(project, proposal, local ?? proposal.head, tip)) return { isOnTarget: true };
  const remote = isForMerging(proposal) ? settings.remote : undefined;
  if (!remote) return { head: local };

  // Of one that was pushed, the local branch is only a copy, which may be missing or behind.
  const here = newHead(project, local);
  if (!online) return { head: here };
  const pullRequest = await stateOfPullRequest(project, proposal, online);
  if (pullRequest === 'merged' || pullRequest === 'closed') return { pullRequest };
  const name = taskBranch(proposal.task);
  const pushed = await remoteCommit(project, remote, name, online);
  if (!pushed) return { pullRequest, head: proposal.url ? here : null };
  const there = newHead(project, pushed);
  // A fresh clone may lack even a commit that nightjar pushed.
  if (there || !(await git.succeeds(['cat-file', '-e', pushed]))) await fetchCommit(project, remote, name, online);
  return { pullRequest, head: there ?? here };
}

/** Undefined if it has none, or if that was closed and no person has turned the change down. */
async function stateOfPullRequest(
  project: Project,
  { url, parent, isRetracted }: Proposal,
  signal: AbortSignal,
): Promise<Observed['pullRequest']> {
  if (!url) return undefined;
  const { logs, settings, branch } = project;
  const forge = await openForge(project, signal);
  const { state, base, endedAt = 0 } = await forge.pullRequest(url);
  if (state !== 'closed') return state === 'merged' && base !== branch ? 'merged_elsewhere' : state;
  if (isRetracted) return undefined;
  // A forge closes a pull request when its base is deleted. One that was closed before the one below it ended was declined.
  const below = base === branch ? undefined : logs.attempts.read().findLast((line) => line.task === parent && line.url);
  if (!below?.url || (await remoteCommit(project, settings.remote ?? 'origin', base, signal))) return state;
  return endedAt >= ((await forge.pullRequest(below.url)).endedAt ?? Number.POSITIVE_INFINITY) ? undefined : state;
}

/** Null if its branch was deleted. With `share_state` that is a copy, which may be missing or behind: only a new commit is news. */
async function localHead(project: Project, { branch, head }: Proposal): Promise<string | null | undefined> {
  if (!branch) return undefined;
  const commit = await project.git.resolve(`refs/heads/${branch}`);
  if (project.settings.share_state)
    return commit && !(await isMadeByNightjar(project, commit)) ? newHead(project, commit) : undefined;
  if (!commit || commit === head) return commit ?? null;
  // A later attempt's unfinished work is no news either.
  const message = await project.git.text(['log', '-1', '--no-show-signature', '--format=%B', commit]);
  return readUnfinished(message) ? undefined : commit;
}

/** A proposal may be in the user's name, and then only the logs can tell. */
export async function isMadeByNightjar({ git, logs }: Project, commit: string): Promise<boolean> {
  if (logs.attempts.read().some((line) => line.commit === commit)) return true;
  if (logs.journalEntries('judged').some(({ line }) => line.commit === commit)) return true;
  const committer = await git.text(['log', '-1', '--no-show-signature', '--format=%ce', commit, '--'], {
    allow: [128],
  });
  return committer === nightjarIdentity.email;
}

function newHead(project: Project, commit: string | null | undefined): string | undefined {
  return commit && !isKnownHead(project, commit) ? commit : undefined;
}

/** A squash under another message leaves no trailer, but at that commit merging the change again would add nothing. */
async function isOnTarget(project: Project, proposal: Proposal, head: string, tip: string): Promise<boolean> {
  const { base } = proposal;
  if (tip === base || !(await project.git.succeeds(['cat-file', '-e', `${head}^{commit}`]))) return false;
  // A branch that was moved may hold the target's own commits, and nothing of the proposal.
  const changes = await changesBetween(project.git, base, head);
  const offered = head === proposal.head ? changes : await changesBetween(project.git, base, proposal.head);
  const paths = new Set(offered.map(({ path }) => path));
  // Any commit that brought the change touched this path.
  const first = changes.find(({ path }) => paths.size === 0 || paths.has(path));
  if (!first) return false;
  const log = ['log', '--first-parent', '--no-show-signature', `--max-count=${commitsTried}`, '--format=%H %T'];
  const since = await project.git.text([...log, `${base}..${tip}`, '--', `:(literal)${readablePath(first.path)}`]);
  if (since === '') return false;
  return withScratchObjects(project, tip, async (stores) => {
    for (const record of since.split('\n')) {
      const [onto = '', own] = record.split(' ');
      const { tree, conflicts } = await mergeWork(stores, { base, commit: head }, onto);
      if (conflicts.length === 0 && tree === own) return true;
    }
    return false;
  });
}

/** What a person's `head` stands on, and the files in which it differs from the proposal as it was offered. */
export async function commitsOfPerson(
  project: Project,
  { line }: Proposal,
  head: string,
  tip: string,
): Promise<{ base: string; paths: string[] }> {
  const { git } = project;
  // They may have rebased it, or merged the target into it. Of its old base and the target, this is the nearest that it has.
  const base = (await git.text(['merge-base', head, line.base, tip], { allow: [1] })) || line.base;
  return withScratchObjects(project, tip, async (stores) => {
    const offered = await mergeWork(stores, { base: line.base, commit: line.commit ?? head }, base);
    const changes = await changesBetween(stores.private, offered.tree, head);
    return { base, paths: changes.map(({ path }) => readablePath(path)) };
  });
}
