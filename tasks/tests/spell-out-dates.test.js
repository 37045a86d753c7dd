import assert from 'node:assert/strict';
import { test } from 'node:test';
import { byline } from '../src/byline.js';

test('the date is spelled out', () => {
  assert.equal(byline({ section: 'Recipes', date: '2026-03-09' }), 'Recipes, 9 March 2026');
});
