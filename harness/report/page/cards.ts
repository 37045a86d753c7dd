// One task, or one attempt, on the page.

import { clip } from '../../../workers/lib/text.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import { checksInWords } from '../../log/checks-made.ts';
import { bestOfEachSet, inSameSet } from '../../queue/candidates.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import { titleOf } from '../../tasks/title.ts';
import { attemptFacts } from '../attempt-facts.ts';
import { codeAsWords, counted, formatSeconds, formatSpend, formatTokens, formatTotalCost } from '../format.ts';
import { html, type Markup } from '../html.ts';
import { formatSize } from '../inbox/changes.ts';
import { remedyFor } from '../remedies.ts';
import type { Proposed, SetAside, TaskSummary } from '../summary.ts';
import { totalsOf } from '../totals.ts';
import { type Evidence, verbatim } from './evidence.ts';
import type { PageData } from './page-data.ts';

/** In characters. A spec or a message may be of any length. */
const limits = { sentence: 600, title: 160, spec: 3000 };

export function setAsideCard(task: SetAside, data: PageData, evidence: Evidence): Markup {
  const status = data.statuses.get(task.id);
  const last = bestOfEachSet(status?.attempts ?? []).at(-1);
  const { agent, why, draft } = task.advice ?? {};
  const remedy = remedyFor(task.reason);
  const since = task.since && `${formatSeconds(Math.max(1, (data.now - Date.parse(task.since)) / 1000))} ago`;
  return html`<article class="card"><h3>${task.id} <span class="tag failed">${codeAsWords(task.reason ?? task.state)}</span></h3>
${sentence(task.detail)}${sentence(task.how_close)}${task.failing_lines ? verbatim(task.failing_lines) : ''}${sentence(remedy && `What to do: ${remedy.todo.replaceAll('`', '')}`)}
${facts(since, task.failures > 0 && counted(task.failures, 'failed attempt'), ...fileAndBranch(task))}
${sentence(why && `Advice from ${agent}: ${why}`)}${draft ? fold('Drafted rewrite', verbatim(clip(draft, limits.spec))) : ''}${spec(status)}${last && evidence.diff(last)}${last && fold('Output', evidence.output(last))}
<pre class="command">${task.command}</pre></article>\n`;
}

export function waitingCard(task: TaskSummary & Partial<Proposed>): Markup {
  const { concerns = [], command } = task;
  const why = command && concerns.length > 0 ? concerns.map(({ text }) => text) : [task.detail];
  return html`<article><h3>${task.id} <span class="tag ${task.state}">${task.state}</span></h3>${why.flatMap((text) => sentence(text) ?? [])}${facts(...fileAndBranch(task))}${command ? html`<pre class="command">${command}</pre>` : ''}</article>\n`;
}

export function mergedCard({ line, change }: PageData['merged'][number], data: PageData, evidence: Evidence): Markup {
  const status = data.statuses.get(line.task);
  const title = status?.task ? titleOf(status.task) : change?.subject;
  const tag = change ? (change.read ? 'read' : undefined) : 'no longer on the branch';
  const reasons = change?.reasons.map(({ text }) => html`<li>${clip(text, limits.sentence)}</li>`) ?? [];
  return html`<article><h3>${line.task} ${tag && html`<span class="tag">${tag}</span>`}</h3>${sentence(title && clip(title, limits.title))}
${facts(
  line.commit && html`<code>${line.commit.slice(0, 7)}</code>`,
  change && formatSize(change),
  line.agent,
  formatSeconds(line.seconds),
  line.candidate ? `best of ${line.candidate.of} candidates, ${costOfSet(line, data)}` : cost(line),
)}
${reasons.length > 0 ? html`<ul class="reasons">${reasons}</ul>` : ''}${(line.remarks ?? []).map((remark) => html`<blockquote>${sentence(remark)}</blockquote>`)}${spec(status)}${evidence.diff(line)}</article>\n`;
}

/** The anchor is inside the fold, so that a link from the timeline opens it. */
export function attemptRow(line: AttemptLine, number: number, evidence: Evidence): Markup {
  const { task, attempt, outcome, reason, agent, assigned, tests, tokens, phases } = line;
  const clock = new Date(line.started).toLocaleTimeString('en-GB', { timeStyle: 'short' });
  const ending = reason === 'passed' ? outcome : `${outcome}: ${reason}`;
  return html`<details class="attempt"><summary><time class="quiet">${clock}</time><span><i class="dot ${outcome}"></i>${task} <span class="quiet">#${attempt}</span></span><span class="quiet">${codeAsWords(ending)}</span><span class="quiet value">${formatSeconds(line.seconds)}</span></summary>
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
  return text ? html`<p>${clip(text, limits.sentence)}</p>` : undefined;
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

function fileAndBranch({ file, line, branch }: TaskSummary): (Markup | null)[] {
  return [html`<code>${file}:${line}</code>`, branch === null ? null : html`branch <code>${branch}</code>`];
}

function spec(status: TaskStatus | undefined): Markup | undefined {
  const task = status?.task;
  if (!task) return undefined;
  const texts = [task.spec, `$ ${task.test}`].map((text) => verbatim(clip(text, limits.spec)));
  return fold('Spec and test', texts);
}

function costOfSet(winner: AttemptLine, { lines }: PageData): string {
  const effort = totalsOf(lines.filter((line) => inSameSet(winner, line)));
  return effort.cost === null ? 'cost unknown' : `${formatTotalCost(effort)} together`;
}

function cost(line: AttemptLine): string {
  return line.cost === null ? 'cost unknown' : formatSpend(line);
}
