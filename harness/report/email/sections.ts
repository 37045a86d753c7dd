import { firstFew } from '../../../workers/lib/text.ts';
import { type ChecksMade, checksInWords } from '../../log/checks-made.ts';
import { code, command, output, paragraph, sentence, smallPrint, whatToDo, withCode } from '../blocks.ts';
import { counted, formatSeconds, formatTokens, formatTotalCost } from '../format.ts';
import type { LandedChange } from '../inbox/changes.ts';
import { riskiestFirst } from '../inbox/risk.ts';
import type { TaskSummary } from '../result/result.ts';
import type { Merged, Summary } from '../summary.ts';
import { sum } from '../totals.ts';
import type { Item, Section } from './email.ts';
import {
  blockedItem,
  faultItem,
  flakyItem,
  invalidItem,
  mergedItem,
  proposedItem,
  recurringItem,
  setAsideItem,
} from './items.ts';

/** How many are shown in full, and how many more by name. */
const shown = { merged: 30, other: 8, flaky: 3, names: 40, mergedNames: 10 };

/** What needs the user comes first. A section with nothing to say is left out. */
export function sectionsOf(summary: Summary, changes: readonly LandedChange[], resultsInFull: number): Section[] {
  const { runs, invalid, blocked, recurring } = summary;
  const stoppedByFault = runs.at(-1)?.end?.kind === 'fault';
  return [
    failingTarget(summary),
    failingLint(summary),
    stoppedByFault && faults(summary, 'act'),
    setAside(summary, resultsInFull),
    listing(invalid.map(invalidItem), shown.other, { heading: 'Invalid task files', tone: 'act' }),
    proposals(summary, resultsInFull),
    listing(
      blocked.map((task) => blockedItem(task, isFirstWithItsReason(task, blocked))),
      shown.other,
      { heading: 'Blocked', tone: 'act' },
    ),
    vanished(summary),
    workersLeftOut(summary),
    network(summary),
    flakyTests(summary),
    listing(recurring.map(recurringItem), shown.other, { heading: 'Recurring problems', tone: 'act' }),
    merged(summary, changes),
    undone(summary),
    !stoppedByFault && faults(summary, 'plain'),
    stillQueued(summary),
    unreadable(summary),
    timeAndCost(summary),
  ].flatMap((section) => section || []);
}

function listing(items: Item[], limit: number, section: Section): Section | undefined {
  if (items.length === 0) return undefined;
  const rest = items.slice(limit).map((item) => item.name);
  const more = [
    paragraph(`${rest.length} more: ${firstFew(rest, section.tone === 'good' ? shown.mergedNames : shown.names)}.`),
    smallPrint(...withCode('`nightjar status` lists every task, and `nightjar report` shows the whole run.')),
  ];
  return {
    ...section,
    items: items.slice(0, limit),
    closing: [...(rest.length > 0 ? more : []), ...(section.closing ?? [])],
  };
}

/** Tasks that share a reason share its remedy, which is given once. */
function isFirstWithItsReason(task: TaskSummary, all: TaskSummary[]): boolean {
  return all.find(({ reason }) => reason === task.reason) === task;
}

function failingTarget({ red_base }: Summary): Section | undefined {
  if (!red_base) return undefined;
  return {
    heading: 'The target branch is failing',
    tone: 'act',
    opening: [
      sentence(red_base.detail),
      ...output(red_base.failing_lines),
      ...whatToDo('base_red'),
      smallPrint('Checked at ', code(red_base.commit.slice(0, 7))),
    ],
  };
}

function setAside({ set_aside, at }: Summary, inFull: number): Section | undefined {
  const items = set_aside.map((task) => setAsideItem(task, Date.parse(at), isFirstWithItsReason(task, set_aside)));
  const how =
    'Edit the task before `requeue`, or add `--force` to retry it unchanged. `nightjar reply` sends it back with your words, and `nightjar close` ends it.';
  return listing(items, inFull, { heading: 'Set aside', tone: 'act', closing: [smallPrint(...withCode(how))] });
}

function proposals({ proposed, at }: Summary, inFull: number): Section | undefined {
  const items = proposed.map((task) => proposedItem(task, Date.parse(at), isFirstWithItsReason(task, proposed)));
  const edit = proposed.some(({ cases }) => cases.length > 0) ? ', and with `--edit` you correct its tests first' : '';
  const how = `\`approve\` lands a change${edit}. \`nightjar reply\` asks for something different, and \`nightjar close\` declines it.`;
  const closing = proposed.some(({ command }) => command) ? [smallPrint(...withCode(how))] : [];
  return listing(items, inFull, { heading: 'Proposals to review', tone: 'act', closing });
}

function vanished({ vanished }: Summary): Section | undefined {
  if (vanished.length === 0) return undefined;
  const what = `These tasks were not done, because their files went away during the run: ${firstFew(vanished, shown.names)}.`;
  const why = 'nightjar reads task files from your checkout. If you switched branches, switch back and run again.';
  return { heading: 'Tasks that vanished', tone: 'act', opening: [paragraph(what), smallPrint(why)] };
}

function failingLint({ failing_lint }: Summary): Section | undefined {
  if (failing_lint.length === 0) return undefined;
  const opening = failing_lint
    .slice(0, shown.other)
    .flatMap(({ detail, failing_lines }) => [paragraph(...withCode(detail)), ...output(failing_lines)]);
  const how = 'Mend what it finds, or correct the command under `lint`. Until then, changes can add to its findings.';
  return {
    heading: 'Lint that fails on the target branch',
    tone: 'act',
    opening,
    closing: [smallPrint(...withCode(how))],
  };
}

