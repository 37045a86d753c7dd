import { expect, test } from 'vitest';
import { withBaseLintSettings } from '../../../../workers/checks/base-tests/lint-settings.ts';
import { type Files, scratchStores, twoCommits } from '../../../rig/trees.ts';

const stores = scratchStores();
const manifest = (more = {}, scripts = {}) =>
  JSON.stringify({ scripts: { lint: 'eslint -c etc/rules.js . && sh bin/more.sh', ...scripts }, ...more });
const pyproject = (ruff: string, needs = '') => `[project]\ndependencies = [${needs}]\n[tool.ruff]\n${ruff}\n`;
const base = {
  'package.json': manifest(),
  'pyproject.toml': pyproject('line-length = 80'),
  'Cargo.toml': '[lints.clippy]\nall = "deny"\n',
  'setup.cfg': '[flake8]\nmax-line-length = 80\n',
  'etc/rules.js': 'strict',
  'bin/more.sh': 'tsc',
  Makefile: 'vet:\n\tgo vet\n',
  'tsconfig.json': '{}',
  'src/a.js': 'a();',
  'packages/old/package.json': '{}',
  'packages/old/tsconfig.json': '{}',
};

async function found(change: Files, { mayChange = [] as string[], placed = [] as string[] } = {}) {
  const commits = await twoCommits(stores, base, change);
  return withBaseLintSettings(stores, ['npm run lint', 'make vet'], { ...commits, mayChange, placed });
}

test.each<Files>([
  { 'tsconfig.json': '{ "exclude": ["src"] }' },
  { 'tsconfig.json': null },
  { '.eslintignore': 'src' },
  { 'src/.gitignore': 'a.js' },
  { 'src/ruff.toml': '' },
  { 'etc/rules.js': 'lax' },
  { Makefile: 'vet:\n' },
  { 'package.json': manifest({ eslintIgnore: ['src'] }) },
  { 'src/package.json': JSON.stringify({ eslintConfig: { root: true } }) },
  { 'pyproject.toml': pyproject('line-length = 800') },
  { 'Cargo.toml': '[lints.clippy]\nall = "allow"\n' },
  { 'setup.cfg': '[flake8]\nmax-line-length = 800\n' },
])('%j is put back', async (change) => {
  expect(await found({ ...change, 'src/a.js': 'b();' })).toMatchObject({ restored: Object.keys(change), scripts: [] });
});

test('the rest of a manifest stays as the change has it', async () => {
  const { tree } = await found({ 'pyproject.toml': pyproject('line-length = 800', '"new"') });
  expect(await stores.private.text(['cat-file', 'blob', `${tree}:pyproject.toml`])).toMatch(/"new".*= 80$/s);
});

test('scripts that the commands run are named', async () => {
  expect((await found({ 'package.json': manifest({}, { lint: 'true' }) })).scripts).toContain(
    'the script lint in package.json',
  );
  expect((await found({ 'bin/more.sh': 'true' })).scripts).toEqual(['bin/more.sh']);
});

test.each<[Files, object?]>([
  [{ 'src/a.js': 'b();', 'package.json': manifest({ dependencies: { b: '1' } }, { start: 'node .' }) }],
  [{ 'packages/new/package.json': '{}', 'packages/new/tsconfig.json': '{}' }],
  [{ 'packages/old/package.json': null, 'packages/old/tsconfig.json': null }],
  [{ 'tsconfig.json': '', 'bin/more.sh': '' }, { mayChange: ['tsconfig.json', 'bin'] }],
  [{ 'tsconfig.json': '', 'bin/more.sh': '' }, { placed: ['tsconfig.json', 'bin/more.sh'] }],
])('%j stays, with %j', async (change, terms) => {
  expect(await found(change, terms)).toMatchObject({ restored: [], scripts: [] });
});
