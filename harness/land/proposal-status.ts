import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, mergeWork } from '../../workers/git/trees.ts';
import { awakeNow } from '../../workers/lib/clock.ts';
import { messageOf } from '../../workers/lib/errors.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Project } from '../project/project.ts';
import { taskBranch } from '../queue/names.ts';
import type { Queue } from '../queue/queue.ts';
import { openForge } from './forge/open.ts';
import { remoteCommit } from './remote-branch.ts';

/** Far more than touch one file between two nights. */
const commitsTried = 50;

/** One pull request that cannot be read fails at once. A remote that is down would keep each of them waiting. */
const mostWasted = 30_000;

type Answer = 'accepted' | 'declined' | undefined;

/** Finds out what has become of the proposals, and writes it in the journal. */
export async function checkProposals(
  project: Project,
  queue: Queue,
  tip: Commit,
  { say, signal }: { say: (line: string) => void; signal: AbortSignal },
): Promise<void> {
  const { logs } = project;
  const answered = new Set(logs.journalEntries('answered').map(({ attempt }) => attempt));
  let wasted = 0;
  for (const { id, state, attempts } of queue.statuses()) {
    const line = attempts.at(-1);
    if (line?.outcome !== 'proposed' || answered.has(line.id)) continue;
    const asked = awakeNow();
    try {
      const answer = state === 'merged' ? 'accepted' : await answerTo(project, line, tip, signal);
      if (!answer) continue;
      logs.addToJournal({ event: 'answered', task: id, attempt: line.id, answer });
      say(`${id}: its proposal was ${answer}`);
    } catch (error) {
      say(`${id}: what became of its proposal is not known. ${messageOf(error)}`);
      wasted += awakeNow() - asked;
      // The next run asks again.
      if (signal.aborted || wasted > mostWasted) return;
    }
  }
}

async function answerTo(project: Project, line: AttemptLine, tip: Commit, signal: AbortSignal): Promise<Answer> {
  const { url } = line;
  if (await isOnTarget(project, line, tip)) return 'accepted';
  if (url) {
    const { state, base } = await openForge(project, signal).status(url);
    if (state === 'closed') return 'declined';
    // One that was merged into the proposal below it has not reached the target yet.
    return state === 'merged' && base === project.branch ? 'accepted' : undefined;
  }
  const pushed = line.reason === 'branch' && project.settings.remote;
  return pushed && !(await remoteCommit(project, pushed, taskBranch(line.task), signal)) ? 'declined' : undefined;
}

/** A squash under another message leaves no trailer, but at that commit merging the change again would add nothing. */
async function isOnTarget({ stores }: Project, { base, commit }: AttemptLine, tip: Commit): Promise<boolean> {
  const git = stores.private;
  if (!commit || !(await git.succeeds(['cat-file', '-e', commit]))) return false;
  // Any commit that brought the change touched its first path.
  const paths = (await changesBetween(git, base, commit))
    .slice(0, 1)
    .map(({ path }) => `:(literal)${readablePath(path)}`);
  const log = ['log', '--first-parent', `--max-count=${commitsTried}`, '--format=%H %T'];
  const since = await git.text([...log, `${base}..${tip.commit}`, '--', ...paths]);
  for (const record of since.split('\n').filter(Boolean)) {
    const [onto = '', own] = record.split(' ');
    const { tree, conflicts } = await mergeWork(stores, { base, commit }, onto);
    if (conflicts.length === 0 && tree === own) return true;
  }
  return false;
}
