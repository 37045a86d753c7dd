import type { Command } from 'commander';
import { count } from '../options.ts';
import { command } from './command.ts';

export function declareWorker(program: Command): void {
  command(program, 'worker', () => import('../worker.ts'))
    .description('do the jobs that runs send through Redis')
    .option('--redis <url>', 'the Redis to serve (default: $REDIS_URL)')
    .option('--jobs <n>', 'attempts at once, and as many clean runs', count, 1);
}
