// What the morning email says of one task, one kind of fault or one recurring problem.

import { clip, firstFew, formatDuration, oneLine } from '../../../workers/lib/text.ts';
import { awaitsApproval } from '../../log/attempt-line.ts';
import { type ChecksMade, skippedChecks } from '../../log/checks-made.ts';
import type { Recurring } from '../advice/recurring.ts';
import type { Advice } from '../advice/saved-advice.ts';
import {
  type Block,
  code,
  command,
  detailLimit,
  facts,
  note,
  output,
  paragraph,
  sentence,
  smallPrint,
  whatToDo,
} from '../blocks.ts';
import { codeAsWords, counted, formatSpend } from '../format.ts';
import { formatSize, type LandedChange } from '../inbox/changes.ts';
import type { Risk } from '../inbox/risk.ts';
import type { FaultCount, FlakyTest } from '../incidents.ts';
import { describeReport, describeUntested } from '../proof-text.ts';
import type { Merged, Proposed, SetAside, TaskSummary } from '../summary.ts';
import type { Item } from './email.ts';

/** A spec may be one long paragraph. */
const titleLimit = 140;
/** `show` has all the cases, and all of the agent's words. */
const caseLimit = 10;
const reportLimit = 300;
/** An invalid file gets a line for each mistake; the first few are enough to start on. */
const mistakeLimit = 3;
/** Enough tasks to look up a recurring cause in. */
const exampleLimit = 5;
/** Fifteen drafts must fit in an email, and `requeue --edit` shows one whole. */
const draftLimits = { why: 300, draft: 700 };
/** The inbox's signals that a merge's other lines do not already cover. */
const notedSignals = ['concerns', 'tests', 'manifests', 'binary', 'escalated'];

/** Tasks that share a reason share its remedy, so only the first of them has `withRemedy`. */
export function setAsideItem(task: SetAside, now: string, withRemedy: boolean): Item {
  // With no progress to report, the sentence on the best attempt would only repeat the detail.
  const progress = task.score || task.steps ? task.how_close : null;
  return {
    name: task.id,
    blocks: [
      detailOf(task),
      ...(task.first_reason ? [sentence(`In an earlier attempt: ${task.first_reason}`)] : []),
      ...output(task.failing_lines),
      ...(progress ? [paragraph(progress)] : []),
      ...(withRemedy ? whatToDo(task.reason) : []),
      ...(task.advice ? adviceBlocks(task.advice) : []),
      facts(
        task.reason && code(task.reason),
        task.failures > 0 && counted(task.failures, 'failed attempt'),
        task.since && `set aside ${age(task.since, now)}`,
      ),
      fileAndBranch(task),
      command(task.command),
    ],
  };
}

function adviceBlocks({ agent, why, draft, problem, tokens, cost, estimated }: Advice): Block[] {
  const price = `cost ${formatSpend({ cost, estimated })}`;
  if (!draft) return [facts(`${agent} drafted no rewrite: ${oneLine(problem ?? '', detailLimit)}`, tokens && price)];
  return [
    sentence(`${agent} suggests (${price}): ${oneLine(why ?? '', draftLimits.why)}`),
    ...output(clip(draft, draftLimits.draft)),
  ];
}

/** Each mistake already begins with its file and line. */
export function invalidItem(task: TaskSummary): Item {
  const mistakes = (task.detail ?? `${task.file}:${task.line}`).split('\n');
  const more = mistakes.length - mistakeLimit;
  const rest = more > 0 ? [facts(`and ${counted(more, 'more mistake')}`)] : [];
  return { name: task.id, blocks: [...mistakes.slice(0, mistakeLimit).map(sentence), ...rest] };
}

export function waitingItem(task: TaskSummary, index: number, all: TaskSummary[]): Item {
  const isFirst = all.findIndex(({ reason }) => reason === task.reason) === index;
  return { name: task.id, blocks: [detailOf(task), ...(isFirst ? whatToDo(task.reason) : []), fileAndBranch(task)] };
}

export function proposedItem(task: Proposed, index: number, all: Proposed[]): Item {
  const { id, cases, branch, reason, detail } = task;
  if (!awaitsApproval({ reason: reason ?? '' })) {
    const { blocks } = waitingItem(task, index, all);
    return { name: id, blocks: blocks.toSpliced(1, 0, ...notesOn(task)) };
  }
  const more = cases.length - caseLimit;
  return {
    name: id,
    blocks: [
      // One by one, so that a long one cannot push the others out.
      ...(task.concerns.length > 0 && task.command ? task.concerns.map(({ text }) => note(text)) : [detailOf(task)]),
      ...cases.slice(0, caseLimit).map((each) => paragraph(`• ${oneLine(each, titleLimit)}`)),
      ...(more > 0 ? [facts(`and ${counted(more, 'more case')}`)] : []),
      ...task.remarks.filter((remark) => !detail?.includes(remark)).map(note),
      ...notesOn(task),
      ...(branch ? [smallPrint('The change: ', code(`git show ${branch}`))] : []),
      ...(cases.length > 0 ? [smallPrint('All its tests: ', code(`nightjar show ${id}`))] : []),
      ...(task.command ? [command(task.command)] : []),
    ],
  };
}

function notesOn({ untested, report }: Merged | Proposed): Block[] {
  const [unnoticed, said] = [describeUntested(untested), describeReport(report, reportLimit)];
  return [...(unnoticed ? [note(unnoticed)] : []), ...(said ? [smallPrint(said)] : [])];
}

/** What changed, its size, and what is unusual. `common` holds for every merge, and is said once elsewhere. */
export function mergedItem(
  task: Merged,
  change: (LandedChange & Risk) | undefined,
  common: { checks: ChecksMade; agent?: string | null },
): Item {
  const ownChecks = Object.fromEntries(Object.entries(task.checks).filter(([name]) => !(name in common.checks)));
  const signals = change?.reasons.filter(({ signal }) => notedSignals.includes(signal)) ?? [];
  const unusual = [
    ...(task.flaky ? ['Flaky: a check failed by chance, and passed when it was repeated.'] : []),
    ...signals.map(({ text }) => `${text.replace(/^./, (first) => first.toUpperCase())}.`),
    ...skippedChecks(ownChecks),
    ...task.remarks,
  ];
  return {
    name: task.id,
    blocks: [
      ...(task.title ? [paragraph(oneLine(task.title, titleLimit))] : []),
      facts(
        change && formatSize(change),
        task.commit && code(task.commit.slice(0, 7)),
        !common.agent && task.agent,
        task.candidates !== null && `best of ${task.candidates} candidates`,
        task.attempts > 1 && counted(task.attempts, 'attempt'),
        ownChecks.hidden === 'passed' && 'passed hidden tests',
      ),
      ...unusual.map(note),
      ...notesOn(task),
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

function detailOf({ detail, reason, state }: TaskSummary): Block {
  return sentence(detail ?? codeAsWords(reason ?? state));
}

function fileAndBranch({ file, line, branch }: TaskSummary): Block {
  return smallPrint(code(`${file}:${line}`), ...(branch ? [' · branch ', code(branch)] : []));
}

function age(since: string, now: string): string {
  const elapsed = Date.parse(now) - Date.parse(since);
  return elapsed < 60_000 ? 'just now' : `${formatDuration(elapsed - (elapsed % 60_000))} ago`;
}
