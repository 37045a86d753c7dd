// One task, or one attempt, on the page.

import { clip } from '../../../workers/lib/text.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import { checksInWords } from '../../log/checks-made.ts';
import { inSameSet } from '../../queue/candidates.ts';
import { titleOf } from '../../tasks/title.ts';
import { attemptFacts } from '../attempt-facts.ts';
import { type Block, output, paragraph, quote, smallPrint, whatToDo } from '../blocks.ts';
import { codeAsWords, counted, formatSeconds, formatSpend, formatTokens, formatTotalCost } from '../format.ts';
import { html, type Markup } from '../html.ts';
import { formatSize } from '../inbox/changes.ts';
import * as part from '../result/parts.ts';
import { accountOf, lastAttempt, type TaskResult, type TaskSummary } from '../result/result.ts';
import { totalsOf } from '../totals.ts';
import { coloured, type Evidence, verbatim } from './evidence.ts';
import type { PageData } from './page-data.ts';

/** A spec or a message may be of any length. */
const room: part.Room = { sentence: 600, text: 3000, item: 300, cases: 50, replies: 5 };
const titleLimit = 160;

export function setAsideCard(task: TaskResult, data: PageData, evidence: Evidence): Markup {
  const status = data.statuses.get(task.id);
  const last = status && lastAttempt(status);
  return html`<article class="card"><h3>${task.id} <span class="tag failed">${codeAsWords(task.reason ?? task.state)}</span></h3>
${blocks(
  part.why(task, room),
  part.replies(task, room),
  part.warnings(task, room),
  task.how_close ? paragraph(task.how_close) : [],
  output(task.failing_lines),
  whatToDo(task.reason),
  part.advice(task, room),
  part.failureCount(task, data.now),
  part.place(task),
)}${specAndTest(task)}${last && evidence.diff(last)}${last && fold('Output', evidence.output(last))}
${blocks(part.nextStep(task))}</article>\n`;
}

export function proposalCard(task: TaskResult, { now }: PageData, evidence: Evidence): Markup {
  const checks = [
    ...part.checks(task, true).map((text) => smallPrint(text)),
    ...output(task.test && clip(`$ ${task.test}`, room.text)),
  ];
  return html`<article>${heading(task)}${blocks(
    part.why(task, room),
    part.spec(task, room),
    part.replies(task, room),
    part.plan(task, room),
    part.cases(task, room),
    part.warnings(task, room),
    task.diff_since_reply === '' ? part.changedSinceReply(task) : [],
    part.size(task, now),
    part.place(task),
  )}${[
    evidence.freshDiff('Since your reply', task.diff_since_reply),
    ...(task.step_diffs ?? []).map((text, at) => evidence.freshDiff(`Step ${at + 1}`, text)),
    evidence.freshDiff('Diff', task.diff),
    evidence.freshDiff('Drafted tests', task.draft_diff),
    checks.length > 0 ? fold('Evidence', blocks(checks)) : undefined,
    task.report ? fold("The agent's words", blocks(quote(task.report))) : undefined,
  ]}${blocks(part.nextStep(task))}</article>\n`;
}

/** For a task that is invalid or blocked. */
export function stuckCard(task: TaskSummary): Markup {
  return html`<article>${heading(task)}${blocks(part.why(task, room), part.place(task))}</article>\n`;
}

function heading({ id, state }: TaskSummary): Markup {
  return html`<h3>${id} <span class="tag ${state}">${state}</span></h3>`;
}

export function mergedCard({ line, change }: PageData['merged'][number], data: PageData, evidence: Evidence): Markup {
  const status = data.statuses.get(line.task);
  const title = status?.task ? titleOf(status.task) : change?.subject;
  const tag = change ? (change.read ? 'read' : undefined) : 'no longer on the branch';
  const reasons = change?.reasons.map(({ text }) => html`<li>${clip(text, room.sentence)}</li>`) ?? [];
  return html`<article><h3>${line.task} ${tag && html`<span class="tag">${tag}</span>`}</h3>${blocks(part.testEdits(line.facts ?? {}, room))}${sentence(title && clip(title, titleLimit))}
${facts(
  line.commit && html`<code>${line.commit.slice(0, 7)}</code>`,
  change && formatSize(change),
  line.agent,
  formatSeconds(line.seconds),
  line.candidate ? `best of ${line.candidate.of} candidates, ${costOfSet(line, data)}` : cost(line),
)}
${reasons.length > 0 ? html`<ul class="reasons">${reasons}</ul>` : ''}${(line.remarks ?? []).map((remark) => html`<blockquote>${sentence(remark)}</blockquote>`)}${specAndTest(accountOf(status?.task, line))}${evidence.diff(line)}</article>\n`;
}

