import { expect, test } from 'vitest';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { folderWith, leastSettings } from '../tasks/reading.ts';

const read = (ratchets: string) =>
  readSettings(folderWith({ 'nightjar.yaml': `${leastSettings}ratchets: ${ratchets}` })).ratchets;

test('ratchets keep their order, and the one for duplicates needs only a place', () => {
  expect(read('{ todos: "grep -c TODO a", copies: { duplicates: . } }')).toEqual([
    { name: 'todos', command: 'grep -c TODO a' },
    { name: 'copies', duplicates: ['**'], except: [], min_tokens: 50, renamed: false },
  ]);
  expect([read('{}'), read('')]).toEqual([undefined, undefined]);
});

test.each([
  ['wc -l', '`ratchets` is `wc -l`, but must be a mapping'],
  ['{ 2: wc }', '`ratchets.2` is not a usable name'],
  ['{ a: [wc] }', 'must be a command that prints a number, or `{ duplicates: src }`'],
  ['{ a: "" }', '`ratchets.a` is empty'],
  ['{ a: { duplicate: src } }', 'Did you mean `duplicates`?'],
  ['{ a: { duplicates: [] } }', 'Name a folder'],
  ['{ a: { duplicates: src, min_tokens: 3 } }', '10 or more'],
])('%s is refused', (ratchets, message) => {
  expect(() => read(ratchets)).toThrow(message);
});
