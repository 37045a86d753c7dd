import { expect, test } from 'vitest';
import { readCommand } from '../../../../workers/checks/ratchets/command.ts';
import { Bench } from '../../sandbox/bench.ts';

async function read(script: string, timeLimit = 120_000) {
  const reading = await readCommand(await new Bench('none').open(), {
    script,
    timeLimit,
    signal: new AbortController().signal,
  });
  return reading.value ?? reading.broke;
}

test.each([
  [String.raw`printf '     12\r\n'`, 12],
  ['echo none | grep -c TODO', 0],
  ['echo -87.50', -87.5],
  [String.raw`printf '\n> lint@1.0.0 count\n\n\033[33m3\033[39m\n'; echo 7 >&2`, 3],
  ['true', 'printed no number on a line of its own'],
  ['echo 12 src/a.js', 'printed no number on a line of its own'],
  ['echo 1e999', 'printed no number on a line of its own'],
  ['echo 0; echo 4', 'printed 2 numbers, where one is wanted'],
  ['echo 3; exit 1', 'exited with 1'],
  ['echo 0; exit 2', 'exited with 2'],
  ['no-such-linter | wc -l', 'could not find a program or a file'],
  ['grep -r TODO gone | wc -l', 'could not find a program or a file'],
  ['echo 0; yes | head -n 100000', 'printed over 100 kB, where one number is wanted'],
])('%s gives %s', async (script, expected) => {
  expect(await read(script)).toBe(expected);
});

test('a number does not count if the command then hangs', async () => {
  expect(await read('echo 0; sleep 600', 100)).toMatch(/^ran past limits.check_time/);
});
