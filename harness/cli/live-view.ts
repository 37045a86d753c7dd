import { createLogUpdate } from 'log-update';
import colors from 'picocolors';
import { clip, formatDuration, plainText } from '../../workers/lib/text.ts';
import type { Phase } from '../../workers/protocol/jobs.ts';
import type { OutcomeKind } from '../../workers/protocol/outcomes.ts';
import { addSpend, type Spend, unknownSpend } from '../../workers/protocol/spend.ts';
import { knownSpend } from '../log/attempt-line.ts';
import { formatSpend, formatTokens } from '../report/format.ts';
import type { RunEvent } from '../run/context.ts';
import { clock, describeEvent, keyOf, type View } from './plain-view.ts';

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
  write_tests: 'writing tests',
  before: 'preparing',
  agent: 'agent',
  first_run: 'testing',
  review: 'review',
  clean_run: 'clean run',
  land: 'merging',
  mutation: 'mutation',
};

const outcomeColors: Record<OutcomeKind, (text: string) => string> = {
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
  let spent = unknownSpend;
  const began = Date.now();

  function draw(): void {
    const cells = [...rows.values()].map(cellsOf);
    const width = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
    const fit = (line: string): string =>
      clip(plainText(line).replaceAll('\n', ' '), (process.stdout.columns || 80) - 1);
    const table = cells.map((row) => fit(`  ${row.map((cell, column) => cell.padEnd(width(column))).join('   ')}`));
    const total = [...rows.values()].map(({ spend = unknownSpend }) => spend).reduce(addSpend, spent);
    const landing = [...rows.values()].filter(({ phase }) => phase === 'clean_run' || phase === 'land').length;
    const working = [...rows.values()].filter(({ phase }) => phase !== 'mutation').length - landing;
    const counts = [`${working} working`, landing > 0 && `${landing} waiting to land`];
    const heading = [`nightjar, ${elapsed(began)}`, ...counts, total.cost !== null && formatSpend(total)]
      .filter(Boolean)
      .join(' · ');
    screen(['', colors.bold(heading), ...table, ...waiting.map((line) => colors.dim(fit(`  ${line}`)))].join('\n'));
  }

  function persist(event: RunEvent, tint: (text: string) => string = String): void {
    screen.persist(`${colors.dim(clock())}  ${tint(plainText(describeEvent(event) ?? ''))}`);
    draw();
  }

  function tell(event: RunEvent): void {
    switch (event.kind) {
      case 'note':
        persist(event);
        break;
      case 'waiting':
        waiting = event.reasons;
        break;
      case 'started': {
        const { task, attempt, agent = '' } = event;
        rows.set(keyOf(event), { task, attempt, agent, phase: 'before', began: Date.now(), rounds: 0 });
        break;
      }
      case 'ended':
        rows.delete(keyOf(event.line));
        spent = addSpend(spent, knownSpend(event.line));
        persist(event, outcomeColors[event.line.outcome]);
        break;
      default: {
        const row = rows.get(keyOf(event));
        if (row) Object.assign(row, changeTo(row, event));
      }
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

function changeTo(row: Row, event: Extract<RunEvent, { kind: 'phase' | 'step' | 'spend' }>): Partial<Row> {
  switch (event.kind) {
    case 'phase':
      return { phase: event.phase, rounds: row.rounds + Number(event.phase === 'agent') };
    case 'step':
      return { rounds: 0, step: event.done < event.total ? `step ${event.done + 1}/${event.total}, ` : '' };
    case 'spend':
      return { spend: event.spend };
  }
}

function cellsOf({ task, attempt, agent, phase, began, rounds, step = '', spend }: Row): string[] {
  const name = attempt > 1 ? `${task} #${attempt}` : task;
  const repair = phase === 'agent' && rounds > 1 ? `, repair round ${rounds - 1}` : '';
  return [name, agent, `${step}${phaseNames[phase]}${repair}`, elapsed(began), spendInWords(spend)];
}

function spendInWords(spend: Spend | undefined): string {
  if (spend?.cost) return formatSpend(spend);
  return spend?.tokens ? formatTokens(spend.tokens) : '';
}

function elapsed(since: number): string {
  return formatDuration(Math.max(1000, Date.now() - since));
}
