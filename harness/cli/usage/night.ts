import type { Command } from 'commander';
import { count, deadline } from '../options.ts';
import { command } from './command.ts';

export function declareNight(program: Command): void {
  command(program, 'run [task...]', () => import('../run.ts'))
    .description('work until nothing more can start')
    .option('--until <time>', 'stop at this time of day, such as 07:00', deadline)
    .option('--workers <n>', 'agents at work at once', count);
}
