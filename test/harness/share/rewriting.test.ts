import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { Logs } from '../../../harness/log/logs.ts';
import { builtCli } from '../../rig/scratch.ts';

test('no line is lost that another process adds while the log is rewritten', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'nj-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const adding = `const { Logs } = await import(process.argv[1]);
    const logs = new Logs(process.argv[2]);
    for (let at = 0; at < 50; at += 1) logs.addToJournal({ event: 'withdrawn', task: 'theirs' + at });`;
  const other = execa(process.execPath, [
    '--input-type=module',
    '-e',
    adding,
    join(builtCli, '../../log/logs.js'),
    dir,
  ]);
  const logs = new Logs(dir);
  const ours = JSON.stringify({ v: 1, at: new Date().toISOString(), event: 'read', attempts: [] });
  while (other.exitCode === null) {
    logs.journal.rewrite((lines) => [ours, ...lines]);
    await setImmediate();
  }
  await other;
  expect(logs.journalEntries('withdrawn').map(({ task }) => task)).toEqual(
    Array.from({ length: 50 }, (_, at) => `theirs${at}`),
  );
});
