import { relative } from 'node:path';
import { type DemoEvent, runDemo } from '../demo/run-demo.ts';
import { UnexpectedResult } from '../demo/scripted-attempt.ts';
import { indented, print, warn } from './output.ts';

/** Prose is wrapped to fit an 80-column terminal even when indented. */
const prose = /(\S.{0,74})(?: |$)/g;

export async function main(): Promise<number> {
  try {
    await runDemo(process.argv[1] ?? '', (event) => print(describe(event)));
    return 0;
  } catch (error) {
    if (!(error instanceof UnexpectedResult)) throw error;
    warn(`\nThe demo did not go as its script says, so it stops here.\n${indented(error.message)}`);
    return 1;
  }
}

function describe(event: DemoEvent): string {
  switch (event.kind) {
    case 'opening':
      return [
        wrap(
          'nightjar gives each task to a coding agent. The change merges only if it passes ' +
            "in the agent's workspace, and again in the clean run, on a fresh checkout.",
        ),
        '',
        wrap(
          'The model is scripted: its replies, mistakes included, are written in advance and served on loopback. ' +
            'The agent loop, its tools, the tests, git and the log are real.',
        ),
        '',
        `Repository  ${event.root}`,
        event.sandbox === 'none'
          ? 'Sandbox     none: bubblewrap does not work here, so commands run unconfined.'
          : `Sandbox     ${event.sandbox}`,
        '',
        ...event.tasks.map(({ file, title }) => `${file.padEnd(27)} ${title}`),
      ].join('\n');
    case 'night':
      return `${heading(event.title)}\n$ nightjar ${event.command}`;
    case 'attempt': {
      const { task, attempt, outcome, reason, commit } = event.line;
      const result = outcome === 'merged' ? `merged as ${commit?.slice(0, 7)}` : `${outcome} (${reason})`;
      return `\n${task}, attempt ${attempt}: ${result}\n${indented(wrap(event.explanation))}`;
    }
    case 'morning':
      return `${heading('The morning email')}\n${event.email.trimEnd().replace(/^/gm, '│ ').replace(/ +$/gm, '')}`;
    case 'rebuilt':
      return `\n${event.task}: rebuilt\n${indented(wrap('Other changes have landed, so it was put on top of them and checked again, with no agent.'))}`;
    case 'step': {
      const { edit, command, explanation } = event.step;
      const change = edit ? `${event.file}\n${indented(`- ${edit.from}\n+ ${edit.to}`)}\n\n` : '';
      const typed = command.map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ');
      return `${event.isFirst ? heading('Your turn') : ''}\n${wrap(explanation)}\n\n${change}$ nightjar ${typed}\n${event.answer}`;
    }
    case 'closing':
      return [
        heading('Where to look'),
        `The log, a line per attempt    ${near(event.logs.attempts.path)}`,
        `Prompts, diffs, test output    ${near(event.logs.path('attempts'))}/`,
        `The emails (saved, not sent)   ${near(event.logs.path('summaries'))}/`,
        `The commits                    git -C ${event.root} log --stat`,
      ].join('\n');
  }
}

function heading(title: string): string {
  return `\n${`── ${title} `.padEnd(79, '─')}\n`;
}

function wrap(text: string): string {
  return text.replace(prose, '$1\n').trimEnd();
}

function near(path: string): string {
  const short = relative('.', path);
  return short.startsWith('..') ? path : short;
}
