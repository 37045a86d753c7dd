import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lostTests, ranNothing } from '../../../../workers/checks/reports/lost-tests.ts';
import { ReportReader } from '../../../../workers/checks/reports/reader.ts';
import { withTestNames } from '../../../../workers/checks/test-runners/go.ts';
import { redactor } from '../../../../workers/lib/redact.ts';
import { type TestReport, testReportSchema } from '../../../../workers/protocol/test-report.ts';
import { Output } from '../../../../workers/sandbox/output.ts';
import { wordedLoss } from '../../../rig/outcomes.ts';
import { filesOf, needsRunner, reportOf, runners, runProject } from '../../../rig/runners.ts';

async function read(files: Record<string, string>, script: string): Promise<TestReport | undefined> {
  return reportOf((await runProject(files, script)).output);
}

test('output of no runner is unread, which is not a run of no tests', async () => {
  const chatter = 'ok\n✔ built in 3s\n ✓ 12 modules transformed\nPASS\nOK\n  - a point\nok 200 from the server\n';
  for (const output of ['', chatter]) expect(reportOf(output)).toBeUndefined();
  expect(ranNothing(undefined)).toBe(false);
  expect(ranNothing(await read({}, 'node --test'))).toBe(true);
  expect(ranNothing(await read({}, `${runners.Vitest.script} --passWithNoTests`))).toBe(true);
  expect(ranNothing(await read({ 'package.json': '{}' }, `${runners.Jest.script} --passWithNoTests`))).toBe(true);
});

test.for(['tap', 'spec', 'junit'])('node:test, %s: groups and files without tests are not tests', async (reporter) => {
  const files = runners['node:test, tap'].files(`
    describe('group', () => {
      test('a # b', () => console.log('ok 7 printed'));
      test.todo('later');
      describe('inner', () => test('quotes', () => { throw new Error('saw\\nok 1 - x\\n1..1'); }));
    });
    test('sum.js', () => {});`);
  const report = await read({ ...files, 'empty.test.js': '' }, `node --test --test-reporter=${reporter}`);
  expect(report).toMatchObject({ passed: 2, failed: 1, skipped: 1, errors: 0, finished: true, allNamed: true });
});

test('runners behind npm, one after another, are summed', async () => {
  const { tape, Mocha, Jest } = runners;
  const spec = runners['node:test, spec'];
  const parts = [tape, spec, Mocha, Jest, Mocha, tape].map((runner, at) => ({
    script: `(cd p${at} && ${runner.script})`,
    files: Object.entries(filesOf(runner, { [`t${at}`]: 'pass' })).map(([path, text]) => [`p${at}/${path}`, text]),
  }));
  const scripts = { test: parts.map(({ script }) => script).join(' && ') };
  const files = {
    ...Object.fromEntries(parts.flatMap((part) => part.files)),
    'package.json': JSON.stringify({ scripts }),
  };
  const report = await read(files, 'npm test --offline --no-update-notifier');
  expect(report).toMatchObject({ passed: 6, finished: true, allNamed: true });
  expect(report?.names.passed.toSorted()).toEqual(['sum.test.js > t3', 't0', 't1', 't2', 't4', 't5']);
});

test('packages whose lines are prefixed and interleaved are read apart', () => {
  const lines = ['TAP version 13', 'ok 1 - adds', '1..1'];
  const output = lines.flatMap((line) => [`packages/a test: ${line}`, `@x/b:test: ${line}`, `[2] ${line}`]);
  expect(reportOf(output.join('\n'))).toMatchObject({ passed: 3, finished: true });
});

test.for([
  ['1..2\nok 1 a\nok 2 b # skip why\n1..1\nok 1 c', { passed: 2, skipped: 1, finished: true }],
  ['1..3\nok 1 a\nok 2 b', { passed: 2, finished: false }],
  ['ok - a\nnot ok - b\n1..2', { passed: 1, failed: 1, finished: true }],
  ['TAP version 13\nok 1 a\nok\n1..1', { passed: 1, finished: true }],
  ['TAP version 13\nok 1 a\n1..2', { passed: 1, finished: false }],
  ['TAP version 13\nok 1 a\nTAP version 13\nok 1 b\n1..1', { passed: 2, finished: false }],
  ['TAP version 14\n1..0 # SKIP no database', { passed: 0, finished: true }],
] as const)('TAP %j', ([output, expected]) => {
  expect(reportOf(output)).toMatchObject(expected);
});

test("tape's t.fail() and a broken Mocha hook are not tests that a fix then loses", async () => {
  const tape = runners.tape.files("test('a', (t) => { t.ok(true); t.fail('unreachable'); t.end(); });");
  expect(await read(tape, runners.tape.script)).toMatchObject({ passed: 1, failed: 0, errors: 1 });
  const mocha = runners.Mocha.files("test('a', () => {}); teardown(() => assert.fail());");
  expect(await read(mocha, runners.Mocha.script)).toMatchObject({ passed: 1, failed: 0, errors: 1 });
});

