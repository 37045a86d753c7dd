import { groupBy } from '../../../workers/lib/collections.ts';
import { type AttemptLine, endedAt } from '../../log/attempt-line.ts';
import { codeAsWords, formatSeconds } from '../format.ts';
import { html, type Markup } from '../html.ts';
import { formatCount, outcomesOf } from '../stats/sentences.ts';
import { cssPercent } from './charts.ts';
import type { PageData } from './page-data.ts';

/** More rows than fit a screen are no overview, so a busy night shares rows between tasks. */
const maxRows = 30;
/** As many clock times as fit a phone. */
const maxTicks = 4;
const tickSeconds = [1, 2, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
const day = 86_400_000;

export function timeline({ lines, rebuilds, from, to, runStats }: PageData): Markup {
  const span = Math.max(to - from, 1);
  const place = (time: number): string => cssPercent((time - from) / span);
  const ticks = ticksOf(from, span);
  const grid = ticks.map(({ time }) => html`<line x1="${place(time)}" x2="${place(time)}" y2="100%"/>`);
  const numbers = new Map(lines.map((line, index) => [line, index]));
  const kind = (line: AttemptLine): string => (rebuilds.has(line) ? 'rebuilt' : line.outcome);
  const bar = (line: AttemptLine): Markup =>
    html`<a href="#a${numbers.get(line)}"><title>${line.task} #${line.attempt}: ${codeAsWords(kind(line))}, ${codeAsWords(line.reason)}, ${formatSeconds(line.seconds)}</title><rect class="${kind(line)}" x="${place(Date.parse(line.started))}" y="20%" width="${cssPercent(Math.max((line.seconds * 1000) / span, 0.003))}" height="60%" rx="2"/></a>`;

  const byTask = [...groupBy(lines, ({ task }) => task)];
  const rows = byTask.length <= maxRows ? byTask : lanesOf(lines).map((lane) => ['', lane] as const);
  return html`<div class="timeline ${byTask.length <= maxRows ? '' : 'lanes'}">
${rows.map(([name, own]) => html`<span title="${name}">${name}</span><svg>${grid}${own.map(bar)}</svg>\n`)}
<span></span><svg>${ticks.map(({ time, label }) => html`<text x="${place(time)}" y="16">${label}</text>`)}</svg></div>
<p class="legend">${outcomesOf(runStats).map((each) => html`<span><i class="dot ${each.reason}"></i>${formatCount(each)}</span>`)}</p>`;
}

/** Attempts that overlap go on different lanes, for as long as there is room. */
function lanesOf(lines: AttemptLine[]): AttemptLine[][] {
  const lanes: AttemptLine[][] = [];
  for (const line of lines) {
    const free = lanes.find((lane) => lane.slice(-1).every((last) => endedAt(last) <= Date.parse(line.started)));
    const lane = free ?? lanes[maxRows - 1];
    if (lane) lane.push(line);
    else lanes.push([line]);
  }
  return lanes;
}

/** At round local times. */
function ticksOf(from: number, span: number): { time: number; label: string }[] {
  const steps = tickSeconds.map((seconds) => seconds * 1000);
  const step = steps.find((each) => span / each <= maxTicks) ?? Math.ceil(span / maxTicks / day) * day;
  const offset = new Date(from).getTimezoneOffset() * 60_000;
  const first = Math.ceil((from - offset) / step) * step + offset;
  const format: Intl.DateTimeFormatOptions =
    step >= day
      ? { day: 'numeric', month: 'short' }
      : {
          weekday: span > day ? 'short' : undefined,
          hour: '2-digit',
          minute: '2-digit',
          second: step < 60_000 ? '2-digit' : undefined,
        };
  return Array.from({ length: Math.floor((from + span - first) / step) + 1 }, (_, index) => {
    const time = first + index * step;
    return { time, label: new Date(time).toLocaleString('en-GB', format) };
  });
}
