// Anyone who commits can put a link where nightjar writes a file of its own.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Logs } from '../../harness/log/logs.ts';
import { keepLogsPrivate } from '../../harness/log/private-logs.ts';
import { schemaComment } from '../../harness/tasks/json-schema.ts';
import { readLines } from '../../workers/lib/files.ts';

test.each([
  ['.nightjar', '.'],
  ['.nightjar/.gitignore', '.gitignore'],
  ['.nightjar/task.schema', '.gitignore'],
  ['logs/.gitignore', 'absent'],
  ['logs/.gitignore', '.gitignore'],
])('nothing outside the checkout is written or copied through a link at %s to %s', (link, target) => {
  const top = mkdtempSync(join(tmpdir(), 'links-'));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const [root, outside] = [join(top, 'checkout'), join(top, 'outside')];
  for (const folder of [dirname(join(root, link)), outside]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(outside, '.gitignore'), 'Mine.\n');
  symlinkSync(join(outside, target), join(root, link));

  schemaComment(root, 'tasks/a.yaml', 'task');
  keepLogsPrivate(new Logs(join(root, 'logs')));

  expect(readdirSync(outside)).toEqual(['.gitignore']);
  expect(readFileSync(join(outside, '.gitignore'), 'utf8')).toBe('Mine.\n');
  expect(readLines(join(root, 'logs/.npmignore'))).not.toContain('Mine.');
});
