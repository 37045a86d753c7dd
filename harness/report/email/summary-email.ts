import { oneLine } from '../../../workers/lib/text.ts';
import type { RunEnd } from '../../log/journal-entry.ts';
import { redactorOfProject } from '../../project/copied-files.ts';
import type { Project } from '../../project/project.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import { type Block, code, command, paragraph, smallPrint, withCode } from '../blocks.ts';
import { counted, formatTotalCost } from '../format.ts';
import { type LandedChange, landedChanges, sizeOf } from '../inbox/changes.ts';
import { keyLines } from '../key-lines.ts';
import { withDiffs, withDraftEdits, withSizes } from '../result/diffs.ts';
import type { TaskResult } from '../result/result.ts';
import type { Run } from '../runs.ts';
import { type Summary, summarize } from '../summary.ts';
import type { Section } from './email.ts';
import { shortDiff } from './items.ts';
import { type RenderedEmail, renderEmail } from './render.ts';
import { sectionsOf } from './sections.ts';
import { headlineOf, type RunStatus, runStatus, subjectOf } from './subject.ts';

/** A run that ended early gives its own reason instead. */
const statusSentences: Partial<Record<RunStatus, string>> = {
  drained: 'The run finished.',
  running: 'The run is still going.',
  killed: 'The run was killed. The next run continues its work.',
  none: 'There has been no run yet.',
};

/** Room for a failing target's remedy and its likely causes. */
const statusLimit = 1200;

/** Gmail hides what comes after this. */
const mostBytes = 100_000;
/** Of the proposals, and of the set-aside tasks. */
const mostInFull = 15;

/** The morning email. `end` is how the latest run is ending, when the journal does not say so yet. */
export async function morningEmail(
  project: Project,
  statuses: readonly TaskStatus[],
  end?: RunEnd,
): Promise<RenderedEmail> {
  const summary = summarize(
    { root: project.root, suite: project.settings.suite, logs: project.logs, statuses, now: Date.now(), end },
    keyLines,
  );
  const tasks = new Set(summary.merged.map(({ id }) => id));
  // The email must go out even when git is what broke. It then lacks the sizes and the diffs.
  const [changes, set_aside, proposed] = await Promise.all([
    tasks.size > 0 ? landedChanges(project, statuses, tasks).catch(() => []) : [],
    withDraftEdits(project, statuses, summary.set_aside).catch(() => summary.set_aside),
    withSizes(project, statuses, summary.proposed)
      .then((sized) => withDiffs(project, statuses, sized, mayHaveShortDiff))
      .catch(() => summary.proposed),
  ]);
  // A spec is quoted as the user wrote it.
  const redact = await redactorOfProject(project);
  const email = summaryEmail({ ...summary, set_aside, proposed }, changes);
  return { ...email, subject: redact(email.subject), text: redact(email.text), html: redact(email.html) };
}

function mayHaveShortDiff({ files, replies }: TaskResult, index: number): boolean {
  if (!files || index >= mostInFull) return false;
  const { added, removed } = sizeOf({ files });
  return added + removed <= shortDiff.lines || replies.length > 0;
}

/** If it would be cut, fewer results are shown in full. */
export function summaryEmail(summary: Summary, changes: readonly LandedChange[] = []): RenderedEmail {
  for (let inFull = mostInFull; ; inFull = Math.floor(inFull * 0.7)) {
    const email = emailWith(summary, sectionsOf(summary, changes, inFull));
    if (inFull === 1 || Buffer.byteLength(email.html) < mostBytes) return email;
  }
}

function emailWith(summary: Summary, sections: Section[]): RenderedEmail {
  const run = summary.runs.at(-1);
  const headline = headlineOf(summary);
  const status = statusSentences[runStatus(run)] ?? run?.end?.detail;
  // A long email's last section is many screens away.
  const cost = summary.total.cost ? ` · cost ${formatTotalCost(summary.total)}` : '';
  return renderEmail({
    subject: subjectOf(summary.repository, headline),
    headline: headline.replace(/^./, (first) => first.toUpperCase()),
    opening: [
      paragraph(...withCode(oneLine([whatNeedsYou(summary), status].filter(Boolean).join(' '), statusLimit))),
      ...(summary.proposed.length + summary.set_aside.length > 0 ? [command('nightjar review')] : []),
      ...killedBefore(summary.runs.slice(0, -1)),
      smallPrint('nightjar in ', code(summary.repository), run ? ` · started ${localTime(run.started)}` : '', cost),
    ],
    sections,
  });
}

function whatNeedsYou({
  runs,
  set_aside,
  invalid,
  proposed,
  blocked,
  red_base,
  recurring,
  vanished,
  failing_lint,
}: Summary): string {
  const count = set_aside.length + invalid.length + proposed.length + blocked.length + vanished.length;
  if (count > 0) return `${counted(count, 'task')} ${count === 1 ? 'needs' : 'need'} you.`;
  if (failing_lint.length > 0) return 'Lint fails on the target branch.';
  return runStatus(runs.at(-1)) === 'drained' && !red_base && recurring.length === 0 ? 'No task needs you.' : '';
}

function killedBefore(runs: Run[]): Block[] {
  const [first] = runs;
  if (!first) return [];
  const since = localTime(first.started);
  return [
    runs.length === 1
      ? paragraph(`The previous run (${since}) was killed. Its work is counted here.`)
      : paragraph(`The previous ${runs.length} runs (from ${since}) were killed. Their work is counted here.`),
  ];
}

function localTime(time: string): string {
  return new Date(time).toLocaleString('en-GB', {
    weekday: 'short',
    day: 'numeric',
    month: 'short',
    hour: '2-digit',
    minute: '2-digit',
    timeZoneName: 'short',
  });
}
