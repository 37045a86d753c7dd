import type { Command } from 'commander';
import { command, json } from './command.ts';

export function declareMorning(program: Command): void {
  command(program, 'status', () => import('../status.ts'))
    .description("every task's state")
    .option(...json);
  command(program, 'show <task>', () => import('../show.ts'))
    .description("one task's history and evidence")
    .option(...json);
  command(program, 'log [task...]', () => import('../log.ts'))
    .description('the attempt log')
    .option(...json);
  command(program, 'summary', () => import('../summary.ts'))
    .description('the morning email')
    .option('--send', 'send it as well')
    .option(...json);
}
