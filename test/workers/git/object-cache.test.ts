import { expect, test } from 'vitest';
import { areIds, knownOutput, madeSince, noteParent } from '../../../workers/git/object-cache.ts';

const giving = (text: string) => async () => Buffer.from(text);

test('only whole object ids fix an answer', () => {
  expect(areIds('a'.repeat(40), 'b'.repeat(64))).toBe(true);
  for (const name of ['main', 'abc1234', `${'a'.repeat(40)}^`]) expect(areIds('a'.repeat(40), name)).toBe(false);
});

test('an output is kept, unless it failed or is large', async () => {
  await knownOutput(['small'], giving('first'));
  expect(String(await knownOutput(['small'], giving('second')))).toBe('first');

  const failing = knownOutput(['missing'], () => Promise.reject(new Error('not in this repository')));
  const beside = knownOutput(['missing'], giving('found'));
  await expect(failing).rejects.toThrow('not in this repository');
  expect(String(await beside)).toBe('found');

  await knownOutput(['large'], giving('x'.repeat(2_000_000)));
  expect(String(await knownOutput(['large'], giving('again')))).toBe('again');
});

test('a way between two commits is known only if each commit on it was noted', () => {
  noteParent('second', 'first');
  noteParent('third', 'second');
  noteParent('after a rewrite', "a person's");
  expect(madeSince('first', 'third')).toEqual(['third', 'second']);
  expect(madeSince('first', 'first')).toEqual([]);
  expect(madeSince('third', 'first')).toBeUndefined();
  expect(madeSince('first', 'after a rewrite')).toBeUndefined();
});
