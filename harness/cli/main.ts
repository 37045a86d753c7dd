#!/usr/bin/env node
import { commandLine } from './usage/command-line.ts';

// A reader that has gone, as `head` does or a closed terminal, must not end a run before its summary.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
await commandLine().parseAsync();
