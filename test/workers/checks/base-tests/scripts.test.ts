import { expect, test } from 'vitest';
import { type Files, scratchStores } from '../../../rig/trees.ts';
import { type Options, story } from './story.ts';

const stores = scratchStores();
const scripts = (scripts: object, more = {}): string => JSON.stringify({ scripts, ...more });
type Case = [path: string, commands: Options, base?: Files];

async function restoredAfterEditing([path, commands, base]: Case): Promise<string[]> {
  return (await story(stores, { [path]: 'old', ...base }, { [path]: 'new' }, commands)).restored;
}

test.each<Case>([
  ['run-tests.sh', { test: './run-tests.sh slug | grep PASS' }],
  ['go.sh', { suite: 'CI=1 timeout 60 bash -e go.sh 2>&1 | tee log', test: './go.sh slug' }],
  ['scripts/prepare.sh', { setup: 'npm ci\nsh -c "cd scripts && ./prepare.sh"' }],
  ['tools/all.py', { suite: 'uv run python -m tools.all' }],
  ['scripts/repro.js', { test: 'node scripts/repro.js' }],
  ['checks/slug.py', { test: 'python -m pytest checks/slug.py::test_a' }],
  ['conf/unit.js', { suite: 'npx jest --config=conf/unit.js' }],
  ['out/expected.txt', { test: 'node cli.js | diff - out/expected.txt' }],
  [
    'scripts/run.js',
    { suite: 'npm test' },
    { 'package.json': scripts({ test: 'npm run unit', unit: 'node scripts/run' }) },
  ],
  ['hook.js', { suite: 'yarn test' }, { 'package.json': scripts({ pretest: 'node -r ./hook.js x.js' }) }],
  ['patch.js', { setup: 'npm ci' }, { 'package.json': scripts({ postinstall: 'node patch.js' }) }],
  ['packages/a/run.js', { suite: 'pnpm -r test' }, { 'packages/a/package.json': scripts({ test: 'node run.js' }) }],
  [
    'scripts/verify.sh',
    { suite: 'scripts/all' },
    { 'scripts/all': 'scripts/all\n"$(dirname "$0")/verify.sh"\necho ${' },
  ],
  ['Makefile', { suite: 'make test' }],
  ['check.sh', { suite: 'make test' }, { Makefile: 'test:\n\t@./check.sh\n' }],
])('%s gives the verdict of %j, and is put back', async (...story) => {
  expect(await restoredAfterEditing(story)).toEqual([story[0]]);
});

test.each<Case>([
  ['cli.js', { test: 'node cli.js --flag | grep x' }],
  ['cli.js', { test: 'node cli.js --flag' }],
  ['cli.js', { suite: 'node cli.js --version', test: 'node cli.js --flag | grep x' }],
  ['check-links.js', { test: 'test "$(node check-links.js)" = ok && [ $(node check-links.js) = ok ]' }],
  ['verify.py', { test: 'python verify.py > out && diff out want' }],
  ['latest.sh', { test: './latest.sh' }],
  ['src/index.js', { suite: 'node src/index.js' }],
  ['index.js', { suite: 'npm test' }, { 'package.json': scripts({ test: 'eslint index.js && node run.js index.js' }) }],
  ['cli.js', { suite: 'npm test' }, { 'package.json': scripts({ test: 'node cli.js' }, { bin: { a: './cli.js' } }) }],
  ['serve.js', { suite: 'npm test', test: 'npm start' }, { 'package.json': scripts({ start: 'node serve.js' }) }],
  ['tool.sh', { suite: './run-tests.sh' }, { 'run-tests.sh': './tool.sh a || exit 1' }],
  ['slug.py', { suite: 'pytest --doctest-modules slug.py' }],
  ['shop/checks.py', { suite: 'pytest shop' }],
  ['build/plan.go', { suite: 'go build ./...' }],
  ['requirements.txt', { setup: 'python -m pip install -r requirements.txt' }],
  ['run-tests.sh', { suite: './run-tests.sh', exempt: ['run-tests.sh'] }],
])('%s is what %j judges, and stays', async (...story) => {
  expect(await restoredAfterEditing(story)).toEqual([]);
});
