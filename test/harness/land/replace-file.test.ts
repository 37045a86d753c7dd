import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { removeFile, replaceFile } from '../../../harness/land/local/replace-file.ts';

function files() {
  const dir = mkdtempSync(join(tmpdir(), 'nj-replace-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const [path, staged, aside] = ['file', 'staged', 'aside'].map((name) => Buffer.from(join(dir, name)));
  writeFileSync(path, 'old');
  writeFileSync(staged, 'landed');
  return { path, staged, aside, seen: lstatSync(path) };
}

const saves = {
  'in place': (path) => appendFileSync(path, ', mine'),
  'by a rename': (path) => {
    writeFileSync(`${path}~`, 'old, mine');
    renameSync(`${path}~`, path);
  },
};

test.each(Object.keys(saves))('a file that is saved %s after the last look at it stays', (how) => {
  const replaced = files();
  saves[how](replaced.path);
  replaceFile(replaced.path, replaced.staged, replaced.seen);
  expect(readFileSync(replaced.path, 'utf8')).toBe('old, mine');

  const removed = files();
  saves[how](removed.path);
  removeFile(removed.path, removed.aside, removed.seen);
  expect(readFileSync(removed.path, 'utf8')).toBe('old, mine');
});

test('a file that is made after the last look stays', () => {
  const { path, staged } = files();
  replaceFile(path, staged, undefined);
  expect(readFileSync(path, 'utf8')).toBe('old');
});

test('a file that is as it was seen is replaced or removed', () => {
  const { path, staged, aside, seen } = files();
  replaceFile(path, staged, seen);
  expect(readFileSync(path, 'utf8')).toBe('landed');
  removeFile(path, aside, lstatSync(path));
  expect([path, staged, aside].filter((each) => existsSync(each))).toEqual([]);
});
