// Known failures and flaky tests go by name. So each failed test has a name of its own, and whatever else fails is an error.
import { expect, test } from 'vitest';
import { failingLines } from '../../../../workers/checks/failing-lines.ts';
import { steadyName } from '../../../../workers/checks/reports/names.ts';
import { withTestNames } from '../../../../workers/checks/test-runners/go.ts';
import { needsRunner, type Runner, reportOf, runners, runProject } from '../../../rig/runners.ts';

interface Case {
  runner: Pick<Runner, 'script' | 'files' | 'probe'>;
  flags?: string;
  tests: string;
  more?: Record<string, string>;
  failed: string[];
  /** Some of them. */
  passed?: string[];
  errors: number;
}

const grouped = (after: string): string => `
  describe('one', () => { test('same', () => {}); describe('inner', () => { test('same', () => assert.fail()); }); });
  describe('two', () => { test('same', () => assert.fail()); });
  ${after && `describe('hooked', () => { ${after}(() => assert.fail()); test('fine', () => {}); });`}`;
const failedGroups = ['one > inner > same', 'two > same'];
const inFile = (names: string[]): string[] => names.map((name) => `sum.test.js > ${name}`);
const unloadable = { 'other.test.js': "require('./missing.js');" };

const nodeTest = (runner: Runner): Case => ({
  runner,
  tests: `${grouped("require('node:test').after")}
    test('parent', (t) => t.test('child', () => assert.fail()));
    test('leaks', () => { setTimeout(() => { throw new Error('late'); }, 5); });`,
  more: unloadable,
  failed: [...failedGroups, 'parent > child'].toSorted(),
  passed: ['one > same'],
  errors: 3,
});

const python = `import unittest
class A(unittest.TestCase):
    def test_doc(self):
        "Has a docstring."
        self.fail()
    def test_prints(self):
        "Has one too."
        print("hello", flush=True)
    def test_rows(self):
        for n in range(3):
            with self.subTest(n=n): self.assertEqual(n, 0)
class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise ValueError()
    def test_doc(self): pass`;
const unittest = { tests: '', more: { 'test_a.py': python, 'test_b.py': 'import missing' }, errors: 2 };
const unittestFailed = ['test_a.A > test_doc', 'test_a.A > test_rows'];
const pytest = {
  tests: `@pytest.mark.parametrize("text", ["a - b", "c"])\ndef test_each(text): assert text == "c"
@pytest.fixture\ndef broken(): raise ValueError()\ndef test_with(broken): pass`,
  failed: ['test_sum.py::test_each[a - b]'],
  errors: 1,
};

const goPackage = (name: string, body: string): Record<string, string> => ({
  [`${name}/a_test.go`]: `package ${name}\nimport ("os"; "testing")\nvar _ = os.Exit\n${body}`,
});
const go = {
  tests: 'func TestSame(t *testing.T) { t.Run("a row", func(t *testing.T) { t.Fail() }) }',
  more: {
    ...goPackage('panics', 'func TestSame(t *testing.T) { panic("why") }'),
    ...goPackage('exits', 'func TestMain(m *testing.M) { m.Run(); os.Exit(1) }\nfunc TestSame(t *testing.T) {}'),
    ...goPackage('unbuilt', 'var _ = missing'),
  },
  failed: ['sum > TestSame', 'sum > TestSame/a_row', 'sum/panics > TestSame'],
  passed: ['sum/exits > TestSame'],
  errors: 3,
};

const cargo = {
  tests: '#[test] fn same() { std::process::Command::new("echo").arg("hi").status().unwrap(); panic!() }',
  more: { 'tests/a.rs': '#[test] fn same() {}', 'tests/b.rs': '#[test] fn same() { std::process::abort() }' },
  failed: ['sum > same'],
  errors: 1,
};

const rspec = {
  tests: `it("adds") {}
    context("inner") { [1, 2].each { |n| it("row #{n}") { expect(n).to eq 1 } } }`,
  failed: ['Sum inner row 2'],
};

const phpunit = {
  tests: `function testThrows() { throw new Exception("why"); }
    /** @dataProvider rows */ function testRow($n) { $this->assertSame(1, $n); }
    static function rows() { return [[1], [getmypid() + 1], 'big one' => [2]]; }
    /** @dataProvider absent */ function testBad($n) {}`,
  errors: 1,
};

