import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readingTime } from '../src/reading-time.js';

test('200 words take a minute', () => {
  assert.equal(readingTime('word '.repeat(600)), 3);
});

test('a minute that is begun counts in full', () => {
  assert.equal(readingTime('word '.repeat(201)), 2);
});

test('a text without words takes no time', () => {
  assert.equal(readingTime(' '), 0);
});
