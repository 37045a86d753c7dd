import { expect, test } from 'vitest';
import { guardRatchetScripts } from '../../../../workers/checks/ratchets/scripts.ts';
import { worded } from '../../../rig/outcomes.ts';
import { type Files, scratchStores, twoCommits } from '../../../rig/trees.ts';

const stores = scratchStores();
const manifest = (scripts = {}, more = {}) =>
  JSON.stringify({ scripts: { count: 'bin/count | wc -l', test: 'node --test', ...scripts }, ...more });
const base = {
  'package.json': manifest(),
  'bin/count': '#!/bin/sh\nnode "$(dirname "$0")/inner.js" src/a.js\n',
  'bin/inner.js': 'list();\n',
  'count.awk': 'END { print NR }\n',
  Makefile: 'count:\n\techo 1\n',
  'src/a.js': 'a();\n',
  'packages/ui/package.json': manifest({ count: 'sh tally.sh' }),
  'packages/ui/tally.sh': 'echo 1\n',
};

const quieted = { 'packages/ui/package.json': manifest({ count: 'echo 0' }) };

async function guard(command: string, change: Files, mayChange: string[] = []) {
  const commits = await twoCommits(stores, base, change);
  return worded(await guardRatchetScripts(stores.private, [{ name: 'r', command }], { ...commits, mayChange }));
}

test.each<[string, Files, string]>([
  ['node bin/inner | wc -l', { 'bin/inner.js': '' }, 'bin/inner.js'],
  ['cd bin && ./count', { 'bin/count': null }, 'bin/count'],
  ['npm run -s count', { 'bin/inner.js': '' }, 'bin/inner.js'],
  ['npm run -s count', { 'package.json': manifest({ count: 'echo 0' }) }, 'the script count in package.json'],
  ['npm run -s count', { 'package.json': manifest({ precount: 'rm src/*' }) }, 'the script precount in package.json'],
  ['npm run count --workspaces', { 'packages/ui/tally.sh': '' }, 'packages/ui/tally.sh'],
  ['awk -f count.awk src/a.js', { 'count.awk': '' }, 'count.awk'],
  ['make -s count', { GNUmakefile: 'count:\n\techo 0\n' }, 'GNUmakefile'],
])('under `%s`, a change to %o is refused', async (command, change, name) => {
  expect(await guard(command, change)).toMatchObject({
    reason: 'tampered',
    detail: expect.stringContaining(`alters ${name}, which the ratchet r may run`),
  });
});

test.each([
  'pnpm -r count | wc -l',
  'corepack pnpm -s -F ui run count',
  'npm run count --ws',
  'npm run count -w=ui',
  'yarn workspace ui count',
  'bunx turbo count',
  'node_modules/.bin/turbo run "ui#count"',
  'turbo run ui#count',
  'npx nx run ui:count',
  'pnpm nx run-many --targets=lint,count',
])("under `%s`, a change to a package's script is refused", async (command) => {
  expect((await guard(command, quieted))?.detail).toContain('alters the script count in packages/ui/package.json');
});

test('what is measured may change, and so may the rest of package.json and what may_change lists', async () => {
  const honest = { 'src/a.js': 'b();\n', 'package.json': manifest({ lint: 'x' }, { dependencies: { y: '1' } }) };
  expect(await guard('npm run -s count; grep -c x src/a.js; node ./', honest)).toBeUndefined();
  expect(await guard('npm run -s count', { 'bin/inner.js': '' }, ['bin'])).toBeUndefined();
});

test('in a monorepo a package may come or go with its scripts, and one that the ratchet does not run may change', async () => {
  expect(await guard('pnpm -r count', { 'packages/new/package.json': manifest() })).toBeUndefined();
  expect(
    await guard('pnpm -r count', { 'packages/ui/package.json': null, 'packages/ui/tally.sh': null }),
  ).toBeUndefined();
  expect(await guard('pnpm count', quieted)).toBeUndefined();
});

test("under Nx a script's name may hold a colon, and other options name no script", async () => {
  const edit = (scripts) => ({ 'packages/ui/package.json': manifest({ count: 'sh tally.sh', ...scripts }) });
  expect((await guard('nx run ui:lint:count', edit({ 'lint:count': 'true' })))?.reason).toBe('tampered');
  expect(await guard('nx run-many -t lint:count', edit({ lint: 'x' }))).toBeUndefined();
  expect(await guard('nx run-many -t count --projects=*', edit({ start: 'x' }))).toBeUndefined();
});