const ctest: Case['runner'] = {
  script: 'cmake -S . -B build >/dev/null && ctest --test-dir build --output-on-failure',
  probe: 'ctest --version',
  files: (tests) => ({
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)\nproject(sum NONE)\nenable_testing()\n${tests}`,
  }),
};
const ctests = `add_test(NAME adds COMMAND true)
  add_test(NAME "breaks now" COMMAND sh -c "echo 1..1; echo 'not ok 1 got 2, want 3'; exit 1")
  add_test(NAME asserts COMMAND sh -c "kill -ABRT $$")
  add_test(NAME crashes COMMAND sh -c "kill -SEGV $$")
  add_test(NAME unbuilt COMMAND no-such-program)
  add_test(NAME later COMMAND true)
  set_tests_properties(later PROPERTIES DISABLED 1)`;

const cases: Record<string, Case> = {
  'node:test, tap': nodeTest(runners['node:test, tap']),
  'node:test, spec': nodeTest(runners['node:test, spec']),
  'node:test, junit': {
    runner: { ...runners['node:test, tap'], script: 'node --test --test-reporter=junit' },
    ...{ tests: grouped(''), more: unloadable, failed: failedGroups, passed: ['one > same'], errors: 1 },
  },
  Vitest: {
    runner: runners.Vitest,
    flags: '--retry=1',
    tests: `${grouped('afterAll')} test('leaks', () => { Promise.reject(new Error('late')); });`,
    ...{ more: unloadable, failed: inFile(failedGroups), passed: inFile(['leaks']), errors: 3 },
  },
  'Vitest, verbose': {
    ...{ runner: runners.Vitest, flags: '--reporter=verbose', tests: grouped('') },
    ...{ failed: inFile(failedGroups), passed: inFile(['one > same']), errors: 0 },
  },
  'Jest, one file': {
    ...{ runner: runners.Jest, tests: grouped('') },
    ...{ failed: inFile(failedGroups), passed: inFile(['one > same']), errors: 0 },
  },
  'Jest, several files': {
    ...{ runner: runners.Jest, flags: '-i', tests: grouped('afterAll'), more: unloadable },
    ...{ failed: inFile(failedGroups), errors: 2 },
  },
  'Jest, too little coverage': {
    runner: runners.Jest,
    flags: `--coverage --coverageProvider=v8 --coverageThreshold='{"global":{"functions":100}}'`,
    ...{ tests: `require('./code.js'); ${grouped('')}`, more: { 'code.js': 'exports.f = function f() {};' } },
    ...{ failed: inFile(failedGroups), errors: 1 },
  },
  Mocha: {
    runner: runners.Mocha,
    tests: grouped('suiteTeardown').replaceAll('describe', 'suite'),
    ...{ failed: failedGroups, passed: ['one > same', 'hooked > fine'], errors: 1 },
  },
  'Mocha, dots': {
    ...{ runner: runners.Mocha, flags: '-R dot', tests: grouped('').replaceAll('describe', 'suite') },
    ...{ failed: failedGroups, errors: 0 },
  },
  Bun: {
    ...{ runner: runners.Bun, tests: grouped('afterAll'), more: unloadable },
    ...{ failed: inFile(failedGroups), passed: inFile(['one > same']), errors: 2 },
  },
  'Bun, a long run': {
    runner: runners.Bun,
    tests: `${grouped('')} for (let n = 0; n < 30; n++) test('row ' + n, () => {});`,
    ...{ failed: inFile(failedGroups), errors: 0 },
  },
  pytest: { runner: runners.pytest, ...pytest },
  'pytest -v': { runner: runners['pytest -v'], ...pytest, passed: ['test_sum.py::test_each[c]'] },
  'pytest -rA': { runner: runners.pytest, flags: '-rA', ...pytest, passed: ['test_sum.py::test_each[c]'] },
  'pytest -x, which leaves tests out': { runner: runners.pytest, flags: '-x', ...pytest },
  'pytest, subtests': {
    ...{ runner: runners['pytest -v'], tests: python, errors: 1 },
    failed: ['test_sum.py::A::test_doc', 'test_sum.py::A::test_rows'],
  },
  unittest: { runner: { ...runners.unittest, script: 'python3 -m unittest' }, ...unittest, failed: unittestFailed },
  'unittest -v': { runner: runners.unittest, ...unittest, failed: unittestFailed, passed: ['test_a.A > test_prints'] },
  'go test': { runner: runners['go test'], ...go },
  'go test -json': { runner: runners['go test -json'], ...go },
  'cargo test': { runner: runners['cargo test'], ...cargo, passed: ['a > same'] },
  'cargo test, which stops at the first binary that fails': {
    runner: { ...runners['cargo test'], script: 'cargo test --offline' },
    ...cargo,
  },
  RSpec: { runner: runners.RSpec, ...rspec, tests: `after(:all) { raise "why" }\n${rspec.tests}`, errors: 1 },
  'RSpec -fd': { runner: runners.RSpec, flags: '-fd', ...rspec, passed: ['Sum adds', 'Sum inner row 1'], errors: 0 },
  'Minitest -v': {
    ...{ runner: runners.Minitest, flags: '-v', errors: 0 },
    tests: 'def test_adds; end\ndef test_raises; raise "why"; end\nend\ndescribe "Row" do it("is one") { flunk }',
    ...{ failed: ['Row#test_is one', 'Sum#test_raises'], passed: ['Sum#test_adds'] },
  },
  PHPUnit: {
    ...{ runner: runners.PHPUnit, ...phpunit },
    failed: ['SumTest::testRow with data set "big one"', 'SumTest::testRow with data set #1', 'SumTest::testThrows'],
  },
  'PHPUnit --testdox': {
    ...{ runner: { ...runners.PHPUnit, script: 'phpunit --testdox tests' }, ...phpunit },
    failed: ['Sum > Row with data set "big one"', 'Sum > Row with data set #1', 'Sum > Throws'],
    passed: ['Sum > Row with data set #0'],
  },
  CTest: { runner: ctest, tests: ctests, failed: ['asserts', 'breaks now'], passed: ['adds'], errors: 2 },
  'npm workspaces, of which one crashes': {
    runner: { script: 'npm test --workspaces --offline --no-update-notifier', files: () => ({}) },
    tests: '',
    more: {
      'package.json': '{ "workspaces": ["a", "b"] }',
      'a/package.json': '{ "name": "a", "scripts": { "test": "node --test" } }',
      'a/a.test.js': "require('node:test')('breaks', () => { throw new Error(); });",
      'b/package.json': '{ "name": "b", "scripts": { "test": "node absent.js" } }',
    },
    ...{ failed: ['breaks'], errors: 1 },
  },
};

test.for(Object.entries(cases))('%s', async ([, { runner, flags = '', tests, more, ...expected }], context) => {
  needsRunner(context, runner);
  const { output } = await runProject({ ...runner.files(tests), ...more }, withTestNames(`${runner.script} ${flags}`));
  const report = reportOf(output);
  expect(report?.names.failed.toSorted(), output).toEqual(expected.failed);
  expect(report, output).toMatchObject({ failed: expected.failed.length, errors: expected.errors });
  expect(report?.names.passed, output).toEqual(expect.arrayContaining(expected.passed ?? []));
});

test("CTest: what a program prints is not counted, and is in the failure's first lines", async (context) => {
  needsRunner(context, ctest);
  const { output } = await runProject(ctest.files(ctests), ctest.script);
  expect(reportOf(output)).toMatchObject({ passed: 1, skipped: 1, finished: true, allNamed: true });
  expect(failingLines(output)).toMatch(/^.*breaks now.*\n.*got 2, want 3/);
  expect(reportOf((await runProject(ctest.files(''), ctest.script)).output)).toMatchObject({ passed: 0, failed: 0 });
});

test('packages that run side by side keep their tests apart', () => {
  const lines = ['TAP version 13', 'not ok 1 - adds', '1..1'];
  const output = lines.flatMap((line) => [`packages/a test: ${line}`, `@x/b:test: ${line}`]).join('\n');
  expect(reportOf(output)?.names.failed).toEqual(['packages/a > adds', '@x/b > adds']);
});

test('failures that a test only printed do not pass for the real ones', () => {
  const output = '✖ printed (1.5ms)\n✖ real (1.5ms)\nℹ pass 0\nℹ fail 1\nℹ todo 0';
  expect(reportOf(output)).toMatchObject({ failed: 1, names: { failed: [] }, allNamed: false });
});

test.for([
  ['reads /tmp/case-Xy12Ab/a.txt', 'reads /tmp/…/a.txt'],
  ['reads /var/folders/k2/abc/T/tmp8x_1qz9w', 'reads /tmp/…'],
  ['loads /home/me/.git/work/job-3/workspace/a.js', 'loads a.js'],
  ['is #<Cart:0x00007f3a1c0b2e58>', 'is #<Cart:0x…>'],
  ['[1] Cart@1b6d3586', '[1] Cart@…'],
  ['mails me@decade.com about /tmp/a and 0xff', 'mails me@decade.com about /tmp/a and 0xff'],
])('the name %j is the same in each run', ([name, steady]) => {
  expect(steadyName(name ?? '')).toBe(steady);
});
