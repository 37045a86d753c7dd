import { expect, onTestFinished, test } from 'vitest';
import { describeSymbol, existingSymbols } from '../../../../workers/agents/search/existing-symbols.ts';
import { Git } from '../../../../workers/git/git.ts';
import { Scratch } from '../../../rig/scratch.ts';

async function found(files: Record<string, string>, spec: string): Promise<string[]> {
  const repo = new Scratch({ files });
  onTestFinished(() => repo.remove());
  const symbols = await existingSymbols(new Git(repo.root, repo.env), 'main', spec, new AbortController().signal);
  return symbols.map(describeSymbol);
}

test('definitions are found in each way of writing them, and mentions and tests are not', async () => {
  const files = {
    'a b/é.py': 'def parse_date(text):\n    pass\n',
    'b.go': 'package b\n\nfunc (c *Clock) ParseDate(s string) {}\n',
    'c.java': 'class C {\n  static Day parseDate(String s) { return null; }\n}\n',
    'd.js': 'exports.parseDate = (text) => text;\n',
    'e.rs': 'pub fn parse_date() {}\n',
    'f.ts': 'export const parseISODate = 1;\nfunction parseAnyOldQueryString() {}\n',
    'g.js': '// function parseDate() {}\nparseDate(1);\n',
    'test/h.js': 'function parseDate() {}\n',
  };
  expect(await found(files, 'Parsing of dates (`[a-z]+`, $HOME) is wrong.')).toEqual([
    'parse_date (a b/é.py:1)',
    'Clock.ParseDate (b.go:3)',
    'C.parseDate (c.java:2)',
    'exports.parseDate (d.js:1)',
    'parse_date (e.rs:1)',
    'parseISODate (f.ts:1)',
  ]);
});

test('of many matches the ten best are named', async () => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`a${n}.js`, `function loadPart${n}() {}\n`]));
  const symbols = await found({ ...files, 'z.js': 'function loadInvoice() {}\n' }, 'Load invoices lazily.');
  expect(symbols).toHaveLength(10);
  expect(symbols[0]).toBe('loadInvoice (z.js:1)');
});

test('a name that the spec gives as code comes first', async () => {
  const files = { 'a.js': 'function parseQueryStringValues() {}\nfunction merge() {}\n' };
  expect((await found(files, '`merge` must keep the values when we parse a query string.'))[0]).toBe('merge (a.js:2)');
});
