// The words of nightjar's comments. Whatever a person or a model wrote is quoted, or in a fence.
import { fenced, paragraphs } from '../../workers/lib/markdown.ts';
import { clip } from '../../workers/lib/text.ts';
import { inlineCode, quoted } from '../land/quoted.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { IssueRecord, Reply } from '../log/journal-entry.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { bareDiffLines } from '../report/diff-lines.ts';
import { keyLines } from '../report/key-lines.ts';

const limits = { words: 4000, diff: 6000 };

type Paragraphs = (string | false | undefined)[];

const howToReply = 'To answer, begin a comment here with `/nightjar`. The task then goes on from the work so far.';

/** `output` shows why a task was set aside. */
export function issueText({ text, leftOut }: IssueRecord, status: TaskStatus | undefined, output?: string): string {
  const unread = leftOut && [quoted(`${leftOut.replace(/^it\b/, 'It')}.`, limits.words)];
  if (!text || !status) return paragraphs('**nightjar has not taken this issue.**', ...(unread || []));
  const url = status.pullRequest?.url;
  return paragraphs(
    ...standing(status, output, url && `**The change has passed, and waits for you:** ${url}`),
    status.state === 'set_aside' && url && `Its pull request: ${url}`,
    status.state === 'closed' && 'To start it again, take the label off and put it on again, with the issue open.',
    ...(unread && status.state !== 'merged' ? ['nightjar goes by an earlier text of this issue.', ...unread] : []),
  );
}

export function pullRequestStanding(status: TaskStatus, output?: string): string {
  return paragraphs(...standing(status, output, '**The change has passed its checks, and waits for you.**'));
}

/** Whether a pull request has something to say that its description does not. */
export function needsPerson(status: TaskStatus): boolean {
  return status.state === 'set_aside' || status.state === 'invalid' || aboutCi(status).length > 0;
}

/** `offered` is the sentence for a pull request that waits. */
function standing(status: TaskStatus, output: string | undefined, offered: string | undefined): Paragraphs {
  const { id, state, reason, detail, answers } = status;
  const why = detail ? quoted(detail, limits.words) : undefined;
  switch (state) {
    case 'merged':
      return ['**The change has been merged.**'];
    case 'closed':
      return ['**The task is closed.**', why];
    case 'proposed':
      if (offered) return [offered, ...aboutCi(status)];
      return ['**The change has passed.**', why, `\`nightjar review ${id}\` shows it.`, howToReply];
    case 'set_aside': {
      if (reason === 'questions') return ['**nightjar has a question.**', why, howToReply];
      if (reason === 'stale') return ['**The change waits for another task.**', why];
      const lines = keyLines(output);
      return ['**nightjar could not finish this.**', why, lines ? fenced(lines) : undefined, howToReply];
    }
    case 'queued':
    case 'running': {
      const heard = answers.replies.length > 0 ? ', with every reply so far' : '';
      return [`**nightjar has this in its queue,** as \`${id}\`${heard}.`];
    }
    default:
      return ['**nightjar cannot start on this yet.**', why];
  }
}

function aboutCi({ state, proposal, answers: { ci } }: TaskStatus): string[] {
  if (state !== 'proposed' || !ci || ci.commit !== proposal?.head || ci.verdict === 'passed') return [];
  const red = `CI fails in ${ci.jobs.map(inlineCode).join(', ')}.`;
  return ci.verdict === 'excused'
    ? [`${red} It fails there without this change too, so no agent was called.`]
    : [`${red} No further round is made for that by itself: \`limits.ci_rounds\` is used up.`, howToReply];
}

/** `diff` is undefined if git no longer has the earlier commit. */
export function roundText({ commit, report }: AttemptLine, replies: Reply[], diff: string | undefined): string {
  const causes = replies.map(({ by, log }) =>
    log === undefined ? `a reply${by ? ` by ${inlineCode(by)}` : ''}` : 'red CI',
  );
  const lines = bareDiffLines(diff ?? '').map(({ text }) => text);
  return paragraphs(
    `**Revised after ${[...new Set(causes)].join(' and ')}.** ${commit} has passed the same checks.`,
    diff === '' && 'Nothing in the change is different.',
    diff && fenced(clip(lines.join('\n'), limits.diff)).replace('\n', 'diff\n'),
    report && `The agent says:\n\n${quoted(report, limits.words)}`,
  );
}

/** `closed` is the task itself, or one below it. */
export function closingText(status: TaskStatus, closed: TaskStatus): string {
  if (closed === status)
    return paragraphs('**Closed, because its task is.**', quoted(status.detail ?? '', limits.words));
  return paragraphs(
    `**Closed, because it holds the work of \`${closed.id}\`, which was declined.**`,
    'Its own work is kept. It comes back in a new pull request once that task has a new change, or is no longer among its needs.',
  );
}
