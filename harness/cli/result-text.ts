// A task's result for the terminal. What people, agents and tests wrote is made plain before any colour is added.
import picocolors from 'picocolors';
import { plainText } from '../../workers/lib/text.ts';
import { type Block, command, diff, output, paragraph, quote, smallPrint, spansAsText } from '../report/blocks.ts';
import { type DiffLine, diffLines } from '../report/diff-lines.ts';
import { codeAsWords } from '../report/format.ts';
import type { ChangedFile } from '../report/inbox/changes.ts';
import { keyLines } from '../report/key-lines.ts';
import { showHiddenCharacters } from '../report/plain-text.ts';
import { remedyFor } from '../report/remedies.ts';
import * as part from '../report/result/parts.ts';
import type { TaskResult } from '../report/result/result.ts';
import type { Task } from '../tasks/task.ts';
import { indented } from './output.ts';

export const colors = picocolors.createColors(
  process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
);

export type Section = [title: string, blocks: Block[]];

const room = part.unlimited;
const styles: Partial<Record<Block['kind'] | DiffLine['kind'], (text: string) => string>> = {
  note: colors.yellow,
  small: colors.dim,
  file: colors.bold,
  header: colors.bold,
  hunk: colors.cyan,
  plus: colors.green,
  minus: colors.red,
};

/** `more` stands after the diffs, and before what to do. */
export function resultText(result: TaskResult, steps: Task['steps'] = [], more: Section[] = []): string {
  const { id, state, file, line, test, draft, how_close, report, failing_lines, change, files = [] } = result;
  const checks = part.checks(result, change !== null).join(' ');
  const stepSections = steps.map(
    (step, index): Section => [
      `Step ${index + 1}`,
      [...quote(step.spec), ...(step.test ? [command(`$ ${step.test}`)] : []), ...diff(result.step_diffs?.[index])],
    ],
  );
  const sections: Section[] = [
    ['Spec', part.spec(result, room)],
    ['Plan', [...part.plan(result, room), ...quote(result.plan?.notes ?? null)]],
    // The plan lists an agent's steps already.
    ...(result.step_diffs || result.plan?.steps.length ? [] : stepSections),
    ['Replies', part.replies(result, room)],
    [`Cases, drafted by ${draft?.agent}${draft?.approved ? ' and approved' : ''}`, part.cases(result, room)],
    ['Test', output([test, draft?.hidden?.test].filter(Boolean).join('\n'))],
    ['How it fails without the change', draft?.test && !change ? output(keyLines(draft.failing_lines)) : []],
    [
      'Evidence',
      [
        ...part.warnings(result, room),
        ...(checks ? [smallPrint(checks)] : []),
        ...(how_close ? [paragraph(how_close)] : []),
      ],
    ],
    ["The agent's closing words", quote(report)],
    ['Output of the failure', output(failing_lines)],
    ['Files', files.length > 1 ? output(files.map(fileLine).join('\n')) : []],
    ['Since your reply', part.changedSinceReply(result)],
    ...(result.step_diffs ? stepSections : []),
    [
      result.diff_since_reply === undefined && !result.step_diffs ? 'The change' : 'The whole change',
      diff(result.diff),
    ],
    [
      `The drafted tests${draft?.hidden ? `, with cases in ${draft.hidden.files.join(', ')} hidden from the agent` : ''}`,
      diff(result.draft_diff),
    ],
    ...more,
    ['Advice', part.advice(result, room)],
  ];
  const top = [...part.why(result, room), ...(change ? [part.size(result, Date.now())] : [])];
  const heading = `${colors.bold(plainText(`${id}: ${result.asks === 'draft' ? (draft?.test ? 'tests drafted' : 'planned') : codeAsWords(state)}`))}  (${plainText(file)}:${line})`;
  return [[heading, ...top.map(blockText)].join('\n'), ...sections.flatMap(sectionText)].join('\n\n');
}

function fileLine({ path, added, removed, binary }: ChangedFile): string {
  return `${(binary ? 'binary' : `+${added} -${removed}`).padEnd(12)}${showHiddenCharacters(path).replaceAll('\n', '\\n')}`;
}

export function remedySection({ reason }: TaskResult): Section {
  const remedy = remedyFor(reason);
  return [`What to do (${reason})`, remedy ? [paragraph(remedy.happened), paragraph(remedy.todo)] : []];
}

export function sectionText([title, blocks]: Section): string[] {
  // A diff keeps its margin, so that a pager which knows diffs finds it.
  const body = blocks.map((block) => (block.kind === 'diff' ? blockText(block) : indented(blockText(block))));
  return blocks.length > 0 ? [[colors.bold(plainText(title).replaceAll('\n', ' ')), ...body].join('\n')] : [];
}

export function blockText(block: Block): string {
  if (block.kind === 'diff')
    return diffLines(block.text)
      .map(({ kind, text }) => styles[kind]?.(text) ?? text)
      .join('\n');
  const text = plainText('spans' in block ? spansAsText(block.spans) : block.text);
  return styles[block.kind]?.(text) ?? text;
}

/** For text of this file's making, which `print` would strip of its colour. */
export function printStyled(text: string): void {
  process.stdout.write(`${text}\n`);
}