function workersLeftOut({ workers_left_out }: Summary): Section | undefined {
  const items = workers_left_out.map(({ worker, detail }) => ({ name: worker, blocks: [sentence(detail)] }));
  const how =
    'Jobs failed on these workers and passed on others. Install what is missing there, and start the worker again.';
  return listing(items, shown.other, { heading: 'Workers left out', tone: 'act', closing: [smallPrint(how)] });
}

function network({ blocked_hosts, new_hosts }: Summary): Section | undefined {
  const blocked = blocked_hosts.slice(0, shown.other);
  const more = blocked_hosts.length - blocked.length;
  const line = `allow: ${JSON.stringify(blocked.map(({ host }) => host.replace(/:443$/, '')))}`;
  const opening = [
    ...(new_hosts.length > 0
      ? [paragraph(`These hosts are newly allowed, because setup uses them: ${firstFew(new_hosts, shown.names)}.`)]
      : []),
    ...blocked.map(({ host, tasks }) => paragraph('Blocked ', code(host), ` for ${firstFew(tasks, shown.flaky)}.`)),
    ...(more > 0 ? [smallPrint(`${more} more are in the log.`)] : []),
    ...(blocked.length > 0
      ? [
          smallPrint(
            ...withCode(
              'If you trust them and a task needs them, add them to `allow`, under `sandbox` in nightjar.yaml:',
            ),
          ),
          command(line),
        ]
      : []),
  ];
  return opening.length > 0 ? { heading: 'Network', tone: 'act', opening } : undefined;
}

function flakyTests({ flaky_tests }: Summary): Section | undefined {
  const how = 'These also fail now and then without any change, so no task was blamed. Each command queues a repair.';
  return listing(flaky_tests.map(flakyItem), shown.flaky, {
    heading: 'Flaky tests',
    tone: 'act',
    opening: [smallPrint(how)],
  });
}

function merged({ merged }: Summary, changes: readonly LandedChange[]): Section | undefined {
  const common = commonChecks(merged);
  const agents = new Set(merged.map(({ agent }) => agent));
  const [onlyAgent] = agents.size === 1 ? agents : [];
  const byTask = new Map(riskiestFirst(changes).map((change) => [change.task, change]));
  // If the list is cut short, the merges worth reading stay in it.
  const items = merged
    .toSorted((a, b) => (byTask.get(b.id)?.risk ?? 0) - (byTask.get(a.id)?.risk ?? 0))
    .map((task) => mergedItem(task, byTask.get(task.id), { checks: common, agent: onlyAgent }));
  const who = onlyAgent ? `was written by agent ${onlyAgent} and ` : '';
  const sentences = [
    `${merged.length > 1 ? 'Each' : 'This'} change ${who}passed the clean run, on a fresh checkout.`,
    ...checksInWords(common),
  ];
  return listing(items, shown.merged, {
    heading: 'Merged',
    tone: 'good',
    closing: [smallPrint(sentences.join(' ')), smallPrint(...withCode('To read the diffs: `nightjar inbox --show`'))],
  });
}

/** The checks that had the same result for every merge. */
function commonChecks(merged: Merged[]): ChecksMade {
  const entries = Object.entries(merged[0]?.checks ?? {});
  return Object.fromEntries(entries.filter(([name, result]) => merged.every(({ checks }) => checks[name] === result)));
}

function undone({ taken_back }: Summary): Section | undefined {
  if (taken_back.length === 0) return undefined;
  const names = firstFew(taken_back, shown.names);
  return {
    heading: 'Reverted',
    tone: 'plain',
    opening: [paragraph(`Merged, but since reverted or removed from the target branch: ${names}.`)],
  };
}

function faults({ faults }: Summary, tone: Section['tone']): Section | undefined {
  return listing(faults.map(faultItem), shown.other, {
    heading: 'Faults',
    tone,
    opening: [smallPrint('Problems outside the tasks, such as an outage. No task is blamed for them.')],
  });
}

function stillQueued({ queued, held }: Summary): Section | undefined {
  const labels = { running: 'Running', queued: 'Ready to start', waiting: 'Waiting' };
  const opening = Object.entries(labels).flatMap(([state, label]) => {
    const ids = queued.filter((task) => task.state === state).map((task) => task.id);
    return ids.length > 0 ? [paragraph(`${label}: ${firstFew(ids, shown.names)}.`)] : [];
  });
  if (held > 0) opening.push(smallPrint(`${counted(held, 'task')} on hold.`));
  return opening.length > 0 ? { heading: 'Still in the queue', tone: 'plain', opening } : undefined;
}

function unreadable(summary: Summary): Section | undefined {
  if (summary.unreadable.length === 0) return undefined;
  const opening = summary.unreadable.map(({ file, lines }) =>
    paragraph(code(file), `: skipped ${lines.length === 1 ? 'line' : 'lines'} ${firstFew(lines, shown.names)}.`),
  );
  return { heading: 'Unreadable log lines', tone: 'plain', opening };
}

function timeAndCost({ runs, total, rebuilt }: Summary): Section | undefined {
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
  const rebuilds = rebuilt.length > 0 ? [`Rebuilt and checked again: ${firstFew(rebuilt, shown.names)}.`] : [];
  const lines = [`${counted(total.attempts, 'attempt')} in ${elapsed}.`, ...rebuilds, ...spending];
  return { heading: 'Time and cost', tone: 'plain', opening: lines.map((line) => paragraph(line)) };
}
