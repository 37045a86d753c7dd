import type { Command } from 'commander';
import { command } from './command.ts';

export function declareTasks(program: Command): void {
  command(program, 'requeue <task...>', () => import('../requeue.ts'))
    .description('queue a rewritten task')
    .option('--force', 'queue it even though it has not changed');
}
