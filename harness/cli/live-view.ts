import { createLogUpdate } from 'log-update';
import colors from 'picocolors';
import { formatDuration } from '../../workers/protocol/durations.ts';
import type { Phase } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { Spend } from '../../workers/protocol/spend.ts';
import { knownSpend } from '../log/attempt-line.ts';
import { formatCost, formatTokens } from '../report/figures.ts';
import { clip, plainText } from '../report/plain-text.ts';
import type { NightEvent } from '../schedule/night.ts';
import { clock, describe, type View } from './narrate.ts';

interface Row {
  task: string;
  attempt: number;
  agent: string;
  phase: Phase;
  began: number;
  rounds: number;
  step?: string;
  spend?: Spend;
}

const phaseNames: Record<Phase, string> = {
  before: 'before-check',
  agent: 'agent',
  first_run: 'first run',
  review: 'review',
  clean_run: 'clean run',
  land: 'landing',
};

const tints: Record<Outcome, (text: string) => string> = {
  merged: colors.green,
  proposed: colors.green,
  failed: colors.red,
  bad_task: colors.red,
  fault: colors.yellow,
  superseded: colors.dim,
};

const redrawEvery = 250;

/** For a terminal: what has ended scrolls by, and below it stands what is going on now. */
export function liveView(): View {
  // The cursor stays, so that a killed run does not leave the terminal without one.
  const screen = createLogUpdate(process.stdout, { showCursor: true });
  const rows = new Map<string, Row>();
  let waiting: string[] = [];
  let spent: number | null = null;
  const began = Date.now();

  function draw(): void {
    const cells = [...rows.values()].map((row) => [
      `${row.task}${row.attempt > 1 ? ` #${row.attempt}` : ''}`,
      row.agent,
      `${row.step ?? ''}${phaseNames[row.phase]}${row.phase === 'agent' && row.rounds > 1 ? `, repair ${row.rounds - 1}` : ''}`,
      elapsed(row.began),
      row.spend?.tokens ? (row.spend.cost === null ? formatTokens(row.spend.tokens) : formatCost(row.spend.cost)) : '',
    ]);
    const width = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
    const fit = (line: string): string =>
      clip(plainText(line).replaceAll('\n', ' '), (process.stdout.columns || 80) - 1);
    const table = cells.map((row) => fit(`  ${row.map((cell, column) => cell.padEnd(width(column))).join('   ')}`));
    const cost = [spent, ...[...rows.values()].map(({ spend }) => spend?.cost ?? null)].reduce(addCost);
    const heading = [`nightjar, ${elapsed(began)}`, `${rows.size} running`, cost !== null && formatCost(cost)]
      .filter(Boolean)
      .join(' · ');
    screen(['', colors.bold(heading), ...table, ...waiting.map((line) => colors.dim(fit(`  ${line}`)))].join('\n'));
  }

  function tell(event: NightEvent): void {
    const row = 'task' in event ? rows.get(keyOf(event)) : undefined;
    if (event.kind === 'started')
      rows.set(keyOf(event), {
        task: event.task,
        attempt: event.attempt,
        agent: event.agent ?? '',
        phase: 'before',
        began: Date.now(),
        rounds: 0,
      });
    else if (event.kind === 'phase' && row)
      Object.assign(row, { phase: event.phase, rounds: row.rounds + Number(event.phase === 'agent') });
    else if (event.kind === 'step' && row)
      Object.assign(row, {
        rounds: 0,
        step: event.done < event.total ? `step ${event.done + 1}/${event.total}, ` : '',
      });
    else if (event.kind === 'spend' && row) row.spend = event.spend;
    else if (event.kind === 'waiting') waiting = event.reasons;
    else {
      if (event.kind === 'ended') {
        rows.delete(keyOf(event.line));
        spent = addCost(spent, knownSpend(event.line).cost);
      }
      const tint = event.kind === 'ended' ? tints[event.line.outcome] : String;
      screen.persist(`${colors.dim(clock())}  ${tint(plainText(describe(event) ?? ''))}`);
      draw();
    }
  }

  const timer = setInterval(draw, redrawEvery).unref();
  return {
    tell,
    close() {
      clearInterval(timer);
      screen.clear();
    },
  };
}

function keyOf({ task, attempt }: { task: string; attempt: number }): string {
  return `${task} ${attempt}`;
}

function elapsed(since: number): string {
  return formatDuration(Math.max(1000, Date.now() - since));
}

function addCost(a: number | null, b: number | null): number | null {
  return a === null ? b : a + (b ?? 0);
}
