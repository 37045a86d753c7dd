#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, type CommanderError } from 'commander';
import { declareMorning } from './usage/morning.ts';
import { declareNight } from './usage/night.ts';
import { declareSettingUp } from './usage/setting-up.ts';
import { declareTasks } from './usage/tasks.ts';
import { declareWorker } from './usage/worker.ts';

const manifest: { version: string; description: string } = createRequire(import.meta.url)('nightjar/package.json');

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

// A reader that has gone, as `head` does or a closed terminal, must not end a run before its summary.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
await program.parseAsync();
