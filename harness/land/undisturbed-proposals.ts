import { readablePath } from '../../workers/git/paths.ts';
import { groupBy } from '../../workers/lib/collections.ts';
import type { Project } from '../project/project.ts';
import type { Proposal } from '../queue/proposal.ts';
import type { Queue } from '../queue/queue.ts';
import { describeCommits } from '../report/inbox/changes.ts';

/**
 * The proposals of which this repository can have no news: the branch is where it was when the queue read it, and the
 * target has touched none of their files. It spares `status` several processes for each.
 */
export async function undisturbed({ git }: Project, { tip, history }: Queue, all: Proposal[]): Promise<Set<Proposal>> {
  const inPlace = all.filter(({ branch, head }) => history.branches.get(branch ?? '')?.commit === head);
  const behind = inPlace.filter(({ base }) => base !== tip);
  const changes = await describeCommits(
    git,
    behind.map(({ head, base }) => `${head} ${base}`),
  );
  const found = new Set(inPlace);
  const log = ['log', '--first-parent', '--diff-merges=first-parent', '--no-show-signature', '--no-renames'];
  for (const [base, own] of groupBy(behind, (proposal) => proposal.base)) {
    const names = await git.fields([...log, '--name-only', '-z', '--format=', `${base}..${tip}`, '--']);
    const touched = new Set(names.map(readablePath));
    for (const proposal of own)
      if (changes.get(proposal.head)?.files.some(({ path }) => touched.has(path)) ?? true) found.delete(proposal);
  }
  return found;
}
