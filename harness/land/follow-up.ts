import { mergeWork } from '../../workers/git/trees.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { messageOf } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Project } from '../queue/project.ts';
import type { Queue } from '../queue/queue.ts';
import { Forge } from './forge.ts';
import { remoteCommit } from './remote-branch.ts';

type Answer = 'accepted' | 'declined' | undefined;

/** Finds out what has become of the proposals, and writes it in the journal. */
export async function followUp(
  project: Project,
  queue: Queue,
  tip: Commit,
  say: (line: string) => void,
): Promise<void> {
  const { logs } = project;
  const answered = new Set(logs.journal.read().flatMap((entry) => (entry.event === 'answered' ? entry.attempt : [])));
  for (const { id, state, attempts } of queue.statuses()) {
    const line = attempts.at(-1);
    if (line?.outcome !== 'proposed' || answered.has(line.id)) continue;
    try {
      const answer = state === 'merged' ? 'accepted' : await answerTo(project, line, tip);
      if (!answer) continue;
      logs.note({ event: 'answered', task: id, attempt: line.id, answer });
      say(`${id}: its proposal was ${answer}`);
    } catch (error) {
      say(`${id}: what became of its proposal is not known. ${messageOf(error)}`);
    }
  }
}

async function answerTo(project: Project, line: AttemptLine, tip: Commit): Promise<Answer> {
  const { stores, settings } = project;
  const { base, commit, url } = line;
  // A squash under another message leaves no trailer, but merging the change again would add nothing.
  if (commit && (await stores.private.says(['cat-file', '-e', commit]))) {
    const { tree, conflicts } = await mergeWork(stores.private, { base, commit }, tip.commit);
    if (conflicts.length === 0 && tree === tip.tree) return 'accepted';
  }
  if (url) {
    const { state, baseRefName } = await new Forge(project).view(url);
    if (state === 'CLOSED') return 'declined';
    // One that was merged into the proposal below it has not reached the target yet.
    return state === 'MERGED' && baseRefName === project.branch ? 'accepted' : undefined;
  }
  const pushed = line.reason === 'branch' && settings.remote;
  return pushed && !(await remoteCommit(project, pushed, `nightjar/${line.task}`)) ? 'declined' : undefined;
}
