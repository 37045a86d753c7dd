import { counted, formatSeconds, formatTokens, formatTotalCost } from '../format.ts';
import type { Summary } from '../summary.ts';
import { sum } from '../totals.ts';
import { code, type Item, output, paragraph, type Section, type Span, smallPrint } from './email.ts';
import {
  faultsEntry,
  invalidEntry,
  mergedEntry,
  recurringEntry,
  sentence,
  setAsideEntry,
  shortCommit,
  standingEntry,
} from './items.ts';

/** How many are told in full, and how many more by name. Gmail hides what comes after about 100 kB. */
const shown = { setAside: 15, merged: 30, other: 8, names: 40 };

/** The summary's sections, in order. One with nothing to say is left out. */
export const sections: ((summary: Summary) => Section | undefined)[] = [
  ({ set_aside, at }) =>
    listing(set_aside, shown.setAside, (task) => setAsideEntry(task, at), {
      heading: 'Set aside',
      tone: 'act',
      opening: [
        smallPrint(
          set_aside.length > 1 ? 'Those that came closest are first. ' : '',
          'Rewrite the task, then run its command in the repository. An unchanged task needs ',
          code('--force'),
          '. To stop hearing of one, give it ',
          code('hold: true'),
          '.',
        ),
      ],
    }),
  redBase,
  ({ recurring }) => listing(recurring, shown.other, recurringEntry, { heading: 'Keeps happening', tone: 'act' }),
  ({ invalid }) => listing(invalid, shown.other, invalidEntry, { heading: 'Invalid', tone: 'act' }),
  ({ proposed }) => listing(proposed, shown.other, standingEntry, { heading: 'Proposed', tone: 'act' }),
  ({ blocked }) => listing(blocked, shown.other, standingEntry, { heading: 'Blocked', tone: 'act' }),
  ({ merged }) => listing(merged, shown.merged, mergedEntry, { heading: 'Merged', tone: 'good' }),
  takenBack,
  ({ faults }) =>
    listing(faults, shown.other, faultsEntry, {
      heading: 'Faults',
      tone: 'plain',
      opening: [smallPrint('Trouble with a provider, the machine or the base. None of it counts as a failed attempt.')],
    }),
  stillQueued,
  unreadable,
  timeAndCost,
];

function listing<T>(items: T[], limit: number, entryOf: (item: T) => Item, section: Section): Section | undefined {
  if (items.length === 0) return undefined;
  const entries = items.map(entryOf);
  const rest = entries.slice(limit).map((entry) => entry.name);
  const closing = [
    paragraph(`${rest.length} more: ${some(rest)}.`),
    smallPrint(code('nightjar summary --json'), ' has them all in full.'),
  ];
  return { ...section, items: entries.slice(0, limit), closing: rest.length > 0 ? closing : [] };
}

function some(names: (string | number)[]): string {
  const more = names.length - shown.names;
  return names.slice(0, shown.names).join(', ') + (more > 0 ? ` and ${counted(more, 'other')}` : '');
}

function redBase({ red_base }: Summary): Section | undefined {
  if (!red_base) return undefined;
  const remedy: Span[] = [' is mended, only tasks with ', code('fixes_suite: true'), ' can start.'];
  return {
    heading: 'The base is red',
    tone: 'act',
    opening: [
      sentence(red_base.detail),
      ...output(red_base.failing_lines),
      smallPrint('Until the suite at ', shortCommit(red_base.commit), ...remedy),
    ],
  };
}

function takenBack({ taken_back }: Summary): Section | undefined {
  if (taken_back.length === 0) return undefined;
  const opening = [paragraph(`Merged, and since reverted or gone from the branch: ${some(taken_back)}.`)];
  return { heading: 'Taken back', tone: 'plain', opening };
}

function stillQueued({ queued, held }: Summary): Section | undefined {
  const labels = { running: 'Running', queued: 'Ready to start', waiting: 'Waiting' };
  const opening = Object.entries(labels).flatMap(([state, label]) => {
    const ids = queued.filter((task) => task.state === state).map((task) => task.id);
    return ids.length > 0 ? [paragraph(`${label}: ${some(ids)}.`)] : [];
  });
  if (held > 0) opening.push(smallPrint(`${counted(held, 'task')} on hold.`));
  return opening.length > 0 ? { heading: 'Still in the queue', tone: 'plain', opening } : undefined;
}

function unreadable(summary: Summary): Section | undefined {
  if (summary.unreadable.length === 0) return undefined;
  const opening = summary.unreadable.map(({ file, lines }) =>
    paragraph(code(file), `: skipped ${lines.length === 1 ? 'line' : 'lines'} ${some(lines)}.`),
  );
  return { heading: 'Unreadable log lines', tone: 'plain', opening };
}

function timeAndCost({ runs, total }: Summary): Section | undefined {
  if (runs.length === 0) return undefined;
  const elapsed = formatSeconds(sum(runs.map((run) => run.seconds)));
  const missing = (known: unknown, count: number): string =>
    known !== null && count > 0 ? ` (unknown for ${counted(count, 'attempt')})` : '';
  const spent = total.tokens || total.cost !== null || total.unknown_cost > 0;
  const spending = spent
    ? [
        `Tokens: ${formatTokens(total.tokens)}${missing(total.tokens, total.unknown_tokens)}.`,
        `Cost: ${formatTotalCost(total)}${missing(total.cost, total.unknown_cost)}.`,
      ]
    : ['No agent was called.'];
  const lines = [`${counted(total.attempts, 'attempt')} in ${elapsed}.`, ...spending];
  return { heading: 'Time and cost', tone: 'plain', opening: lines.map((line) => paragraph(line)) };
}
