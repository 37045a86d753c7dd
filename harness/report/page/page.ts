import { createHash } from 'node:crypto';
import type { Logs } from '../../log/logs.ts';
import { formatSeconds, formatTotalCost } from '../format.ts';
import { html, type Markup } from '../html.ts';
import type { Run } from '../runs.ts';
import { attemptRow, fold, mergedCard, proposalCard, sentence, setAsideCard, stuckCard } from './cards.ts';
import { charts } from './charts.ts';
import { Evidence, verbatim } from './evidence.ts';
import type { PageData } from './page-data.ts';
import { style } from './style.ts';
import { timeline } from './timeline.ts';

/** How many of a list stand open. The rest are folded away in batches. */
const shown = { setAside: 8, waiting: 8, merged: 12, attempts: 40, batch: 100 };

const styleHash = createHash('sha256').update(style.toString()).digest('base64');
/** Should escaping ever fail, the page still runs nothing and fetches nothing. */
const policy = `default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'`;

const states: Record<Run['state'], string | undefined> = {
  ended: undefined,
  running: 'The run is still going.',
  killed: 'The run was killed.',
};

interface Section {
  title: string;
  count?: number;
  note?: string;
  body: Markup | Markup[];
}

export function renderPage(data: PageData, logs: Logs): string {
  const { repository, runs, from, to, now, runStats, merged, undone, setAside, proposed } = data;
  const counts = [
    `${runStats.outcomes.merged - undone} merged`,
    undone > 0 && `${undone} reverted`,
    proposed > 0 && `${proposed} proposed`,
    setAside.length > 0 && `${setAside.length} set aside`,
  ];
  const headline = counts.filter(Boolean).join(', ');
  const when = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
  const last = runs.at(-1);
  const sections = sectionsOf(data, new Evidence(logs)).filter(({ body }) => [body].flat().length > 0);
  const figures = {
    Attempts: runStats.total.attempts,
    'Unread merges': merged.filter(({ change }) => change && !change.read).length,
    Time: formatSeconds((to - from) / 1000),
    Cost: formatTotalCost(runStats.total),
  };
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${repository}: ${headline}</title>
<style>${style}</style>
</head>
<body>
<header>
<p class="quiet"><b>${repository}</b> · ${when.formatRange(from, to)}</p>
<h1>${headline}</h1>
${sentence(last?.end?.detail ?? states[last?.state ?? 'ended'])}
<dl>${Object.entries(figures).map(([name, value]) => html`<div><dt class="quiet">${name}</dt><dd>${value}</dd></div>`)}</dl>
<nav>${sections.map(({ title }, index) => html`<a href="#s${index}">${title}</a>`)}</nav>
</header>
<main>
${sections.map(section)}</main>
<footer class="quiet">Written by nightjar on ${when.format(now)}, ${when.resolvedOptions().timeZone} time, for run ${runs.map(({ id }) => id).join(', ')}.</footer>
</body>
</html>
`.toString();
}

function sectionsOf(data: PageData, evidence: Evidence): Section[] {
  const { setAside, redBase, proposals, stuck, merged, lines, rebuilds } = data;
  const cards = setAside.map((task) => setAsideCard(task, data, evidence));
  const waiting = [...proposals.map((task) => proposalCard(task, data, evidence)), ...stuck.map(stuckCard)];
  const changes = merged.map((each) => mergedCard(each, data, evidence));
  const attempts = lines.map((line, number) => attemptRow(line, number, rebuilds.has(line), evidence));
  const red =
    redBase && html`${sentence(redBase.detail)}${redBase.failing_lines ? verbatim(redBase.failing_lines) : ''}`;
  return [
    listing(
      'Set aside',
      cards,
      shown.setAside,
      'Closest to passing first. Edit the task and run its command, or reply or close.',
    ),
    ...(red ? [{ title: 'The target branch is failing', body: red }] : []),
    listing(
      'Waiting for you',
      waiting,
      shown.waiting,
      proposals.length > 0 ? 'Riskiest first. Answer them with nightjar review.' : undefined,
    ),
    ...(lines.length > 0 ? [{ title: 'Timeline', body: timeline(data) }] : []),
    listing('Merged', changes, shown.merged, 'Riskiest first.'),
    ...(lines.length > 0 ? [{ title: 'Statistics', body: charts(data) }] : []),
    { ...listing('Attempts', attempts, shown.attempts), count: data.runStats.total.attempts || undefined },
  ];
}

function listing(title: string, items: Markup[], open: number, note?: string): Section {
  const body = items.slice(0, open);
  for (let at = open; at < items.length; at += shown.batch) {
    const batch = items.slice(at, at + shown.batch);
    body.push(fold(`${title}, ${at + 1} to ${at + batch.length}`, batch));
  }
  return { title, count: items.length, note, body };
}

function section({ title, count, note, body }: Section, index: number): Markup {
  return html`<section id="s${index}"><h2>${title} <span>${count}</span></h2>${note && html`<p class="quiet note">${note}</p>`}\n${body}</section>\n`;
}
