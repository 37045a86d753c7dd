import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parsePost } from '../src/post.js';

test('a post has a title and a date', () => {
  assert.deepEqual(parsePost('Ten Soups\n2026-03-09\n\nFirst, the stock.'), { title: 'Ten Soups', date: '2026-03-09' });
});
