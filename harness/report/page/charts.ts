import { codeAsWords, formatSeconds } from '../format.ts';
import { html, type Markup } from '../html.ts';
import type { Rate } from '../stats/rates.ts';
import { cleanRunInWords, costInWords, namedTries, percent, weightingInWords } from '../stats/sentences.ts';
import type { PageData } from './page-data.ts';

/** Shapes are placed by percentages and labelled in HTML, so that a chart narrows and its text does not shrink. */
export function cssPercent(share: number): string {
  return `${(share * 100).toFixed(2)}%`;
}

export function charts({ runStats, allStats }: PageData): Markup {
  const trouble = [
    ...runStats.failures.map((each) => ({ ...each, tone: 'failed' })),
    ...runStats.faults.map((each) => ({ ...each, tone: 'fault' })),
  ];
  return html`<div class="charts">${[
    chart(
      'Where the time went',
      bars(
        runStats.phases.map(({ phase, seconds }) => ({ name: phase, size: seconds, label: formatSeconds(seconds) })),
      ),
      costInWords(runStats),
    ),
    chart(
      'Failures and faults',
      bars(trouble.map(({ reason, count, tone }) => ({ name: reason, size: count, label: String(count), tone }))),
      cleanRunInWords(runStats),
    ),
    chart(
      'Merge rate, all runs so far',
      namedTries(allStats).flatMap(([name, rate]) => rateRow(name, rate)),
      'The dot is the rate, and the band its 95% interval. Faults are left out.',
    ),
    chart(
      'Agents, all runs so far',
      allStats.agents.ranking.flatMap((rate) => rateRow(rate.agent, rate)),
      `First attempts that were assigned at random. ${allStats.agents.conclusion} ${weightingInWords(allStats)}`,
    ),
  ]}</div>`;
}

function chart(title: string, rows: Markup[], caption: string): Markup {
  return html`<figure><h3>${title}</h3>${rows.length > 0 ? html`<div class="chart">${rows}</div>` : html`<p>None.</p>`}<figcaption class="quiet">${caption}</figcaption></figure>\n`;
}

function row(name: string, shapes: Markup, label: Markup | string): Markup {
  return html`<span>${name}</span><svg aria-hidden="true">${shapes}</svg><span class="value">${label}</span>`;
}

function bars(items: { name: string; size: number; label: string; tone?: string }[]): Markup[] {
  const most = Math.max(...items.map(({ size }) => size)) || 1;
  return items.map(({ name, size, label, tone = 'ink' }) =>
    row(
      codeAsWords(name),
      html`<rect class="${tone}" y="4" width="${cssPercent(Math.max(size / most, 0.005))}" height="10" rx="2"/>`,
      label,
    ),
  );
}

function rateRow(name: string, { rate, interval, successes, tries }: Rate): Markup[] {
  if (rate === null || !interval) return [];
  const [low, high] = interval;
  const shapes = html`<line x2="100%" y1="9" y2="9"/><rect class="ink band" x="${cssPercent(low)}" y="4" width="${cssPercent(high - low)}" height="10" rx="5"/><circle class="ink" cx="${cssPercent(rate)}" cy="9" r="4"/>`;
  return [row(name, shapes, html`${percent(rate)} <span class="quiet">${successes}/${tries}</span>`)];
}
