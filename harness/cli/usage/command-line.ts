import { createRequire } from 'node:module';
import { Command, type CommanderError } from 'commander';
import { declareMorning } from './morning.ts';
import { declareNight } from './night.ts';
import { declareSettingUp } from './setting-up.ts';
import { declareTasks } from './tasks.ts';
import { declareWorker } from './worker.ts';

const manifest: { version: string; description: string } = createRequire(import.meta.url)('nightjar/package.json');

export function commandLine(): Command {
  const program = new Command('nightjar')
    .description(manifest.description)
    .version(manifest.version)
    .option('-C <dir>', 'act as if started in this folder', '.')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride((error: CommanderError) => process.exit(error.exitCode === 0 ? 0 : 2));

  declareSettingUp(program.commandsGroup('Setting up:'));
  declareTasks(program.commandsGroup('Tasks:'));
  declareNight(program.commandsGroup('The night:'));
  declareWorker(program);
  declareMorning(program.commandsGroup('The morning:'));
  return program;
}
