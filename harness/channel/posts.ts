// Which comments the forge should have. Each is found again by its marker, so a kill before its journal line repeats none.
import { shortHash } from '../../workers/lib/hash.ts';
import type { Forge, Thread } from '../land/forge/forge.ts';
import { unless } from '../land/forge/http.ts';
import type { IssueRecord } from '../log/journal-entry.ts';
import type { Project } from '../project/project.ts';
import { saveState } from '../project/saved-state.ts';
import type { Proposal } from '../queue/proposal.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { changedSince } from '../report/result/diffs.ts';
import { closingText, issueText, needsPerson, pullRequestStanding, roundText } from './comment-text.ts';

interface Post {
  thread: Thread;
  url: string;
  marker: string;
  /** Empty for a comment that is written once. */
  hash: string;
  text(): string | Promise<string>;
  /** The pull request is closed after it. */
  closes?: Proposal;
}

export function postsDue(project: Project, statuses: TaskStatus[], issues: ReadonlyMap<string, IssueRecord>): Post[] {
  const { logs } = project;
  const byId = new Map(statuses.map((status) => [status.id, status]));
  const posted = new Map(logs.journalEntries('posted').map(({ url, marker, hash }) => [`${url} ${marker}`, hash]));
  const kept = (thread: Thread, url: string, text: string): Post => ({
    thread,
    url,
    marker: 'status',
    hash: shortHash(text),
    text: () => text,
  });
  const outputOf = (status: TaskStatus | undefined): string | undefined => {
    const last = status?.state === 'set_aside' ? status.current.at(-1) : undefined;
    return last && logs.failingLines(last.id);
  };

  const posts = [...issues].map(([id, issue]) =>
    kept({ issue: issue.number }, issue.url, issueText(issue, byId.get(id), outputOf(byId.get(id)))),
  );
  for (const status of statuses) {
    const { pullRequest } = status;
    if (!pullRequest?.url) continue;
    const { url, line } = pullRequest;
    const once = { thread: { pullRequest: url }, url, hash: '' };
    const closed = status.state === 'closed' ? status : closedBelow(status, byId);
    if (closed) {
      posts.push({
        ...once,
        marker: `closed-${line.attempt}`,
        text: () => closingText(status, closed),
        closes: pullRequest,
      });
      continue;
    }
    const earlier = beforeRound(status, pullRequest);
    if (earlier) {
      const replies = status.answers.replies.slice(earlier.replies, line.facts?.replies);
      const now = { base: line.base, head: line.commit ?? '' };
      const text = async (): Promise<string> => roundText(line, replies, await changedSince(project, earlier, now));
      posts.push({ ...once, marker: `round-${line.facts?.replies}`, text });
    }
    if (needsPerson(status) || posted.has(`${url} status`))
      posts.push(kept(once.thread, url, pullRequestStanding(status, outputOf(status))));
  }
  return posts.filter(({ url, marker, hash }) => posted.get(`${url} ${marker}`) !== hash);
}

/** The closed task whose work a stale proposal holds. One that is only held or set aside may yet go on. */
function closedBelow(status: TaskStatus, byId: ReadonlyMap<string, TaskStatus>): TaskStatus | undefined {
  if (status.reason !== 'stale') return undefined;
  const below = new Set(status.task?.needs);
  for (const id of below) {
    const need = byId.get(id);
    if (need?.state === 'closed') return need;
    if (need?.state !== 'merged') for (const next of need?.task?.needs ?? []) below.add(next);
  }
  return undefined;
}

/** What the pull request held before the latest replies that it has acted on, and how many it had acted on then. */
function beforeRound(
  { attempts, answers }: TaskStatus,
  { url, line }: Proposal,
): { base: string; head: string; replies: number } | undefined {
  const earlier = attempts.findLast(
    (each) => each.url === url && (each.facts?.replies ?? 0) < (line.facts?.replies ?? 0),
  );
  if (!earlier?.commit) return undefined;
  const { head = earlier.commit, base = earlier.base } = answers.adoptions.get(earlier.id) ?? {};
  return { base, head, replies: earlier.facts?.replies ?? 0 };
}

export async function post(project: Project, forge: Forge, due: Post): Promise<void> {
  const { logs } = project;
  const { thread, url, marker, hash, closes } = due;
  // An issue can be deleted.
  if (!closes) await forge.keepComment(thread, marker, await due.text()).catch(unless('missing'));
  else if ((await forge.pullRequest(url)).state === 'open') {
    logs.addToJournal({ event: 'retracted', task: closes.task, attempt: closes.line.id });
    await saveState(project);
    await forge.close(url, await due.text());
  }
  logs.addToJournal({ event: 'posted', url, marker, hash });
}
