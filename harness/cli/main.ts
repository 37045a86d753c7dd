#!/usr/bin/env node
import { closeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { setFlagsFromString } from 'node:v8';
import { commandLine } from './command-line.ts';

// A long log is mostly read into objects that stay, so small first collections only copy them about.
setFlagsFromString('--semi-space-growth-factor=16');
ignoreClosedOutput();
// All that is left by then is to delete checkouts and copies. `rm` goes on by itself, and a person may be waiting.
process.once('beforeExit', () => setTimeout(process.exit, 5000).unref());
await commandLine()
  .hook('preAction', (_, command) => {
    // These last long, and each program that they start copies their page tables. The others should only be quick.
    const staysSmall = ['run', 'worker', 'bench'].includes(command.name());
    setFlagsFromString(`--heap-growing-percent=${staysSmall ? 20 : 400}`);
  })
  .parseAsync();

/** A reader that has gone, as `head` does or a closed terminal, must not end a run before its summary, or crash it after. */
function ignoreClosedOutput(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  // At exit Node restores each terminal that is still open, and aborts if that one has hung up.
  const terminals = [0, 1, 2].filter(isatty);
  process.on('exit', () => {
    for (const descriptor of terminals) if (!isatty(descriptor)) closeSync(descriptor);
  });
}
