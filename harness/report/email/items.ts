import { clip, formatDuration, oneLine } from '../../../workers/lib/text.ts';
import { checksInWords } from '../../log/checks-made.ts';
import type { Recurring } from '../advice/recurring.ts';
import type { Advice } from '../advice/saved-advice.ts';
import { codeAsWords, counted, formatCost, formatSeconds, formatTotalCost } from '../format.ts';
import type { FaultCount, Merged, SetAside, TaskSummary } from '../summary.ts';
import { detailLimit } from './alert-email.ts';
import { type Block, code, command, facts, type Item, output, paragraph, type Span, smallPrint } from './email.ts';

/** A spec may be one long paragraph. */
const titleLimit = 140;
/** An invalid file gets a line for each mistake; the first few are enough to start on. */
const mistakeLimit = 3;
/** Enough tasks to look up a recurring cause in. */
const examples = 5;
/** Fifteen drafts must fit in a mail, and `requeue --edit` shows one whole. */
const draftLimits = { why: 300, draft: 700 };

export function setAsideEntry(task: SetAside, now: string): Item {
  return {
    name: task.id,
    blocks: [
      sentence(task.detail ?? codeAsWords(task.reason ?? task.state)),
      ...output(task.failing_lines),
      ...(task.how_close ? [paragraph(task.how_close)] : []),
      ...(task.advice ? adviceBlocks(task.advice) : []),
      facts(
        task.since && `set aside ${age(task.since, now)}`,
        task.reason && codeAsWords(task.reason),
        task.failures > 0 && counted(task.failures, 'failed attempt'),
      ),
      whereabouts(task),
      command(task.command),
    ],
  };
}

function adviceBlocks({ agent, why, draft, problem, tokens, cost }: Advice): Block[] {
  const price = `cost ${formatCost(cost)}`;
  if (!draft) return [facts(`no draft from ${agent}: ${oneLine(problem ?? '', detailLimit)}`, tokens && price)];
  return [
    sentence(`${agent} suggests (${price}): ${oneLine(why ?? '', draftLimits.why)}`),
    ...output(clip(draft, draftLimits.draft)),
  ];
}

/** Each mistake already begins with its file and line. */
export function invalidEntry(task: TaskSummary): Item {
  const mistakes = (task.detail ?? `${task.file}:${task.line}`).split('\n');
  const more = mistakes.length - mistakeLimit;
  const rest = more > 0 ? [facts(`and ${counted(more, 'more mistake')}`)] : [];
  return { name: task.id, blocks: [...mistakes.slice(0, mistakeLimit).map(sentence), ...rest] };
}

export function standingEntry(task: TaskSummary): Item {
  return {
    name: task.id,
    blocks: [sentence(task.detail ?? codeAsWords(task.reason ?? task.state)), whereabouts(task)],
  };
}

export function mergedEntry(task: Merged): Item {
  return {
    name: task.id,
    blocks: [
      ...(task.title ? [paragraph(oneLine(task.title, titleLimit))] : []),
      facts(
        task.commit && shortCommit(task.commit),
        task.agent,
        task.candidates !== null && `best of ${task.candidates} candidates`,
        counted(task.attempts, 'attempt'),
        formatSeconds(task.seconds),
        task.cost === null ? 'cost unknown' : formatTotalCost(task),
        task.tests && counted(task.tests.passed, 'test'),
        task.flaky && 'flaky: the clean run passed only when repeated',
      ),
      ...checksInWords(task.checks).map((line) => smallPrint(line)),
      ...task.remarks.map(sentence),
    ],
  };
}

export function faultsEntry({ reason, agent, count, detail }: FaultCount): Item {
  return {
    name: codeAsWords(reason),
    blocks: [sentence(detail), facts(counted(count, 'attempt'), agent && `agent ${agent}`)],
  };
}

export function recurringEntry({ cause, tasks, of, setting, remedy }: Recurring): Item {
  const more = tasks.length - examples;
  const names = `${tasks.slice(-examples).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
  return {
    name: cause,
    blocks: [paragraph(`In ${tasks.length} of ${of} recent tasks: ${names}.`), paragraph(code(setting), `: ${remedy}`)],
  };
}

export function sentence(text: string): Block {
  return paragraph(oneLine(text, detailLimit));
}

export function shortCommit(commit: string): Span {
  return code(commit.slice(0, 7));
}

function whereabouts({ file, line, branch }: TaskSummary): Block {
  const work = branch ? [' · its work is on ', code(branch)] : [];
  return { kind: 'aside', spans: [code(`${file}:${line}`), ...work] };
}

function age(since: string, now: string): string {
  const elapsed = Date.parse(now) - Date.parse(since);
  return elapsed < 60_000 ? 'just now' : `${formatDuration(elapsed - (elapsed % 60_000))} ago`;
}
