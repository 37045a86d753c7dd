// What there is to say of one task. The terminal, the email, the page and the pull request are all rendered from this.
import { shellQuote } from '../../../workers/lib/shell.ts';
import type { Place, TestEdit } from '../../../workers/protocol/drafts.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import type { ChecksMade } from '../../log/checks-made.ts';
import type { Facts } from '../../log/facts.ts';
import type { Logs } from '../../log/logs.ts';
import { whyNotApprove } from '../../queue/answering.ts';
import { bestOfEachSet } from '../../queue/candidates.ts';
import { isAnswered } from '../../queue/proposal.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import type { Task } from '../../tasks/task.ts';
import { type Advice, savedAdvice } from '../advice/saved-advice.ts';
import { bestFailure, describeBestAttempt } from '../best-attempt.ts';
import type { ChangedFile } from '../inbox/changes.ts';
import type { Shorten } from '../incidents.ts';
import { type DraftJson, draftJson } from '../proof-text.ts';
import { inStateSince } from '../rebuilds.ts';
import { type PlanJson, planOf } from './plan.ts';

export type Answer = 'approve' | 'reply' | 'close';

export interface TaskSummary extends Pick<TaskStatus, 'id' | 'state' | 'reason' | 'detail' | 'file' | 'line'> {
  since: string | null;
  branch: string | null;
}

/** How an attempt's work was checked, and what its agent said of it. */
export interface Proof {
  agent: string | null;
  flaky: boolean;
  tests: AttemptLine['tests'];
  checks: ChecksMade;
  remarks: string[];
  report: string | null;
  untested: Place[];
  /** What the change or its draft removes from or alters in existing tests. */
  test_edits: TestEdit[];
}

/** What git has to say. `withDiffs` and `withSizes` add it. */
interface FromGit {
  /** The agent's: without the task's given and hidden files. */
  files?: ChangedFile[];
  risk?: number;
  diff?: string;
  diff_since_reply?: string;
  /** Of the drafted tests, hidden ones included. */
  draft_diff?: string;
  /** What each step changed, if git still has its commit. */
  step_diffs?: string[];
}

/** `review --json` and `summary --json` print this. Scripts depend on its keys. */
export interface TaskResult extends TaskSummary, Proof, FromGit {
  /** What needs the user, if anything does. */
  asks: 'proposal' | 'dispute' | 'question' | 'draft' | 'set_aside' | null;
  answers: Answer[];
  /** The usual next step, if that is nightjar's to take. */
  command: string | null;
  spec: string | null;
  test: string | null;
  draft: DraftJson | null;
  cases: string[];
  plan: PlanJson | null;
  /** `by` is a login on the forge, or `CI`. */
  replies: { at: string; text: string; question: string | null; by?: string }[];
  /** What the change does that its task did not ask for. */
  concerns: NonNullable<Facts['concerns']>;
  /** The change that passed. */
  change: { base: string; head: string } | null;
  builds_on: string | null;
  url: string | null;
  /** Why the agent first gave up, if `detail` says something else. */
  first_reason: string | null;
  failures: number;
  failing_lines: string | null;
  how_close: string | null;
  /** Of the attempt that came closest. */
  score: number | null;
  steps: { done: number; total: number } | null;
  advice: Advice | null;
}

export function taskSummary(status: TaskStatus): TaskSummary {
  const { id, state, reason, detail, file, line, kept } = status;
  const since = inStateSince(status);
  const date = since === undefined ? null : new Date(since).toISOString();
  return { id, state, reason, detail, file, line, since: date, branch: kept ?? null };
}

export function proofOf(line: Partial<AttemptLine> = {}): Proof {
  const { agent = null, flaky = false, tests = null, checks = {}, remarks = [], report = null, untested = [] } = line;
  return { agent, flaky, tests, checks, remarks, report, untested, test_edits: line.facts?.test_edits ?? [] };
}

