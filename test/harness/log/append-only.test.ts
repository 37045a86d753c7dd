import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { AppendOnly } from '../../../harness/log/append-only.ts';
import { scratchLogs } from '../report/night.ts';

function logOf(...numbers: number[]) {
  const log = new AppendOnly(scratchLogs().path('attempts.jsonl'), z.number());
  for (const number of numbers) log.append(number);
  return log;
}

test.each([
  ['in place', (path, text) => writeFileSync(path, text)],
  [
    'by a new file',
    (path, text) => {
      writeFileSync(`${path}.new`, text);
      renameSync(`${path}.new`, path);
    },
  ],
])('records follow a file from which a line is removed %s', (_, save) => {
  const log = logOf(1, 2, 3);
  save(log.path, '1\n3\n');
  expect(log.read()).toEqual([1, 3]);
  save(log.path, '3\n4\n5\n6\n');
  expect(log.read()).toEqual([3, 4, 5, 6]);
});

test('lines that are longer than a piece, or that straddle two, are read whole', () => {
  const log = new AppendOnly(scratchLogs().path('attempts.jsonl'), z.string());
  const records = [700_000, 700_000, 3_000_000, 1, 2 ** 20 - 3].map((length) => 'é'.padEnd(length, 'x'));
  writeFileSync(log.path, records.map((record) => JSON.stringify(record)).join('\n'));
  expect(log.read().map(({ length }) => length)).toEqual(records.map(({ length }) => length));
  expect(log.unreadable).toEqual([]);
});

test('a file that is removed, or put back from an older copy, is written again', () => {
  const log = logOf(1, 2);
  rmSync(log.path);
  log.append(3);

  expect([log.read(), readFileSync(log.path, 'utf8')]).toEqual([[1, 2, 3], '1\n2\n3\n']);
  writeFileSync(log.path, '1\n');
  expect([log.read(), readFileSync(log.path, 'utf8')]).toEqual([[1, 2, 3], '1\n2\n3\n']);
});
