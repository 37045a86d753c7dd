import { expect, test } from 'vitest';
import { findId, findTask, taskWithId } from '../../../harness/queue/task-status.ts';
import { idFor, idForItem, isIdOfItem } from '../../../harness/tasks/new-id.ts';

test.each([
  ['slugify() should turn accented letters into plain ones.', 'slugify-turn-accented'],
  ['Please add a new function that parses durations.', 'parses-durations'],
  ['Rename src/text/utils.js to lib/words.js. Keep its exports.', 'rename-utils-words'],
  ['## Summary\n\nUploads hang. They should not.', 'uploads-hang'],
  ['Do not retry a 404', 'not-retry-404'],
  ['Make it so', 'make-it-so'],
  [`${'x'.repeat(60)} breaks`, 'x'.repeat(24)],
  ['修复登录', 'task'],
])('%j is named %s', (spec, id) => {
  expect(idFor(spec, () => false)).toBe(id);
});

test("an item keeps the id that it has, but does not take another item's whose hash is the same", () => {
  const title = 'Add pagination controls beneath every results table';
  const long = 'add-pagination-controls-beneath-every-0a1b2c';
  expect(idForItem(title, '0a1b2c')).toBe('pagination-0a1b2c');
  expect(isIdOfItem(long, title, '0a1b2c')).toBe(true);
  expect(isIdOfItem('zip-files-0a1b2c', title, '0a1b2c')).toBe(false);
});

const tasks = ['slug', 'slug-2', 'slugify', 'dates'].map((id) => ({ id }));

test.each([
  ['slug', 'slug'],
  ['slug-', 'slug-2'],
  ['d', 'dates'],
])('%s names %s', (typed, id) => {
  expect(findTask(tasks, typed).id).toBe(id);
});

test('a prefix of several ids, or of none, is refused', () => {
  expect(() => findTask(tasks, 'sl')).toThrow('sl fits 3 tasks: slug, slug-2, slugify.');
  expect(() => findTask(tasks, 'ates')).toThrow('The nearest is dates.');
  expect(() => findTask([{ id: 'only' }], '')).toThrow('There is no task');
});

test('a task that is gone is not taken for another whose id begins the same', () => {
  expect(() => taskWithId(tasks, 'date')).toThrow('There is no task date.');
  expect([findId(tasks, ['date'], 'date'), findId(tasks, ['dates'], 'date')]).toEqual(['date', 'dates']);
});
