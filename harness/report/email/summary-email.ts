import type { RunEnd } from '../../log/journal-entry.ts';
import type { Run } from '../runs.ts';
import type { Summary } from '../summary.ts';
import { type RenderedEmail, renderEmail, subjectOf } from './alert-email.ts';
import { type Block, code, paragraph, smallPrint } from './email.ts';
import { sentence } from './items.ts';
import { sections } from './sections.ts';

/** What the subject says of each way a run can stand, and how the first paragraph begins. */
const standings: Record<RunEnd['kind'] | 'running' | 'killed' | 'none', { flag?: string; words: string }> = {
  drained: { words: 'The run finished.' },
  stopped: { flag: 'stopped early', words: 'The run stopped early.' },
  fault: { flag: 'stopped by a fault', words: 'A fault stopped the run.' },
  base_red: { flag: 'stopped by a red base', words: 'A red base stopped the run.' },
  running: { flag: 'still running', words: 'The run is still going.' },
  killed: { flag: 'run killed', words: 'The run was killed before it could end. The next run takes up what it left.' },
  none: { flag: 'no run yet', words: 'There has been no run yet.' },
};

export function summaryEmail(summary: Summary): RenderedEmail {
  const run = summary.runs.at(-1);
  const { flag, words } = standings[standingOf(run)];
  const headline = counts(summary);
  return renderEmail({
    subject: subjectOf(summary.repository, flag ? `${flag}; ${headline}` : headline),
    headline,
    opening: [
      sentence(`${words} ${run?.end?.detail ?? ''}`),
      ...killedBefore(summary.runs.slice(0, -1)),
      smallPrint('nightjar in ', code(summary.repository), run ? ` · started ${localTime(run.started)}` : ''),
    ],
    sections: sections.flatMap((section) => section(summary) ?? []),
  });
}

function standingOf(run: Run | undefined): keyof typeof standings {
  if (!run) return 'none';
  return run.end?.kind ?? (run.state === 'running' ? 'running' : 'killed');
}

function counts({ merged, set_aside, proposed, invalid, blocked, queued }: Summary): string {
  const others = Object.entries({ 'set aside': set_aside, proposed, invalid, blocked, queued });
  const present = others.filter(([, tasks]) => tasks.length > 0).map(([word, tasks]) => `${tasks.length} ${word}`);
  return [`${merged.length} merged`, ...present].join(', ');
}

function killedBefore(runs: Run[]): Block[] {
  const [first] = runs;
  if (!first) return [];
  const since = localTime(first.started);
  return [
    runs.length === 1
      ? paragraph(`The run before it, of ${since}, was killed. Its work is counted here.`)
      : paragraph(`The ${runs.length} runs before it, from ${since} on, were killed. Their work is counted here.`),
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