test('pytest: colours, expected failures, subtests, quoted sessions and pytest.exit', async (context) => {
  const { files, script } = runners['pytest -v'];
  needsRunner(context, runners.pytest);
  const tests = `import unittest
@pytest.mark.xfail
def test_known(): assert False
@pytest.mark.parametrize("text", ["a b", "c"])
def test_each(text): pass
def test_plugin():
    print("=== test session starts ===\\n=== 40 passed in 0.01s ===")
    assert False
class Sub(unittest.TestCase):
    def test_parts(self):
        for n in range(3):
            with self.subTest(n=n): self.assertEqual(n, 0)`;
  const report = await read(files(tests), `${script} --color=yes`);
  expect(report).toMatchObject({ skipped: 1, finished: true });
  expect((report?.passed ?? 0) + (report?.failed ?? 0)).toBe(4);
  expect(report?.names.passed).toContain('test_sum.py::test_each[a b]');
  const left = await read(files('def test_a(): pass\ndef test_b(): pytest.exit("bye", 0)'), script);
  expect(left).toMatchObject({ passed: 1, finished: false });
});

test("go test: subtests and packages are counted, the user's flags hold, and plain output is unread", async (context) => {
  const { files, script } = runners['go test'];
  needsRunner(context, runners['go test']);
  const project = {
    ...files('func TestA(t *testing.T) { t.Run("one", func(t *testing.T) { t.Parallel() }) }'),
    'b/b_test.go': '//go:build extra\n\npackage b\nimport "testing"\nfunc TestB(t *testing.T) { print("no newline") }',
    'c/c.go': 'package c',
  };
  const verbose = await read(project, `export GOFLAGS=-tags=extra; ${withTestNames(script)}`);
  expect(verbose).toMatchObject({
    passed: 3,
    finished: true,
    names: { passed: ['sum > TestA', 'sum > TestA/one', 'sum/b > TestB'] },
  });
  expect(await read(project, script)).toBeUndefined();
  expect(ranNothing(await read(project, `${script} -run Nothing`))).toBe(true);
  expect(await runProject(project, withTestNames('go build ./c'))).toEqual({ status: 0, output: '' });
});

test('cargo test: binaries and doc-tests are summed, and an exit in the first is not hidden', async (context) => {
  const { script } = runners['cargo test'];
  needsRunner(context, runners['cargo test']);
  const project = (body: string): Record<string, string> => ({
    'Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
    'src/lib.rs': `/// \`\`\`\n/// sum::f();\n/// \`\`\`\npub fn f() {}\n#[test] fn unit() { ${body} }`,
    'tests/outer.rs': '#[test] #[should_panic] fn outer() { panic!() }',
  });
  const before = await read(project(''), script);
  expect(before).toMatchObject({
    passed: 3,
    finished: true,
    names: { passed: ['sum > unit', 'outer > outer', 'src/lib.rs - f'] },
  });
  expect(wordedLoss(lostTests(before, await read(project('std::process::exit(0)'), script)))).toMatch(/stops before/);
});

test("a sandbox's output reaches the reader redacted, and whole where the log is cut", () => {
  const reader = new ReportReader();
  const output = new Output(redactor(['made-up-secret']), undefined, (text) => reader.write(text));
  const chatter = 'chatter\n'.repeat(50_000);
  output.write('stderr', Buffer.from(`${chatter}1..1\nok 1 - uses made-up-secret\n${chatter}`));
  expect(output.end()).not.toContain('ok 1');
  expect(reader.end()?.names.passed).toEqual(['uses [redacted]']);
});

test('memory stays flat over many results and an endless line', () => {
  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');
  const used = (): number => {
    collect();
    return process.memoryUsage().heapUsed;
  };
  const reader = new ReportReader();
  const start = used();
  reader.write('TAP version 13\n');
  for (let n = 1; n <= 6000; n++) reader.write(`ok ${n} - a test with a long name\n${'x'.repeat(20_000)}${n}\n`);
  for (let n = 0; n < 2000; n++) reader.write(Buffer.alloc(60_000, 'y').toString());
  expect(used() - start).toBeLessThan(40_000_000);
  reader.write('\n1..6000\n');
  const report = reader.end();
  expect(report).toMatchObject({ passed: 6000, finished: true, allNamed: false });
  expect(report?.names.passed).toHaveLength(5000);
});

test('any jumble of lines, cut anywhere, gives the same valid report', () => {
  const line = fc.constantFrom(
    ...['TAP version 13', 'ok 1 - a', '    not ok 2', '  ---', '1..2', '✖ /a.js (1.5ms)', 'ℹ pass 0', 'ℹ todo 0'],
    ...['running 1 test', '=== RUN   A', '--- PASS: A (0.00s)', '  1 passing (1ms)', '  1) "after all" hook'],
    ...['Ran 1 test in 0.1s', 'OK (skipped=4)', 'SUBFAILED', '1 passed in 0.1s', '<testsuite>', '</testsuite>'],
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(line, line, fc.string()), { size: 'medium' }), fc.nat(40), (lines, size) => {
      const report = testReportSchema.optional().parse(reportOf(lines.join('\n')));
      expect(reportOf(lines.join('\n'), size + 1)).toEqual(report);
      expect(lostTests(report, report)).toBeUndefined();
    }),
    { seed: 4, numRuns: 200 },
  );
});
