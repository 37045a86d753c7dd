// reports/runners.test.ts holds the first ten lines to account for each real runner.
import { expect, test } from 'vitest';
import { failingLines } from '../../../workers/checks/failing-lines.ts';
import { withTestNames } from '../../../workers/checks/test-runners/go.ts';
import { needsRunner, runners, runProject } from '../../rig/runners.ts';

const numbered = (count: number): string[] => Array.from({ length: count }, (_, n) => `line ${n}`);
const firstTen = (output: string): string => failingLines(output).split('\n', 10).join('\n');

test('output with no known failure keeps its end', () => {
  expect(failingLines(numbered(100).join('\n'))).toBe(numbered(100).slice(40).join('\n'));
  expect(failingLines('')).toBe('');
});

test('a long failure keeps its start and the closing lines, without colours or endless lines', () => {
  const lines = failingLines(`\x1b[31mError: ${'x'.repeat(900)}\x1b[0m\r\n${numbered(200).join('\r\n')}`).split('\n');
  expect(lines[0]).toBe(`Error: ${'x'.repeat(293)}…`);
  expect(lines.slice(50)).toEqual(['…', ...numbered(200).slice(-10)]);
});

test.for(['node:test, tap', 'node:test, spec', 'Jest'] as const)(
  '%s: errors that passing tests print do not crowd out the failure',
  async (name) => {
    const { files, script } = runners[name];
    const tests = `for (let n = 0; n < 40; n++) test('fine ' + n, () => console.log('Error: expected'));
      test('breaks', () => { throw new Error('the real cause'); });`;
    expect(firstTen((await runProject(files(tests), script)).output)).toMatch(/breaks.*the real cause/s);
  },
);

test.for([
  ['node:test, tap', 'const a = (;', /code\.js:1\n.*SyntaxError/s],
  ['node:test, spec', 'const a = (;', /code\.js:1\n.*SyntaxError/s],
  ['node:test, tap', "throw 'the real' + ' cause';", /the real cause/],
] as const)('%s: a file that crashes on `%s` shows where and why', async ([name, code, cause]) => {
  const { files, script } = runners[name];
  const noisy = files("for (let n = 0; n < 40; n++) test('fine ' + n, () => console.log('Error: expected'));");
  const { output } = await runProject({ ...noisy, 'z.test.js': "require('./code.js');", 'code.js': code }, script);
  expect(firstTen(output)).toMatch(cause);
});

test('pytest: the cause comes before the source of a long test', async (context) => {
  needsRunner(context, runners.pytest);
  const files = runners.pytest.files(`def test_long():\n${'    x = 1\n'.repeat(30)}    assert x == 2`);
  expect(firstTen((await runProject(files, runners.pytest.script)).output)).toMatch(/test_long - assert 1 == 2/);
});

test('go test: the one row of a table that fails comes first', async (context) => {
  const { files, script } = runners['go test'];
  needsRunner(context, runners['go test']);
  const table = `func TestTable(t *testing.T) {
    for n := 0; n < 90; n++ { t.Run("row", func(t *testing.T) { if n == 20 { t.Error("the real cause") } }) } }`;
  expect(firstTen((await runProject(files(table), withTestNames(script))).output)).toMatch(/row#20\n.*the real cause/);
});

test.for(['node:test, tap', 'node:test, spec', 'Vitest'] as const)('%s: no counter or clock ends it', async (name) => {
  const { files, script } = runners[name];
  const { output } = await runProject(files("test('breaks', () => { throw new Error('the real cause'); });"), script);
  expect(output).toMatch(/duration/i);
  expect(failingLines(output)).toContain('the real cause');
  expect(failingLines(output)).not.toMatch(/duration|cancelled|TAP version|Start at/i);
});

test("go test: a panic shows the project's frames and not the runner's", async (context) => {
  const { files, script } = runners['go test'];
  needsRunner(context, runners['go test']);
  const { output } = await runProject(files('func TestIt(t *testing.T) { panic("why") }'), withTestNames(script));
  expect(firstTen(output)).toMatch(/panic: why.*_test\.go:\d+/s);
  expect(failingLines(output)).not.toMatch(/testing\.go|^FAIL$/m);
});

test('of packages that ran side by side, the one that failed is shown without its prefix', () => {
  const output = [
    'Scope: 2 of 3 workspace projects',
    'packages/cart test: Error: printed by a test that passes',
    'packages/money test:  RUN  v3.2.4 /workspace/packages/money',
    'packages/money test: ⎯⎯⎯ Failed Tests 1 ⎯⎯⎯',
    'packages/cart test:       Tests  2 passed (2)',
    'packages/money test: AssertionError: expected 101 to be 100',
    'packages/money test: Failed',
    '/workspace/packages/money:',
    '\u2009ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL\u2009 @shop/money@1.0.0 test: `vitest run`',
    'Exit status 1',
    '\u2009ELIFECYCLE\u2009 Test failed. See above for more details.',
  ];
  expect(failingLines(output.join('\n')).split('\n')).toEqual([
    '⎯⎯⎯ Failed Tests 1 ⎯⎯⎯',
    'AssertionError: expected 101 to be 100',
    expect.stringContaining('@shop/money'),
  ]);
});
