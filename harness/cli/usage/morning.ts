import type { Command } from 'commander';
import { command, json } from './command.ts';
import { lesson } from './lesson.ts';

const since = ['--since <when>', 'from a date or from so long ago, such as 2026-12-25 or 12h'] as const;
const until = ['--until <when>', 'up to a date or to so long ago'] as const;

/** Several, with commas or by repeating the option. */
function names(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').map((name) => name.trim())];
}

export function declareMorning(program: Command): void {
  command(program, 'status', () => import('../status.ts'))
    .description("every task's state")
    .option(...json);
  command(program, 'show <task>', () => import('../show.ts'))
    .description("one task's history and evidence")
    .option(...json);
  command(program, 'log [task...]', () => import('../log.ts'))
    .description('the attempt log')
    .option('--outcome <outcomes>', 'only these, such as failed,fault', names)
    .option('--agent <names>', 'only these agents', names)
    .option(...since)
    .option(...until)
    .option(...json);
  command(program, 'summary', () => import('../summary.ts'))
    .description('the morning email')
    .option('--send', 'send it as well')
    .option(...json);
  command(program, 'report', () => import('../report.ts'))
    .description('the night as one web page')
    .option('--run <id>', 'an earlier run instead of the latest')
    .option('--out <file>', 'where to write it (default: report.html in the logs folder)')
    .option(...json);
  command(program, 'stats', () => import('../stats.ts'))
    .description('merge rates, time, cost and agents compared')
    .option(...since)
    .option(...until)
    .option(...json);
  command(program, 'inbox [task...]', () => import('../inbox.ts'))
    .description('merged changes that you have not read, riskiest first')
    .option('--show', "print the named tasks' diffs, or the riskiest one's, and mark them read")
    .option('--read', 'mark the named tasks read, or all of them')
    .option(...json);
  command(program, 'revert <task>', () => import('../revert.ts'))
    .description('take a merged change back, through a clean run')
    .option('--why <text>', 'what was wrong with it: it is added to lessons.md', lesson);
}
