// What has become of a proposal in git and on the forge. Nothing here changes a branch or needs the repository's lock.
import { readablePath } from '../../workers/git/paths.ts';
import { nightjarIdentity } from '../../workers/git/stores.ts';
import { changesBetween, mergeWork } from '../../workers/git/trees.ts';
import type { Project } from '../project/project.ts';
import { withScratchObjects } from '../project/scratch-objects.ts';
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
  const { settings, branch } = project;
  const local = await localHead(project, proposal);
  if (await isOnTarget(project, proposal, local ?? proposal.head, tip)) return { isOnTarget: true };
  const remote = isForMerging(proposal) ? settings.remote : undefined;
  if (!remote) return { head: local };

  // Of one that was pushed, the local branch is only a copy, which may be missing or behind.
  const here = newHead(project, local);
  if (!online) return { head: here };
  const status = proposal.url ? await (await openForge(project, online)).pullRequest(proposal.url) : undefined;
  if (status && status.state !== 'open')
    return { pullRequest: status.state === 'merged' && status.base !== branch ? 'merged_elsewhere' : status.state };
  const name = taskBranch(proposal.task);
  const pushed = await remoteCommit(project, remote, name, online);
  if (!pushed) return { pullRequest: status?.state, head: status ? here : null };
  const there = newHead(project, pushed);
  if (there) await fetchCommit(project, remote, name, online);
  return { pullRequest: status?.state, head: there ?? here };
}

/** Null if its branch was deleted. With `share_state` that is a copy, which may be missing or behind: only a new commit is news. */
async function localHead(project: Project, { branch }: Proposal): Promise<string | null | undefined> {
  if (!branch) return undefined;
  const commit = await project.git.resolve(`refs/heads/${branch}`);
  if (!project.settings.share_state) return commit ?? null;
  return commit && !(await isMadeByNightjar(project, commit)) ? newHead(project, commit) : undefined;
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
