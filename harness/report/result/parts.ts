// A task's result in words. Each view picks the parts that it has room for, and lays them out in its own way.
import { clip, formatDuration, oneLine } from '../../../workers/lib/text.ts';
import { checksInWords } from '../../log/checks-made.ts';
import {
  type Block,
  code,
  command,
  diff,
  facts,
  link,
  note,
  output,
  paragraph,
  quote,
  type Span,
  smallPrint,
} from '../blocks.ts';
import { codeAsWords, counted, formatSpend } from '../format.ts';
import { formatSize } from '../inbox/changes.ts';
import { describeUntested } from '../proof-text.ts';
import { describeTestEdits } from '../test-edits.ts';
import { planLines } from './plan.ts';
import type { Proof, TaskResult, TaskSummary } from './result.ts';

/** How much a view shows: a count of `cases` and `replies`, and the characters of the others. */
export type Room = Record<'sentence' | 'text' | 'item' | 'cases' | 'replies', number>;

export const unlimited: Room = {
  sentence: Infinity,
  text: Infinity,
  item: Infinity,
  cases: Infinity,
  replies: Infinity,
};

export function testEdits({ test_edits }: Partial<Pick<Proof, 'test_edits'>>, room: Room): Block[] {
  return describeTestEdits(test_edits, 3 * room.text);
}

export function why(result: TaskSummary & Partial<TaskResult>, room: Room): Block[] {
  const { concerns = [], detail, first_reason, state, reason, url } = result;
  const isSaid = concerns.some(({ text }) => detail?.includes(text));
  const said = [
    !isSaid && (detail ?? (state === 'set_aside' && codeAsWords(reason ?? state))),
    first_reason && `In an earlier attempt: ${first_reason}`,
  ];
  return [
    ...testEdits(result, room),
    // One by one, so that a long one cannot push the others out.
    ...concerns.map(({ text }) => note(text, room.sentence)),
    ...said.flatMap((text) => (text ? paragraph(...withLink(oneLine(text, room.sentence), url)) : [])),
  ];
}

/** The pull request's address becomes a link, and is added if the sentence lacks it. */
function withLink(sentence: string, url: string | null | undefined): Span[] {
  if (!url) return [sentence];
  const [before = '', ...after] = sentence.split(url);
  return after.length > 0 ? [before, link(url), after.join(url)] : [`${sentence} `, link(url)];
}

export function spec({ spec }: Pick<TaskResult, 'spec'>, room: Room): Block[] {
  return quote(spec && clip(spec.trim(), room.text));
}

export function replies({ replies }: Pick<TaskResult, 'replies'>, room: Room): Block[] {
  return replies
    .slice(-room.replies)
    .flatMap(({ question, text, by = 'You' }) => [
      ...(question ? [smallPrint(`Earlier: ${oneLine(question, room.sentence)}`)] : []),
      ...quote(`${by} replied: ${clip(text, room.text)}`),
    ]);
}

export function plan({ plan }: Pick<TaskResult, 'plan'>, room: Room): Block[] {
  return plan ? planLines(plan).map((line) => paragraph(oneLine(line, room.sentence))) : [];
}

export function cases({ cases }: Pick<TaskResult, 'cases'>, room: Room): Block[] {
  const more = cases.length - room.cases;
  return [
    ...cases.slice(0, room.cases).map((each) => paragraph(`• ${oneLine(each, room.item)}`)),
    ...(more > 0 ? [facts(`and ${counted(more, 'more case')}`)] : []),
  ];
}

/** What did not stop the work, but is worth a look. */
export function warnings(
  { flaky, remarks, untested, detail }: Proof & { detail?: string | null },
  room: Room,
): Block[] {
  return [
    flaky && 'Flaky: a check failed by chance, and passed when it was repeated.',
    ...remarks.filter((remark) => !detail?.includes(remark)),
    describeUntested(untested),
  ].flatMap((text) => (text ? note(text, room.sentence) : []));
}

export function checks({ checks, tests }: Proof, hasPassed: boolean): string[] {
  const counts =
    hasPassed && tests && `Tests in the suite: ${tests.passed} passed, ${tests.total - tests.passed} skipped.`;
  return [...checksInWords(checks), ...(counts ? [counts] : [])];
}

export function size({ files, agent, builds_on, since, state }: TaskResult, now: number): Block {
  return facts(
    files && formatSize({ files }),
    builds_on && `builds on ${builds_on}`,
    agent && `by ${agent}`,
    since && `${codeAsWords(state)} ${age(since, now)}`,
  );
}

export function failureCount({ reason, failures, since }: TaskResult, now: number): Block {
  return facts(
    reason && code(reason),
    failures > 0 && counted(failures, 'failed attempt'),
    since && `set aside ${age(since, now)}`,
  );
}

export function changedSinceReply({ diff_since_reply: changed }: TaskResult): Block[] {
  return changed === '' ? [note('Nothing in the change is different since your reply.')] : diff(changed);
}

export function advice({ advice }: TaskResult, room: Room): Block[] {
  if (!advice) return [];
  const { agent, why, draft, problem, tokens } = advice;
  const price = `cost ${formatSpend(advice)}`;
  if (!draft) return [facts(`${agent} drafted no rewrite: ${oneLine(problem ?? '', room.sentence)}`, tokens && price)];
  return [
    paragraph(`${agent} suggests (${price}): ${oneLine(why ?? '', room.text / 2)}`),
    ...output(clip(draft, room.text)),
  ];
}

export function place({ file, line, branch }: TaskSummary): Block {
  return smallPrint(line === 0 ? link(file) : code(`${file}:${line}`), ...(branch ? [' · branch ', code(branch)] : []));
}

export function nextStep({ command: text }: TaskResult): Block[] {
  return text ? [command(text)] : [];
}

function age(since: string, now: number): string {
  const elapsed = now - Date.parse(since);
  return elapsed < 60_000 ? 'just now' : `${formatDuration(elapsed - (elapsed % 60_000))} ago`;
}
