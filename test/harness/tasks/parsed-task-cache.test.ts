import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TaskReader } from '../../../harness/tasks/read-tasks.ts';
import { folderWith, ids, write } from './reading.ts';

test('a long queue reads the same from what an earlier command saved, and follows edits, settings and a torn file', () => {
  const many = Array.from({ length: 300 }, (_, at) => `- { id: t${at}, spec: s, test: t }\n`).join('');
  const root = folderWith({
    'tasks/many.yaml': many,
    'tasks/own.yaml': '{ spec: s, test: t, agent: mine, given: [{ from: f, to: g }] }',
    'tasks/lost.yaml': 'spec: s\ntest: t\nneeds: nobody\n',
    f: 'one',
  });
  const saved = join(root, 'cache/parsed');
  const read = (file?: string, name = 'mine') =>
    new TaskReader(root, { tasks: 'tasks', agents: [{ spec: { name } }] }, file).read();

  const first = read(saved);
  const { ino } = statSync(saved);
  expect(read(saved)).toEqual(first);
  expect(statSync(saved).ino).toBe(ino);

  write(root, { f: 'two', 'tasks/lost.yaml': 'spec: s\ntest: t\n' });
  expect(read(saved)).toEqual(read());
  expect(read(saved)).not.toEqual(first);
  expect(ids(read(saved, 'other')).invalid).toEqual(['own']);
  writeFileSync(saved, 'torn');
  expect(read(saved)).toEqual(read());
});
