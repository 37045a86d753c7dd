import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { lessonsBearingOn } from '../../../harness/attempt/lessons-for.ts';
import { addLesson, addressOf, readLessons } from '../../../harness/queue/lessons.ts';

function folder() {
  const root = mkdtempSync(join(tmpdir(), 'nj-lessons-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, 'tasks'));
  return { project: { root, settings: { tasks: 'tasks' } }, file: join(root, 'tasks/lessons.md') };
}

test('a file edited by hand is read, and added to in its own style', () => {
  const { project, file } = folder();
  const code = 'Run this:\n\n```sh\n# first\n\n- make\n```';
  const written = `\uFEFF# Ours\n<!-- not\n\nthis -->\nProse that\nwraps.\n\n${code}\n## More\n* One\n\n  and on.\n2. Two`;
  writeFileSync(file, written.replaceAll('\n', '\r\n'));
  const words = 'No.\n\n<!-- x -->\n```\n- y';
  addLesson(project, 'a', words);
  addLesson(project, 'c', 'Last.');

  expect(readLessons(project, new Map())).toEqual({
    lessons: ['Prose that\nwraps.', code, 'One\n\nand on.', 'Two', `a (reverted): ${words}`, 'c (reverted): Last.'],
  });
  expect(readFileSync(file, 'utf8')).not.toMatch(/[^\r]\n/);
});

test('a lesson is about the tasks that it starts with', () => {
  const lessons = ['a: x', 'b, a (requeued): x', 'ab: x', 'b: a: x', 'a word: x'];
  expect(lessons.filter((lesson) => addressOf(lesson).ids.includes('a'))).toEqual(lessons.slice(0, 2));
});

test.each([
  ['of its own', 'vat: Ask the ledger.', true],
  ['for every task', 'Never log secrets.', true],
  ['that starts with a word which is no task', 'Style: use tabs.', true],
  ['of a task that it needs', 'schema: Keep columns nullable.', true],
  ['of a task with a like spec', 'totals (reverted): It broke the printer.', true],
  ['of another task, about the same code', 'greeting: roundAmount() takes cents, on invoices too.', true],
  ['of another task, about something else', 'greeting (reverted): It broke the printer.', false],
  ['of several other tasks', 'greeting, logo: Keep the banner blue.', false],
])('a lesson %s: %s', (_, lesson, isGiven) => {
  const specs = new Map([
    ['schema', 'Add a table of rates.'],
    ['totals', 'Round the totals of invoices.'],
    ['greeting', 'Greet the visitor by name.'],
    ['logo', 'Show the logo.'],
  ]);
  const task = { id: 'vat', spec: 'Round the tax amount on invoices.', needs: ['schema'] };
  expect(lessonsBearingOn(task, [lesson], (id) => specs.get(id))).toEqual(isGiven ? [lesson] : []);
});

test('a file that cannot be read or written is named, and the words are not lost', () => {
  const { project, file } = folder();
  mkdirSync(file);
  expect(readLessons(project, new Map()).problem).toContain('tasks/lessons.md is a folder');
  expect(() => addLesson(project, 'a', 'Too slow.')).toThrow(/lessons.md cannot be written.*Too slow/s);
});
