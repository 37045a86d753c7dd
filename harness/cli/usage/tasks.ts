import type { Command } from 'commander';
import { command, json } from './command.ts';
import { lesson } from './lesson.ts';

function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function declareTasks(program: Command): void {
  command(program, 'add [id]', () => import('../add.ts'))
    .description('write a task, from flags or in your editor')
    .option('--spec <text>', 'what the agent is to do')
    .option('--test <command>', 'a command that fails now and passes when it is done')
    .option('--given <file>', 'a file that lands with the change (repeatable)', repeated)
    .option('--hidden <file>', 'a test that no agent sees (repeatable)', repeated)
    .option('--hidden-test <command>', 'a command that runs the hidden tests')
    .option('--needs <task>', 'a task that must merge first (repeatable)', repeated)
    .option('--priority <n>', 'higher goes first')
    .option('--agent <name>', 'the one agent that may work on it');
  command(program, 'check [task...]', () => import('../check.ts'))
    .description('find what would waste the night')
    .option('--draft-hidden', 'have roles.advise draft hidden tests')
    .option(...json);
  command(program, 'requeue <task...>', () => import('../requeue.ts'))
    .description('queue a rewritten task')
    .option('--edit', 'first open it in your editor, beside its failure')
    .option('--force', 'queue it even though it has not changed')
    .option('--note <text>', 'what agents should know next time: it is added to lessons.md', lesson);
}
