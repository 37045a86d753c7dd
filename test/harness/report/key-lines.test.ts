import { expect, test } from 'vitest';
import { keyLines } from '../../../harness/report/key-lines.ts';
import { failingLines } from '../../../workers/checks/failing-lines.ts';
import { filesOf, needsRunner, runners, runProject } from '../../rig/runners.ts';

const shortened = async (files, script) => keyLines(failingLines((await runProject(files, script)).output));

test.for([
  ['node:test, tap', /^✖ adds \(sum\.test\.js:\d+\)\n.*strictly equal:\n {2}2 !== 3$/],
  ['node:test, spec', /^✖ adds \(sum\.test\.js:\d+\)\n.*strictly equal:\n {2}2 !== 3$/],
  ['Vitest', /^✖ sum\.test\.js > adds \(sum\.test\.js:\d+\)\n.*strictly equal:\n {2}2 !== 3/],
  ['Jest', /^✖ adds \(sum\.test\.js:\d+\)\n.*3.*2$/s],
  ['pytest', /^✖ test_adds \(test_sum\.py:\d+\)\n {2}assert \(1 \+ 1\) == 3$/],
  ['go test', /^✖ Test_adds\n {2}sum_test\.go:\d+: got 2, want 3$/],
] as const)('%s: a failure is its name, its place and its message', async ([name, expected], context) => {
  const runner = runners[name];
  needsRunner(context, runner);
  const lines = await shortened(filesOf(runner, { fine: 'pass', adds: 'fail' }), runner.script);
  expect(lines).toMatch(expected);
  expect(lines).not.toMatch(/operator|stack|^\s+at /m);
});

test('of many failures two are shown and the next are named, without the group that holds them', async () => {
  const { files, script } = runners['node:test, tap'];
  const tests =
    "describe('group', () => { for (const name of 'abcd') test(name, () => { throw new Error('why'); }); });";
  expect(await shortened(files(tests), script)).toMatch(/^✖ a .*\n {2}why\n✖ b .*\n {2}why\nAlso failing: c, d$/);
});

test.for(['node:test, tap', 'node:test, spec'] as const)('%s: a file that crashes keeps its cause', async (name) => {
  const runner = runners[name];
  const lines = await shortened(filesOf(runner, { broken: 'break-on-load' }), runner.script);
  expect(lines).toContain("Cannot find module './missing.js'");
});

test('output that names no test is kept', () => {
  expect(keyLines('make: *** No rule to make target')).toBe('make: *** No rule to make target');
  expect(keyLines(undefined)).toBeNull();
});
