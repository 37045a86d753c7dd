import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { list, mapping } from '../../harness/yaml/fields.ts';
import { keysOf } from '../../scripts/reference/keys.ts';
import { keys, regenerated, sections } from '../../scripts/reference/sections.ts';
import { root } from './pages.ts';

test.each(Object.keys(sections))('%s is up to date', (path) => {
  const page = readFileSync(join(root, path), 'utf8');
  expect(page, 'Run `npm run reference`.').toBe(regenerated(path, page));
});

test.each(Object.keys(keys))('every key of the %s has a description', (name) => {
  expect(keys[name]).not.toEqual([]);
  expect(keys[name].filter(({ description }) => !description).map(({ path }) => path)).toEqual([]);
});

test('keys are found inside lists, named entries and transforms', () => {
  const entry = mapping({ size: z.number().prefault(2).describe('Its size.') }).transform(({ size }) => size);
  expect(keysOf(mapping({ many: list(entry), named: z.record(z.string(), entry).optional() }))).toEqual([
    { path: 'many', value: 'list', fallback: 'required', description: '' },
    { path: 'many.size', value: 'number', fallback: '`2`', description: 'Its size.' },
    { path: 'named', value: 'mapping', fallback: '', description: '' },
    { path: 'named.NAME.size', value: 'number', fallback: '`2`', description: 'Its size.' },
  ]);
});

test('an edited section is written anew, and a missing one is an error', () => {
  const page = 'Before\n<!-- generated: keys -->\nEdited\n<!-- end -->\nAfter\n';
  const fresh = regenerated('docs/reference/tasks.md', page);
  expect(fresh).toMatch(/^Before\n[\s\S]*`spec`[\s\S]*\nAfter\n$/);
  expect(fresh).not.toContain('Edited');
  expect(() => regenerated('docs/reference/tasks.md', 'Nothing')).toThrow('needs the lines');
});
