import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slugify } from '../src/slugify.js';

test('a short slug has no filler words', () => {
  assert.equal(slugify('The Art of the Soufflé', { short: true }), 'art-souffle');
});

test('other slugs keep them', () => {
  assert.equal(slugify('The Art of the Soufflé'), 'the-art-of-the-souffle');
});
