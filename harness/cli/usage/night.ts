import { type Command, Option } from 'commander';
import { count, deadline, timeOfDay } from '../options.ts';
import { command } from './command.ts';

export function declareNight(program: Command): void {
  command(program, 'run [task...]', () => import('../run.ts'))
    .description('work until nothing more can start')
    .option('--until <time>', 'stop at this time of day, such as 07:00', deadline)
    .option('--workers <n>', 'agents at work at once', count)
    .option('--watch', 'keep running, and pick up tasks as they appear')
    .option('--summary-at <time>', 'with --watch: when to send the daily summary', timeOfDay, '07:00')
    .addOption(new Option('--scheduled <fingerprint>').hideHelp());
}
