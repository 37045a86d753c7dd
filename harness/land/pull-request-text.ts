import { fenced } from '../../workers/lib/markdown.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { checksInWords } from '../log/checks-made.ts';
import { trailers } from '../queue/commit-messages.ts';
import { inertCommand, inertText } from '../queue/inert-text.ts';
import type { Task } from '../tasks/task.ts';

/** GitHub refuses a description of more than 65,536 characters. */
const specLimit = 30_000;

/** For what a user or a model wrote. A fence is not enough: a squash may make the description a commit's message. */
function quoted(text: string): string {
  return fenced(inertText(text));
}

/** The evidence for a change. */
export function pullRequestText(task: Task, line: AttemptLine): string {
  const { commit, base, tests, checks, remarks, report, flaky, agent, model, rounds, cost } = line;
  const concerns = line.facts?.concerns;
  const facts = [
    `${commit} passed on a fresh checkout, on top of ${base}.`,
    ...checksInWords(checks ?? {}),
    tests && `Tests in the suite: ${tests.passed} passed, ${tests.total - tests.passed} skipped.`,
    flaky && 'The clean run passed only when it was repeated.',
    `Written by \`${agent}\`${model ? ` (\`${model}\`)` : ''}; rounds: ${rounds}; cost: ${cost === null ? 'unknown' : `$${cost.toFixed(2)}`}.`,
  ];
  const parts = [
    concerns ? ['## Read this first', quoted(concerns.map(({ text }) => text).join('\n'))] : [],
    ['## Spec', quoted(task.spec.slice(0, specLimit))],
    task.test ? ['## Test', fenced(inertCommand(task.test.slice(0, specLimit / 10)))] : [],
    task.draft ? [`## Cases, drafted by an agent and approved`, quoted(task.draft.cases.join('\n'))] : [],
    report ? ["## The agent's closing words", quoted(report)] : [],
    ['## Evidence', facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join('\n')],
    remarks ? ['## Worth a look', quoted(remarks.join('\n'))] : [],
    task.closes ? [`Closes #${task.closes}`] : [],
    [trailers(task.id, line.id)],
  ];
  return `${parts.flat().join('\n\n')}\n`;
}
