// What the morning email says of one task, one kind of fault or one recurring problem.

import { firstFew, oneLine } from '../../../workers/lib/text.ts';
import { awaitsApproval } from '../../log/attempt-line.ts';
import { type ChecksMade, skippedChecks } from '../../log/checks-made.ts';
import type { Recurring } from '../advice/recurring.ts';
import {
  type Block,
  code,
  command,
  detailLimit,
  diff,
  facts,
  note,
  output,
  paragraph,
  sentence,
  smallPrint,
  whatToDo,
} from '../blocks.ts';
import { bareDiffLines } from '../diff-lines.ts';
import { codeAsWords, counted } from '../format.ts';
import { formatSize, type LandedChange } from '../inbox/changes.ts';
import type { Risk } from '../inbox/risk.ts';
import type { FaultCount, FlakyTest } from '../incidents.ts';
import { describeReport } from '../proof-text.ts';
import * as part from '../result/parts.ts';
import type { Proof, TaskResult, TaskSummary } from '../result/result.ts';
import type { Merged } from '../summary.ts';
import type { Item } from './email.ts';

/** A spec may be one long paragraph. */
const titleLimit = 140;
/** Fifteen results must fit in an email. `review` shows each one whole. */
const room: part.Room = { sentence: detailLimit, text: 600, item: titleLimit, cases: 10, replies: 1 };
/** About two screens of a phone. A longer diff is left out, since half of one would mislead. */
export const shortDiff = { lines: 50, characters: 3000 };
const reportLimit = 300;
/** An invalid file gets a line for each mistake; the first few are enough to start on. */
const mistakeLimit = 3;
/** Enough tasks to look up a recurring cause in. */
const exampleLimit = 5;
/** The inbox's signals that a merge's other lines do not already cover. */
const notedSignals = ['concerns', 'tests', 'manifests', 'binary', 'escalated'];

/** Tasks that share a reason share its remedy, so only the first of them has `withRemedy`. */
export function setAsideItem(task: TaskResult, now: number, withRemedy: boolean): Item {
  // With no progress to report, the sentence on the best attempt would only repeat the detail.
  const progress = task.score || task.steps ? task.how_close : null;
  return {
    name: task.id,
    blocks: [
      ...part.why(task, room),
      ...part.replies(task, room),
      ...part.warnings(task, room),
      ...output(task.failing_lines),
      ...(progress ? [paragraph(progress)] : []),
      ...(withRemedy ? whatToDo(task.reason) : []),
      ...part.advice(task, room),
      part.failureCount(task, now),
      part.place(task),
      ...part.nextStep(task),
    ],
  };
}

/** Each mistake already begins with its file and line. */
export function invalidItem(task: TaskSummary): Item {
  const mistakes = (task.detail ?? `${task.file}:${task.line}`).split('\n');
  const more = mistakes.length - mistakeLimit;
  const rest = more > 0 ? [facts(`and ${counted(more, 'more mistake')}`)] : [];
  return { name: task.id, blocks: [...mistakes.slice(0, mistakeLimit).map(sentence), ...rest] };
}

export function blockedItem(task: TaskSummary, withRemedy: boolean): Item {
  return {
    name: task.id,
    blocks: [...part.why(task, room), ...(withRemedy ? whatToDo(task.reason) : []), part.place(task)],
  };
}

export function proposedItem(task: TaskResult, now: number, withRemedy: boolean): Item {
  // The section itself says how to approve, so the remedy is for the other ways to wait.
  const isElsewhere = !awaitsApproval(task);
  return {
    name: task.id,
    blocks: [
      ...part.why(task, room),
      ...part.spec(task, room),
      ...part.replies(task, room),
      ...part.plan(task, room),
      ...part.cases(task, room),
      ...part.warnings(task, room),
      ...agentSays(task),
      part.size(task, now),
      ...diffIfShort(task),
      ...(isElsewhere ? [...(withRemedy ? whatToDo(task.reason) : []), part.place(task)] : []),
      ...part.nextStep(task),
    ],
  };
}

function diffIfShort(task: TaskResult): Block[] {
  const isShort = (text?: string): boolean =>
    text !== undefined && text.length <= shortDiff.characters && bareDiffLines(text).length <= shortDiff.lines;
  if (isShort(task.diff))
    return [...(task.diff_since_reply === '' ? part.changedSinceReply(task) : []), ...diff(task.diff)];
  const since = isShort(task.diff_since_reply)
    ? [smallPrint('Since your reply:'), ...part.changedSinceReply(task)]
    : [];
  return [...since, smallPrint('The whole change: ', code(`nightjar review ${task.id}`))];
}

function agentSays({ report }: Proof): Block[] {
  const said = describeReport(report, reportLimit);
  return said ? [smallPrint(said)] : [];
}

/** What changed, its size, and what is unusual. `common` holds for every merge, and is said once elsewhere. */
export function mergedItem(
  task: Merged,
  change: (LandedChange & Risk) | undefined,
  common: { checks: ChecksMade; agent?: string | null },
): Item {
  const ownChecks = Object.fromEntries(Object.entries(task.checks).filter(([name]) => !(name in common.checks)));
  const isSaid = (signal: string): boolean => signal === 'tests' && task.test_edits.length > 0;
  const signals = change?.reasons.filter(({ signal }) => notedSignals.includes(signal) && !isSaid(signal)) ?? [];
  const unusual = [
    ...signals.map(({ text }) => `${text.replace(/^./, (first) => first.toUpperCase())}.`),
    ...skippedChecks(ownChecks),
  ];
  return {
    name: task.id,
    blocks: [
      ...part.testEdits(task, room),
      ...(task.title ? [paragraph(oneLine(task.title, titleLimit))] : []),
      facts(
        change && formatSize(change),
        task.commit && code(task.commit.slice(0, 7)),
        !common.agent && task.agent,
        task.candidates !== null && `best of ${task.candidates} candidates`,
        task.attempts > 1 && counted(task.attempts, 'attempt'),
        ownChecks.hidden === 'passed' && 'passed hidden tests',
      ),
      ...unusual.map((text) => note(text)),
      ...part.warnings(task, room),
      ...agentSays(task),
    ],
  };
}

export function faultItem({ reason, agent, count, detail, failing_lines }: FaultCount): Item {
  // A failing target has a section of its own.
  const lines = reason === 'base_red' ? [] : output(failing_lines);
  return {
    name: codeAsWords(reason),
    blocks: [
      sentence(detail),
      ...lines,
      ...whatToDo(reason),
      facts(counted(count, 'attempt'), agent && `agent ${agent}`),
    ],
  };
}

export function flakyItem({ name, failures, command: toQueue }: FlakyTest): Item {
  const unnamed = name ? [] : [paragraph("nightjar could not read the tests' names, so it repeated whole runs.")];
  return {
    name: oneLine(name ?? 'The suite', titleLimit),
    blocks: [facts(`${counted(failures, 'failure')} by chance`), ...unnamed, command(toQueue)],
  };
}

export function recurringItem({ cause, tasks, of, setting, remedy }: Recurring): Item {
  const names = firstFew(tasks.toReversed(), exampleLimit);
  return {
    name: cause,
    blocks: [paragraph(`In ${tasks.length} of ${of} recent tasks: ${names}.`), paragraph(code(setting), `: ${remedy}`)],
  };
}
