import { beforeAll, expect, test, vi } from 'vitest';
import { falseCitations } from '../../../../workers/checks/guards/citations.ts';
import { Git } from '../../../../workers/git/git.ts';
import { scratchStores, twoCommits } from '../../../rig/trees.ts';

const stores = scratchStores();
let tree = '';
beforeAll(async () => {
  const names = ['src/slug.js', 'src/é.py', 'app/(shop)/[id]/page.tsx', 'docs/my notes.md', 'Makefile', 'a/index.js'];
  const files = { ...Object.fromEntries(names.map((name) => [name, '1\n2\n3\n'])), 'b/index.js': '1\n2\n3\n4\n5' };
  tree = (await twoCommits(stores, {}, files)).to;
});

test.each([
  'See `src/slug.js:3`, (./src/slug.js:1:80), src/slug.js:1-3 and **src/é.py:2**.',
  'slug.js:2, index.js:5, Makefile:1, docs/my notes.md:2, app/(shop)/[id]/page.tsx:3',
  '[slug.js:2](/workspace/src/slug.js:2) at file:///workspace/src/slug.js:3:1',
  'docs.rs:443, Node.js:20, github.com/a/b/c.go:12, dist/slug.js:40',
])('accepts %s', async (words) => {
  expect(await falseCitations(stores, tree, words, '/workspace')).toEqual([]);
});

test.each([
  'src/slug.js:4',
  'src/slug.js:0',
  'src/slug.js:2-40',
  'slug.js:9',
  'a/index.js:5',
  'lib/slug.js:1',
  'missing.py:1',
  '/workspace/src/missing.ts:1',
  'app/(shop)/[id]/page.tsx:4',
])('reports %s, once', async (cited) => {
  expect(await falseCitations(stores, tree, `Fixed in (${cited}). See ${cited}.`, '/workspace')).toEqual([cited]);
});

test('starts no process for words that only look like citations', async () => {
  const words = `At 12:30:05, https://example.com/a.js:80 and localhost:3000, db.example.com:5432 or 10.0.0.1:80 ran node:20,
    library/redis:7 and python:3.12 at 16:9. at f (node_modules/a/b.js:3:1) at node:internal/main/run.js:12:3
    /usr/lib/python3/os.py:12 /workspace-other/a.js:1 ../a.js:1 ~/a.js:1 C:\\code\\a.js:1`;
  const run = vi.spyOn(Git.prototype, 'run');
  expect(await falseCitations(stores, tree, words, '/workspace')).toEqual([]);
  expect(run).not.toHaveBeenCalled();
});
