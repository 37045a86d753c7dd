import { stripVTControlCharacters } from 'node:util';
import { describeEnd } from '../../protocol/outcome-text.ts';
import type { Reading } from '../../protocol/ratchets.ts';
import type { Command, Exit, Sandbox } from '../../sandbox/sandbox.ts';
import { failingLines } from '../failing-lines.ts';

/** Room for any banner around the number. A command that prints more than this was not written to print one. */
const mostBytes = 100_000;

const aNumber = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** A pipeline's exit code is that of its last command, and `wc` gladly counts the output of one that never ran. */
const somethingMissing = /: (?:command )?not found$|: No such file or directory\b/m;

/** Runs a ratchet's command, and reads the number that it prints. */
export async function readCommand(
  sandbox: Sandbox,
  command: Pick<Command, 'script' | 'timeLimit' | 'signal' | 'log'>,
): Promise<Reading> {
  const chunks: Buffer[] = [];
  let size = 0;
  const onStdout = (chunk: Buffer): void => {
    size += chunk.length;
    if (size <= mostBytes) chunks.push(chunk);
  };
  const exit = await sandbox.run({ ...command, onStdout });
  const read =
    size > mostBytes
      ? `printed over ${mostBytes / 1000} kB, where one number is wanted`
      : numberFrom(exit, Buffer.concat(chunks).toString(), command.timeLimit);
  const typed = `$ ${command.script}`;
  return typeof read === 'number'
    ? { value: read, finding: `${typed}\n${read}` }
    : { broke: read, excerpt: `${typed}\n${failingLines(exit.output)}`.trimEnd() };
}

/** Or else how the command broke. */
function numberFrom({ status, output }: Exit, stdout: string, timeLimit: number): number | string {
  if (typeof status !== 'number') return describeEnd({ kind: 'timeout', limit: timeLimit });
  const numbers = stripVTControlCharacters(stdout)
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => aNumber.test(line))
    .map(Number);
  const [value] = numbers;
  // As `grep -c` does when it finds nothing.
  const foundNothing = status === 1 && value === 0;
  if (status !== 0 && !foundNothing) return `exited with ${status}`;
  if (somethingMissing.test(output)) return 'could not find a program or a file';
  if (numbers.length > 1) return `printed ${numbers.length} numbers, where one is wanted`;
  return value !== undefined && Number.isFinite(value) ? value : 'printed no number on a line of its own';
}
