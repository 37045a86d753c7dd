// Open issues with `forge.label` become tasks, and end when they are closed or lose it.
import { isDeepStrictEqual } from 'node:util';
import { steadyNow } from '../../workers/lib/clock.ts';
import { followProposal } from '../attempt/follow-proposals.ts';
import { command, type Forge, type Issue, isSameLabel } from '../land/forge/forge.ts';
import { unless } from '../land/forge/http.ts';
import { asSeen, type Seen, whenSeen } from '../land/forge/seen-issue.ts';
import type { IssueRecord } from '../log/journal-entry.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import { close } from '../queue/answering.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import { visibleText } from '../tasks/import/backlog-item.ts';
import { fromIssues } from '../tasks/import/issues.ts';
import { issueId } from '../tasks/issue-tasks.ts';
import { takeReplies } from './replies.ts';

/** Does one part of a pass over the forge. If that fails, it says so, and the next pass does it again. */
export type Step = (about: string, work: (forge: Forge) => Promise<void>) => Promise<void>;

/** Times may be whole seconds, and GitLab moves an issue's time at most once a minute. So a quiet one is read this long. */
const settlingTime = 120_000;

type Taken = Pick<IssueRecord, 'text' | 'leftOut'>;

/**
 * What holds of an issue now. Text that the label does not cover never replaces what it did cover. Comments join the
 * spec only when the label is put on, so that a later remark starts no work.
 */
export function takenOf(
  before: Taken['text'],
  now: { title: string; body: string; comments: string[] },
  { seenAt, leftOut }: Seen,
): Taken {
  const isSame = before?.title === now.title && before.body === now.body;
  if (seenAt === undefined || (leftOut && !isSame)) return { text: before, leftOut: isSame ? undefined : leftOut };
  const comments = before?.labelledAt === seenAt ? before.comments : now.comments;
  return { text: { ...now, comments, labelledAt: seenAt }, leftOut: undefined };
}

export class IssueReader {
  readonly #context: RunContext;
  readonly #signal: AbortSignal;
  readonly #warn: (text: string) => void;
  /** By number: how each issue has looked since when. It only spares requests. */
  readonly #looks = new Map<number, { look: string; since: number; isSettled: boolean }>();

  constructor(context: RunContext, signal: AbortSignal, warn: (text: string) => void) {
    this.#context = context;
    this.#signal = signal;
    this.#warn = warn;
  }

  async read(label: string, step: Step): Promise<void> {
    const { project, queue } = this.#context;
    let open: Issue[] | undefined;
    await step('The issues could not be read', async (forge) => {
      open = await forge.openIssues([label]);
      const isUntold = open.length > 0 && !project.settings.forge?.people && !(await forge.tellsWriters());
      if (isUntold)
        this.#warn(`${forge.name} does not tell this token who has write access. Name them in \`forge.people\`.`);
    });
    if (!open) return;
    const statuses = new Map(queue.statuses().map((status) => [status.id, status]));
    for (const issue of open) {
      const status = statuses.get(issueId(issue.number));
      if (status?.state !== 'merged')
        await step(`${issue.url} could not be read`, (forge) => this.#readIfNew(forge, label, issue, status));
    }
    for (const [id, { number, url }] of queue.issues()) {
      const status = statuses.get(id);
      const isLive = status?.file === url && status.state !== 'merged' && status.state !== 'closed';
      if (isLive && !open.some((issue) => issue.number === number))
        await step(`${url} could not be read`, (forge) => this.#end(forge, label, number, status));
    }
  }

  async #readIfNew(forge: Forge, label: string, issue: Issue, status: TaskStatus | undefined): Promise<void> {
    const look = JSON.stringify([issue, status?.state === 'closed']);
    const [last, now] = [this.#looks.get(issue.number), steadyNow()];
    if (last?.look === look && last.isSettled) return;
    const since = last?.look === look ? last.since : now;
    await this.#readOne(forge, label, issue, status);
    this.#looks.set(issue.number, { look, since, isSettled: now - since > settlingTime });
  }

  async #readOne(forge: Forge, label: string, issue: Issue, status: TaskStatus | undefined): Promise<void> {
    const { project, queue, say } = this.#context;
    const { number, url } = issue;
    const task = issueId(number);
    const before = queue.issues().get(task);
    const seen = await whenSeen(forge, issue, [label]);
    // Nothing is stored or posted for an outsider's label.
    if (seen.seenAt === undefined && !before?.text) return this.#warn(`${url} is left out: ${seen.leftOut}.`);

    const comments = await forge.comments({ issue: number });
    const remarks = comments.filter(({ body }) => !command.test(body));
    const [item] = fromIssues([await asSeen(forge, issue, remarks, seen.seenAt ?? 0)]).items;
    // Before it is stored, since the task's revision is made of it.
    const redact = await redactorOfProject(project);
    const [title = '', body = ''] = [issue.title, issue.body].map((text) => redact(visibleText(text)));
    const now = { title, body, comments: (item?.comments ?? []).map((text) => redact(text)) };
    const { text, leftOut } = takenOf(before?.text, now, seen);
    if (leftOut) this.#warn(`The present text of ${url} is left out: ${leftOut}.`);
    const isLabelledAgain = before?.text && text?.labelledAt !== before.text.labelledAt;
    if (isLabelledAgain && (status?.state === 'closed' || status?.state === 'set_aside'))
      project.logs.addToJournal({ event: 'requeued', task, after: status.tries });
    if (!isDeepStrictEqual([text, leftOut], [before?.text, before?.leftOut])) {
      project.logs.addToJournal({ event: 'issue_read', task, number, url, text, leftOut });
      if (text && !before?.text) say(`${task}: taken from ${url}`);
    }
    const latest = (): TaskStatus | undefined => queue.statuses().find(({ id }) => id === task);
    const current = text && remarks.length < comments.length ? latest() : undefined;
    if (current && current.state !== 'closed') await takeReplies(this.#context, forge, current, { url, comments });
  }

  async #end(forge: Forge, label: string, number: number, status: TaskStatus): Promise<void> {
    const { project, queue, say } = this.#context;
    // A list that changes while it is read can skip an entry.
    const issue = await forge.issue(number).catch(unless('missing'));
    if (issue?.state === 'open' && issue.labels.some((each) => isSameLabel(each, label))) return;
    // A merge closes the issue too.
    const { id, pullRequest } = status;
    if (pullRequest && status.state !== 'running' && (await followProposal(project, queue, pullRequest, this.#signal)))
      return;
    const why = issue?.state === 'open' ? 'Its issue has lost its label.' : 'Its issue was closed.';
    say(`${id}: ${(await close(project, status, why)) ?? `closed. ${why}`}`);
  }
}
