// Writes in the journal what people have done to proposals with git or on the forge.

import { awakeNow } from '../../workers/lib/clock.ts';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import { commitsOfPerson, observe } from '../land/observe-proposal.ts';
import { undisturbed } from '../land/undisturbed-proposals.ts';
import { openAttempts } from '../log/unfinished.ts';
import type { Project } from '../project/project.ts';
import { saveState } from '../project/saved-state.ts';
import { isForMerging, type Proposal, reconcile } from '../queue/proposal.ts';
import type { Queue } from '../queue/queue.ts';
import { takeEditsIntoDraft } from './adopt-draft.ts';
import { keepUnderRef, putAway } from './task-branch.ts';

/** One pull request that cannot be read fails at once. A remote that is down would keep each of them waiting. */
const mostWasted = 30_000;

interface Options {
  /** Lets the remote and the forge be asked, until it aborts. */
  online?: AbortSignal;
  say(line: string): void;
}

/** Follows every proposal that no attempt is at work on, and clears away the branches of closed tasks. */
export async function followProposals(project: Project, queue: Queue, { online, say }: Options): Promise<void> {
  let wasted = 0;
  const statuses = queue.statuses();
  const proposals = statuses.flatMap(({ proposal }) => proposal ?? []);
  // If git cannot tell for all at once, each is looked at, and says what is wrong.
  const passedOver = online ? undefined : await undisturbed(project, queue, proposals).catch(() => undefined);
  for (const { id, state, kept, ...status } of statuses) {
    const proposal = status.proposal ?? (state === 'closed' ? undefined : status.pullRequest);
    const asked = awakeNow();
    try {
      if (state === 'running' || (state === 'closed' && isUnderWay(project, id))) continue;
      const news = proposal && !passedOver?.has(proposal) && (await followProposal(project, queue, proposal, online));
      if (news) say(`${id}: ${news}`);
      if (news) await saveState(project);
      if (state === 'closed' && kept) await putAway(project, queue.history, id);
    } catch (error) {
      say(`${id}: what became of its proposal is not known. ${messageOf(error)}`);
      wasted += awakeNow() - asked;
      // The next run asks again.
      if (online?.aborted || wasted > mostWasted) return;
    }
  }
}

/** For an attempt at that task. A remote or a forge that cannot be asked does not keep it from its work. */
export async function hasNews(
  project: Project,
  queue: Queue,
  proposal: Proposal,
  signal: AbortSignal,
): Promise<boolean> {
  const news = await followProposal(project, queue, proposal, signal).catch((error: unknown) => {
    if (!(error instanceof Refusal) && outcomeOf(error).reason !== 'remote') throw error;
    return followProposal(project, queue, proposal);
  });
  return news !== undefined;
}

/** Returns what it found, if anything. */
export async function followProposal(
  project: Project,
  queue: Queue,
  proposal: Proposal,
  online?: AbortSignal,
): Promise<string | undefined> {
  const { logs } = project;
  const { task, line } = proposal;
  const { tip } = queue;
  if (!tip) return undefined;
  const progress = (): string =>
    JSON.stringify([logs.attempts.read().findLast((each) => each.task === task)?.id, isUnderWay(project, task)]);
  const before = progress();
  const observed = await observe(project, proposal, tip, online);
  // A run in another process has moved the branch itself.
  if (progress() !== before) return undefined;
  const about = { task, attempt: line.id };
  switch (reconcile(proposal, observed)) {
    case 'merged':
      logs.addToJournal({ event: 'answered', ...about, answer: 'accepted' });
      return 'its proposal was accepted';
    case 'closed':
      await keepUnderRef(project, task, proposal.head);
      logs.addToJournal({ event: 'answered', ...about, answer: 'declined' });
      return 'its proposal was declined';
    case 'adopt': {
      const head = observed.head ?? proposal.head;
      // An amend or a reset takes the earlier commit off the branch.
      for (const commit of [proposal.head, head]) await keepUnderRef(project, task, commit);
      const commits = await commitsOfPerson(project, proposal, head, tip);
      const written = queue.recentTasks().tasks.find(({ id }) => id === task);
      const after = isForMerging(proposal) ? latestAttempt(project, task) : undefined;
      logs.addToJournal({ event: 'adopted', ...about, head, ...commits, copies: written?.copies, after });
      const drafted = written && !isForMerging(proposal) && { ...written, draft: queue.draftOf(written) };
      const edits = { offered: proposal.head, head, paths: commits.paths };
      const unfit = drafted ? await takeEditsIntoDraft(project, drafted, edits) : [];
      const lost =
        unfit.length > 0 ? `. The hidden cases of ${unfit.join(', ')} do not fit your version, and are left out` : '';
      return `your commits are now part of its proposal${lost}`;
    }
    default:
      return undefined;
  }
}

function latestAttempt({ logs }: Project, task: string): number {
  const lines = logs.attempts.read();
  const all = [...lines, ...openAttempts(logs.journal.read(), lines).map(({ line }) => line)];
  return Math.max(...all.filter((line) => line.task === task).map(({ attempt }) => attempt));
}

function isUnderWay({ logs }: Project, task: string): boolean {
  return openAttempts(logs.journal.read(), logs.attempts.read()).some(({ line }) => line.task === task);
}
