// Real runners and package managers, each with a red test that is known.
import { fileURLToPath } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { Checks } from '../../../workers/checks/checks.ts';
import { describeProblem } from '../../../workers/protocol/outcome-text.ts';
import { lacks, needs, type SandboxKind, sandboxKinds } from '../../rig/needs.ts';
import { filesOf, needsRunner, runners } from '../../rig/runners.ts';
import { Bench } from '../sandbox/bench.ts';

/** A folder with pnpm 12 and Yarn 1. */
const { NIGHTJAR_TEST_WORKSPACE_TOOLS: tools, NIGHTJAR_TEST_STRICT: strict } = process.env;
const bin = fileURLToPath(new URL('../../../node_modules/.bin', import.meta.url));

const red = "require('node:test')('old', () => { throw new Error('red'); });";
const greenUnlessBroken =
  "require('node:test')('other', () => { if (require('node:fs').existsSync(process.env.HOME + '/broken')) throw 1; });";

async function project(files: Record<string, string>, suite: string, kind: SandboxKind = 'none', onPath?: string) {
  const machine = new Bench(kind);
  if (onPath) vi.stubEnv('PATH', `${onPath}:${process.env.PATH}`);
  for (const [path, text] of Object.entries(files)) machine.write(`workspace/${path}`, text);
  const sandbox = await machine.open();
  const checks = new Checks({
    ...{ sandbox, suite, knownFailures: ['*old'], workspace: machine.path('workspace'), log: machine.path('log') },
    ...{ timeLimit: 150_000, signal: new AbortController().signal },
  });
  return { run: async () => (await checks.inOrder({ suite })).failure, breakIt: () => sandbox.sh('touch ~/broken') };
}

const lint = 'test ! -e ~/broken';
const script = (text: string) => ({ 'check.sh': `#!/bin/sh\n${text}\n` });

test.for<[string, string, Record<string, string>]>([
  ['a && b', `node --test && ${lint}`, {}],
  ['set -e in a script', './check.sh', script(`set -e\nnode --test\n${lint}`)],
  ['a script that sums exit codes', 'sh check.sh', script(`node --test; a=$?; ${lint} || exit 2; exit $a`)],
  ['a script with one exit code for all', 'sh check.sh', script(`${lint} || r=1; node --test || r=1; exit $r`)],
  ['a branch', `if node --test; then ${lint}; else exit 1; fi`, {}],
  ['make', 'make', { Makefile: `all:\n\tnode --test\n\t${lint}\n` }],
  ['posttest', 'npm test', { 'package.json': JSON.stringify({ scripts: { test: 'node --test', posttest: lint } }) }],
  ['a script that prints TAP', './check.sh', script(`echo not ok 1 - old; echo 1..1; ${lint} || exit 2; exit 1`)],
  ['words after its TAP', './check.sh', script(`echo not ok 1 - old; echo 1..1; ${lint} || echo bad; exit 1`)],
])('a known failure hides no linter behind %s', async ([, suite, files]) => {
  const { run, breakIt } = await project({ 'old.test.js': red, ...files }, suite);
  expect(await run()).toBeUndefined();
  await breakIt();
  expect(await run()).toMatchObject({ check: 'suite', tests: undefined });
});

test.for(sandboxKinds.filter((kind) => kind !== 'none'))('a failure is held under %s', async (kind, context) => {
  needs(context, kind);
  const files = script("echo 'not ok 1 - old'; echo 1..1; exit 1");
  const { run, breakIt } = await project(files, `sh check.sh && ${lint}`, kind);
  expect(await run()).toBeUndefined();
  await breakIt();
  expect(await run()).toMatchObject({ end: { code: 1 } });
});

describe('a known failure in one package hides no failure in a package that needs it', () => {
  const manifest = (name: string, dependencies = {}) =>
    JSON.stringify({ name, version: '1.0.0', dependencies, scripts: { test: 'node --test' } });
  const files = {
    'package.json': JSON.stringify({ private: true, workspaces: ['packages/*'] }),
    'pnpm-workspace.yaml': 'packages: ["packages/*"]\nlinkWorkspacePackages: true\n',
    'packages/a/package.json': manifest('a'),
    'packages/a/old.test.js': red,
    'packages/b/package.json': manifest('b', { a: '1.0.0' }),
    'packages/b/other.test.js': greenUnlessBroken,
  };

  test.for([
    ['npm', 'npm test --workspaces', false],
    ['pnpm 10', 'pnpm -r test', false],
    ['Bun', "bun run --filter '*' test", false],
    ['pnpm 12', 'pnpm -r test', true],
    ['Yarn 1', 'yarn workspaces run test', true],
  ] as const)('%s', async ([, suite, isInTools], { skip }) => {
    if (isInTools ? !tools && strict !== '1' : lacks(suite.split(' ')[0] ?? '')) skip();
    const { run, breakIt } = await project(files, suite, 'none', isInTools ? tools : undefined);
    expect(await run()).toBeUndefined();
    await breakIt();
    expect((await run())?.tests).toEqual([expect.stringMatching(/other$/)]);
  });
});

test.for<[keyof typeof runners, string, string, Record<string, string>?]>([
  ['Mocha', 'mocha --ui tdd sum.test.js', '--bail'],
  ['Mocha', 'mocha --ui tdd sum.test.js', '', { '.mocharc.yml': 'bail: true\n' }],
  ['Vitest', 'vitest run --globals', '--bail=1'],
  ['Jest', 'jest', '--bail'],
  ['go test', `GOCACHE=${bin}/../.cache/go-build CGO_ENABLED=0 go test -vet=off`, '-failfast'],
  ['Minitest', 'ruby sum_test.rb', '-f'],
  ['Bun', 'bun test', '--bail'],
  ['pytest', 'python3 -m pytest', '-x'],
  ['unittest', 'python3 -m unittest', '-f'],
  ['RSpec', 'rspec', '', { '.rspec': '--fail-fast\n' }],
  ['PHPUnit', 'phpunit tests', '--stop-on-failure'],
])('%s is excused as `%s`, and not where it stops at a failure: %j', async ([name, suite, flag, settings], context) => {
  needsRunner(context, runners[name]);
  const files = filesOf(runners[name], { a_old: 'fail', other: 'pass' });
  expect(await (await project(files, suite, 'none', bin)).run()).toBeUndefined();
  expect(await (await project({ ...files, ...settings }, `${suite} ${flag}`, 'none', bin)).run()).toBeDefined();
});

test('a runner that another program starts is not excused, and the failure says what to do', async () => {
  const starter =
    "process.exit(require('child_process').spawnSync(process.execPath, ['--test'], { stdio: 'inherit' }).status)";
  const failure = await (await project({ 'old.test.js': red, 'all.js': starter }, 'node all.js')).run();
  expect(failure && describeProblem(failure)).toContain('call the runner by its usual name');
});

test('a failure whose output the suite throws away is still seen', async () => {
  const files = { 'old.test.js': red, 'other.test.js': greenUnlessBroken };
  const { run, breakIt } = await project(
    files,
    'node --test old.test.js && node --test other.test.js > /dev/null 2>&1',
  );
  await breakIt();
  expect(await run()).toBeDefined();
});
