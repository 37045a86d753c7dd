import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readDuplicates } from '../../../../workers/checks/ratchets/duplicates.ts';
import { type Files, scratchStores, twoCommits } from '../../../rig/trees.ts';
import { slugify } from './samples.ts';

const stores = scratchStores();
// As a user's home may have, above the cache.
writeFileSync(join(stores.dir, '.ignore'), '*\n');

async function read(change: Files, { base = {} as Files, spec = {}, scan = {} } = {}) {
  const { to } = await twoCommits(stores, { 'src/text.js': `// Words.\n${slugify}`, ...base }, change);
  const dir = join(stores.workDir, 'scan');
  const reading = await readDuplicates(
    stores.private,
    { name: 'copies', duplicates: ['**'], except: [], min_tokens: 50, renamed: false, ...spec },
    { commit: to, isChange: true },
    { dir, timeLimit: 120_000, signal: new AbortController().signal, ...scan },
  );
  expect(existsSync(dir)).toBe(false);
  return reading;
}

test.each(['src/a.js', 'src/z é.ts'])('the finding tells the new copy in %s from the existing code', async (path) => {
  const { value, finding } = await read({ [path]: slugify });
  expect(value).toBeGreaterThan(50);
  expect(finding).toBe(
    `${path}:1-10 repeats the existing src/text.js:2-11 (${value} tokens). Call that code, or share it.`,
  );
});

test('old copies count but are not named, even when they move, and two new ones are called new', async () => {
  const moved = await read({ 'src/old.js': null, 'src/moved.js': slugify }, { base: { 'src/old.js': slugify } });
  expect([moved.value > 0, moved.finding]).toEqual([true, '']);
  const fresh = await read({ 'a.js': slugify, 'b.js': slugify }, { base: { 'src/text.js': '' } });
  expect(fresh.finding).toMatch(/^b.js:1-10 repeats a.js:1-10 .* new too/);
});

test.each<[string, Files]>([
  [
    'a settings file',
    { 'a.js': slugify, '.jscpd.json': '{"minTokens":999}', 'package.json': '{"jscpd":{"ignore":["**"]}}' },
  ],
  ['ignore files', { 'a.js': slugify, '.gitignore': '*', '.ignore': '*', '.gitattributes': '* -diff export-ignore' }],
  ['ignore comments', { 'a.js': `// jscpd:ignore-start\n${slugify}// jscpd:ignore-end\n` }],
  ['other comments', { 'a.js': slugify.replaceAll('\n', ' // mine\n') }],
  ['one long line', { 'a.js': `import x from 'x'; ${slugify.replaceAll('\n', ' ')}` }],
  ['a hidden folder', { '.cache/a.js': slugify }],
  ['a large file', { 'a.js': `${slugify}/* ${'x'.repeat(1_100_000)} */` }],
])('a copy is not hidden by %s', async (_, change) => {
  expect((await read(change)).finding).toMatch(/a\.js:\d+-\d+ repeats the existing src\/text.js/);
});

test('tests, prose, links, imports, tables and what `except` names are no copies', async () => {
  const lines = (line: (n: number) => string) => Array.from({ length: 40 }, (_, n) => `${line(n)}\n`).join('');
  const [js, java] = [lines((n) => `import { a${n},\n b${n} } from './${n}.js';`), lines((n) => `import a.b.C${n};`)];
  const change = {
    ...{ 'src/text.test.js': slugify, 'test/rig.js': slugify, 'vendor/a.js': slugify, 'dist/a.js': slugify },
    ...{ 'README.md': `\`\`\`js\n${slugify}\`\`\`\n`, 'src/link.js': { link: 'text.js' } },
    ...{ 'a.js': js, 'b.js': js, 'A.java': java, 'B.java': java, 'table.js': `x = [\n${lines(() => '[0, 0, 0],')}];` },
  };
  expect(await read(change, { spec: { except: ['vendor'] } })).toEqual({ value: 0, finding: '' });
});

test('a copy with other names counts only with `renamed`', async () => {
  const change = { 'a.js': slugify.replaceAll('kept', 'parts').replace(/\bword\b/g, 'part') };
  expect((await read(change)).value).toBe(0);
  expect((await read(change, { spec: { renamed: true } })).value).toBeGreaterThan(50);
});

test('no source file, a crash or the time limit gives no number', async () => {
  expect(await read({}, { spec: { duplicates: ['scr'] } })).toMatchObject({ broke: 'found no source file in scr' });
  const deep = `x = ${'['.repeat(200_000)}${']'.repeat(200_000)}`;
  expect((await read({ 'a.js': deep })).broke).toMatch(/^crashed jscpd/);
  expect((await read({}, { scan: { timeLimit: 1 } })).broke).toMatch(/^ran past limits.check_time/);
});
