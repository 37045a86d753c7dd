// A pull request has one commit, which each round replaces. Once a person has pushed to it, rounds add to its history.
import { mergeWork } from '../../workers/git/trees.ts';
import type { LandingCommit } from '../land/destination.ts';
import { readLandings } from '../queue/commit-messages.ts';
import type { Proposal } from '../queue/proposal.ts';
import type { RunContext } from '../run/context.ts';
import { fetchWork } from './task-branch.ts';

/** A commit with the tree that passed. It is never a merge, since a forge's "rebase and merge" would drop that. */
export async function withCommitsOfPeople(
  { project, committer }: RunContext,
  { task, head, base, line, isAdopted }: Proposal,
  { commit, tree, parent, message }: LandingCommit,
): Promise<string> {
  const { stores } = project;
  const git = stores.private;
  if (!(await fetchWork(project, { commit: head }))) return commit;
  // Without what it stood on, which may have been squashed or declined since.
  const range = [head, `^${base}`, `^${line.base}`, `^${parent}`];
  const own = (await git.text(['rev-list', '--reverse', '--topo-order', '--no-merges', ...range]))
    .split('\n')
    .filter(Boolean);
  if (own.length < 2 && !isAdopted) return commit;

  let top = base === parent ? head : parent;
  for (const each of base === parent ? [] : own) {
    const moved = await mergeWork(stores, { base: `${each}^`, commit: each }, top);
    // What a commit that no longer fits has changed is in the last one, as the agent carried it over.
    if (moved.conflicts.length === 0) top = await committer.copy(each, moved.tree, top);
  }
  const messages = await git.text(['log', '--no-show-signature', '--format=%B', `${parent}..${top}`]);
  // The task lands once, so only one commit may name it.
  const isNamed = readLandings(messages).some((landing) => landing.task === task);
  if (isNamed && (await git.text(['rev-parse', `${top}^{tree}`])) === tree) return top;
  const [subject] = message.split('\n', 1);
  return committer.commit(tree, top, isNamed ? `${subject} (revised)\n` : message);
}