/** `shorten` makes the `failing_lines` from a failure's output. */
export function resultOf(status: TaskStatus, logs: Logs, shorten: Shorten = (output) => output ?? null): TaskResult {
  const { task, proposal, current } = status;
  const asks = whatItAsks(status);
  // A draft that waits is not to be judged by what came of an earlier spec.
  const last = asks === 'draft' ? current.at(-1) : lastAttempt(status);
  const line = proposal?.line ?? last;
  const { score = null, steps } = bestFailure(current) ?? {};
  const advice = savedAdvice(logs, status) ?? null;
  const firstReason = current.find(({ reason }) => reason === 'gave_up')?.detail;
  const landed = line?.outcome === 'merged' && line.commit ? { base: line.base, head: line.commit } : null;
  return {
    ...taskSummary(status),
    asks,
    answers: answersTo(status, asks),
    command: commandFor(status, asks, advice),
    ...accountOf(task, line),
    change: proposal ? { base: proposal.base, head: proposal.head } : landed,
    builds_on: proposal?.parent ?? null,
    url: proposal?.url ?? null,
    first_reason: firstReason && firstReason !== status.detail && !proposal ? firstReason : null,
    failures: status.failures,
    failing_lines: shorten(last && logs.failingLines(last.id)),
    how_close: describeBestAttempt(current),
    score,
    steps: steps ? { done: steps.done, total: steps.total } : null,
    advice,
  };
}

/** The part of a result that is known before the attempt has ended, which is when its pull request is written. */
export function accountOf(
  task: Task | undefined,
  line: AttemptLine | undefined,
): Proof & Pick<TaskResult, 'spec' | 'test' | 'draft' | 'cases' | 'plan' | 'replies' | 'concerns'> {
  return {
    spec: task?.spec ?? null,
    test: task?.test ?? null,
    draft: task?.draft ? draftJson(task.draft) : null,
    cases: task?.draft?.cases ?? [],
    plan: task ? planOf(task) : null,
    replies: (task?.replies ?? []).map(({ at, text, question = null, by }) => ({ at, text, question, by })),
    concerns: line?.facts?.concerns ?? [],
    ...proofOf(line),
  };
}

export function lastAttempt({ attempts }: TaskStatus): AttemptLine | undefined {
  return bestOfEachSet(attempts).at(-1);
}

export function whatItAsks(status: TaskStatus): TaskResult['asks'] {
  const { state, reason, proposal, approval, task } = status;
  if (state === 'proposed')
    return approval && proposal && isAnswered(proposal, approval, task?.draft) ? null : 'proposal';
  if (state === 'set_aside')
    return reason === 'questions' ? 'question' : reason === 'test_disputed' ? 'dispute' : 'set_aside';
  const isWaiting = (state === 'queued' || state === 'waiting') && task?.draft?.approved === false;
  return isWaiting && !task.draft?.outdated && !whyNotApprove(status) ? 'draft' : null;
}

function answersTo(status: TaskStatus, asks: TaskResult['asks']): Answer[] {
  if (status.state === 'merged' || status.state === 'closed') return [];
  // Approving the tests of a task that failed them would move nothing.
  const canApprove = (asks === 'proposal' || asks === 'dispute' || asks === 'draft') && !whyNotApprove(status);
  return canApprove ? ['approve', 'reply', 'close'] : ['reply', 'close'];
}

function commandFor(status: TaskStatus, asks: TaskResult['asks'], advice: Advice | null): string | null {
  const { id, proposal, approval, task } = status;
  const isToApprove = proposal?.waitsFor === 'approval' && !isAnswered(proposal, approval, task?.draft);
  const verbs = {
    proposal: isToApprove && 'approve',
    draft: 'approve',
    dispute: 'approve --edit',
    question: 'reply',
    set_aside: advice?.draft ? 'requeue --edit' : 'requeue',
  };
  const verb = asks && verbs[asks];
  const word = /^[\w./-]+$/.test(id) ? id : shellQuote(id);
  return verb ? `nightjar ${verb} ${id.startsWith('-') ? '-- ' : ''}${word}` : null;
}
