import { rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { buildIfStale } from './fresh-build.ts';
import { repository } from './night.ts';

test('dist/ is built again after an edit or a deletion, and otherwise left alone', () => {
  const repo = repository();
  const compilerOptions = { rootDir: '.', outDir: 'dist', types: [], lib: ['es5'] };
  repo.write({ 'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }) });
  repo.write({ 'src/a.ts': 'export const a = 1;', 'src/b.ts': 'export const b = 1;' });
  const builtAt = () => statSync(`${repo.root}/dist/src/a.js`).ctimeMs;
  buildIfStale(repo.root);
  const first = builtAt();
  buildIfStale(repo.root);
  expect(builtAt()).toBe(first);

  repo.write({ 'src/a.ts': 'export const a = 2;' });
  buildIfStale(repo.root);
  expect(repo.read('dist/src/a.js')).toContain('a = 2');

  rmSync(`${repo.root}/src/b.ts`);
  buildIfStale(repo.root);
  expect(repo.has('dist/src/b.js')).toBe(false);
});