/** The anchor is inside the fold, so that a link from the timeline opens it. */
export function attemptRow(line: AttemptLine, number: number, isRebuild: boolean, evidence: Evidence): Markup {
  const { task, attempt, outcome, reason, agent, assigned, tests, tokens, phases } = line;
  const clock = new Date(line.started).toLocaleTimeString('en-GB', { timeStyle: 'short' });
  const ending = isRebuild ? 'rebuilt' : reason === 'passed' ? outcome : `${outcome}: ${reason}`;
  return html`<details class="attempt"><summary><time class="quiet">${clock}</time><span><i class="dot ${isRebuild ? 'rebuilt' : outcome}"></i>${task} <span class="quiet">#${attempt}</span></span><span class="quiet">${codeAsWords(ending)}</span><span class="quiet value">${formatSeconds(line.seconds)}</span></summary>
<div id="a${number}">${sentence(line.detail)}${facts(
    agent && `${agent} (${assigned})`,
    ...attemptFacts(line),
    counted(line.rounds, 'round'),
    tests && `${tests.passed} of ${counted(tests.total, 'test')} passed`,
    cost(line),
    tokens && formatTokens(tokens),
  )}${facts(...Object.entries(phases).map(([phase, seconds]) => `${codeAsWords(phase)} ${formatSeconds(seconds)}`))}${facts(
    checksInWords(line.checks ?? {}).join(' '),
  )}${outcome === 'merged' ? '' : evidence.diff(line)}${evidence.output(line)}</div></details>\n`;
}

export function sentence(text: string | null | undefined): Markup | undefined {
  return text ? html`<p>${clip(text, room.sentence)}</p>` : undefined;
}

export function fold(title: string, content: Markup | Markup[]): Markup {
  return html`<details class="fold"><summary>${title}</summary>${content}</details>`;
}

function facts(...items: (Markup | string | false | null | undefined)[]): Markup | undefined {
  const known = items.flatMap((item) => item || []);
  return known.length > 0
    ? html`<p class="quiet">${known.map((item, index) => html`<span class="fact">${item}${index < known.length - 1 ? ' ·' : ''}</span> `)}</p>`
    : undefined;
}

function blocks(...parts: (Block | Block[])[]): Markup[] {
  return parts.flat().map((block) => {
    if ('spans' in block) {
      const spans = block.spans.map((span) => (typeof span === 'string' ? span : html`<code>${span.code}</code>`));
      if (block.kind === 'note') return html`<p class="warning">${spans}</p>`;
      return block.kind === 'small' ? html`<p class="quiet">${spans}</p>` : html`<p>${spans}</p>`;
    }
    if (block.kind === 'quote') return html`<blockquote>${block.text}</blockquote>`;
    if (block.kind === 'command') return html`<pre class="command">${block.text}</pre>`;
    return block.kind === 'diff' ? coloured(block.text) : verbatim(block.text);
  });
}

function specAndTest(task: Pick<TaskResult, 'spec' | 'test' | 'cases'>): Markup | undefined {
  const test = output(task.test && clip(`$ ${task.test}`, room.text));
  if (task.spec === null) return undefined;
  return fold(task.test ? 'Spec and test' : 'Spec', blocks(part.spec(task, room), part.cases(task, room), test));
}

function costOfSet(winner: AttemptLine, { lines }: PageData): string {
  const effort = totalsOf(lines.filter((line) => inSameSet(winner, line)));
  return effort.cost === null ? 'cost unknown' : `${formatTotalCost(effort)} together`;
}

function cost(line: AttemptLine): string {
  return line.cost === null ? 'cost unknown' : formatSpend(line);
}
