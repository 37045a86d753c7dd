import { fenced } from '../../workers/lib/markdown.ts';
import { clip } from '../../workers/lib/text.ts';
import { type AttemptLine, latestLines } from '../log/attempt-line.ts';
import { trailers } from '../queue/commit-messages.ts';
import { inertCommand, inertText } from '../queue/inert-text.ts';
import { type Block, spansAsText } from '../report/blocks.ts';
import { formatTotalCost } from '../report/format.ts';
import * as part from '../report/result/parts.ts';
import { accountOf } from '../report/result/result.ts';
import { describeTestEdits } from '../report/test-edits.ts';
import { sum, totalsOf } from '../report/totals.ts';
import type { Task } from '../tasks/task.ts';
import { quoted } from './quoted.ts';

/** GitHub refuses a description of more than 65,536 characters. */
const limits = { spec: 30_000, edits: 6000, other: 4000 };

/** The evidence for a change. `earlier` are the task's other attempts: a rebuild has no rounds or cost of its own. */
export function pullRequestText(task: Task, line: AttemptLine, earlier: readonly AttemptLine[] = []): string {
  const account = accountOf(task, line);
  const { agent, concerns, spec, test, draft, report } = account;
  const work = latestLines([...earlier, line]).filter(({ revision }) => revision === line.revision);
  const effort = `rounds: ${sum(work.map(({ rounds }) => rounds))}; cost: ${formatTotalCost(totalsOf(work))}`;
  const evidence = [
    `${line.commit} passed on a fresh checkout, on top of ${line.base}.`,
    ...part.checks(account, true),
    `Written by \`${agent}\`${line.model ? ` (\`${line.model}\`)` : ''}; ${effort}.`,
  ];
  const edits = asLines(describeTestEdits(account.test_edits, limits.edits)).join('\n');
  const parts = [
    edits ? ['## Existing tests', fenced(inertText(clip(edits, limits.edits + limits.other)))] : [],
    section(
      'Read this first',
      concerns.map(({ text }) => text),
    ),
    section('Plan', asLines(part.plan(account, part.unlimited))),
    section(
      `Cases, drafted by an agent${draft?.approved ? ' and approved' : ''}`,
      account.cases.map((each) => `• ${each}`),
    ),
    ['## Evidence', evidence.map((fact) => `- ${fact}`).join('\n')],
    section('Worth a look', asLines(part.warnings(account, part.unlimited))),
    section('Spec', [spec ?? ''], limits.spec),
    section('Replies', asLines(part.replies(account, part.unlimited))),
    test ? ['## Test', fenced(inertCommand(clip(test, limits.other)))] : [],
    section("The agent's closing words", [report ?? '']),
    [
      '## Your answer',
      'Merge this to accept it, or close it to decline it. To have it changed, request changes or begin a comment with `/nightjar`.',
    ],
    task.closes ? [`Closes #${task.closes}`] : [],
    [trailers(task.id, line.id)],
  ];
  return `${parts.flat().join('\n\n')}\n`;
}

/** For what a user or a model wrote. */
function section(title: string, lines: string[], limit = limits.other): string[] {
  const text = lines.join('\n');
  return text ? [`## ${title}`, quoted(text, limit)] : [];
}

function asLines(blocks: Block[]): string[] {
  return blocks.map((block) => ('spans' in block ? spansAsText(block.spans) : block.text));
}
