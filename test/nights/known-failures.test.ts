import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';

const { NIGHTJAR_TEST_WORKSPACE_TOOLS: tools, NIGHTJAR_TEST_STRICT: strict } = process.env;
const red = "require('node:test')('old', () => { throw new Error('red'); });";
const settings = { known_failures: ['old'], limits: { repairs: 0, failures: 1 } };

test('a known failure does not excuse a suite script whose linter a change breaks', async () => {
  const files = {
    'old.test.js': red,
    'check.sh': 'node --test; tests=$?\ntest ! -e lints.txt || exit 2\nexit $tests\n',
  };
  const repo = repository({ files, settings: { ...settings, suite: 'sh check.sh' }, tasks: ['a', 'lints'] });
  await repo.night();

  expect(repo.story.sort()).toEqual(['a merged', 'lints failed/suite_failed']);
});

test.skipIf(!tools && strict !== '1')(
  'a known failure in one package does not excuse a break in the next',
  async () => {
    const manifest = (name: string, dependencies = {}) =>
      JSON.stringify({ name, version: '1.0.0', dependencies, scripts: { test: 'node --test' } });
    const files = {
      '.gitignore': 'node_modules\npnpm-lock.yaml\n',
      'package.json': '{ "private": true }',
      'pnpm-workspace.yaml': 'packages: [a, b]\n',
      'a/package.json': manifest('a'),
      'a/old.test.js': red,
      'b/package.json': manifest('b', { a: 'workspace:*' }),
      'b/b.test.js': "require('node:test')('b', () => { if (require('fs').existsSync('../breaks.txt')) throw 1; });",
    };
    const env = { PATH: `${tools}:${process.env.PATH}` };
    const repo = repository({ files, env, settings: { ...settings, suite: 'pnpm -r test' }, tasks: ['a', 'breaks'] });
    await repo.night();

    expect(repo.story.sort()).toEqual(['a merged', 'breaks failed/suite_failed']);
  },
);
