#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, type CommanderError } from 'commander';
import { count, deadline } from './options.ts';

const { version, description } = createRequire(import.meta.url)('nightjar/package.json') as Record<
  'version' | 'description',
  string
>;

const program = new Command('nightjar')
  .description(description)
  .version(version)
  .option('-C <dir>', 'act as if started in this folder', '.')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride((error: CommanderError) => process.exit(error.exitCode === 0 ? 0 : 2));

/** Each command's module loads only when it runs, and its `main` returns the exit code. */
function command<Options>(
  usage: string,
  summary: string,
  load: () => Promise<{ main(args: string[], options: Options): Promise<number> }>,
): Command {
  const added = program.command(usage).description(summary);
  return added.action(async () => {
    try {
      process.exitCode = await (await load()).main(added.args, added.optsWithGlobals() as Options);
    } catch (error) {
      process.exitCode = (await import('./output.ts')).complain(error);
    }
  });
}

const json = ['--json', 'print one JSON object'] as const;

command('demo', 'a whole night in a scratch repository, with no key and no server', () => import('./demo.ts'));
command('run [task...]', 'work until nothing more can start', () => import('./run.ts'))
  .option('--until <time>', 'stop at this time of day, such as 07:00', deadline)
  .option('--workers <n>', 'agents at work at once', count);
command('status', "every task's state", () => import('./status.ts')).option(...json);
command('show <task>', "one task's history and evidence", () => import('./show.ts')).option(...json);
command('log [task...]', 'the attempt log', () => import('./log.ts')).option(...json);
command('requeue <task...>', 'queue a rewritten task', () => import('./requeue.ts')).option(
  '--force',
  'queue it even though it has not changed',
);
command('summary', 'the morning email', () => import('./summary.ts'))
  .option('--send', 'send it as well')
  .option(...json);

// A reader that has gone, as `head` does or a closed terminal, must not end a run before its summary.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
await program.parseAsync();
