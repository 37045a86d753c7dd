import { expect, test } from 'vitest';
import { lintExcerpt, mayNeedCode } from '../../../../workers/checks/lint/findings.ts';
import { newSuppressions } from '../../../../workers/checks/lint/suppressions.ts';

const noExport = `a.test.ts(1,10): error TS2305: Module '"./lib"' has no exported member 'twice'.`;
const unsafeCall =
  '/p/a.test.ts\n  3:19  error  Unsafe call of a type that could not be resolved  @typescript-eslint/no-unsafe-call';
const noAttribute = 'test_a.py:2: error: Module "lib" has no attribute "twice"  [attr-defined]';
const noName = "test_a.py:2:0: E0611: No name 'twice' in module 'lib' (no-name-in-module)";

test.each([
  noExport,
  'a.test.ts(3,34): error TS2554: Expected 0 arguments, but got 1.',
  `${noExport}\na.test.ts(4,47): error TS7006: Parameter 'y' implicitly has an 'any' type.`,
  `${unsafeCall}\n\n✖ 1 problem (1 error, 0 warnings)`,
  `${noAttribute}\ntest_a.py:7: error: Too many arguments for "one"  [call-arg]\nFound 2 errors in 1 file`,
  `************* Module test_a\n${noName}`,
  '# g\nvet: ./g_test.go:3:27: undefined: Twice',
  'error[E0061]: this function takes 0 arguments but 1 argument was supplied',
  '[ERROR] /p/ATest.java:[5,9] cannot find symbol',
])('a test may have this finding only for want of the code: %j', (output) => {
  expect(mayNeedCode(output)).toBe(true);
});

test.each([
  '',
  '[warn] test/a.test.js\n[warn] Code style issues found in the above file.',
  'E501 Line too long (120 > 88)\n --> test_a.py:3:89',
  "a.test.ts(2,7): error TS1005: ';' expected.",
  `${noExport}\na.test.ts(2,7): error TS6133: 'unused' is declared but its value is never read.`,
  `${unsafeCall}\n  4:1  error  Unexpected var, use let or const instead  no-var`,
  `${noAttribute}\ntest_a.py:5: error: Function is missing a return type annotation  [no-untyped-def]`,
  `${noName}\ntest_a.py:3:0: C0301: Line too long (120/100) (line-too-long)`,
  'g_test.go:5:2: fmt.Printf format %d has arg "a" of wrong type string',
])("this is a test's own fault: %j", (output) => {
  expect(mayNeedCode(output)).toBe(false);
});

test('the excerpt has the findings, which come before the summary, and an error is not lost among warnings', () => {
  const report = ['/p/a.js', '  4:1  error  Unexpected var  no-var', '✖ 1 problem (1 error, 0 warnings)'];
  expect(lintExcerpt(report.join('\n\n'))).toBe(report.join('\n'));
  const warnings = Array.from({ length: 200 }, (_, at) => `  ${at + 9}:1  warning  No console  no-console`);
  expect(lintExcerpt([report[0], ...warnings, report[1], ...warnings, report[2]].join('\n'))).toBe(report.join('\n'));
  const compiling = Array.from({ length: 200 }, (_, at) => `Checking crate${at}`);
  const long = lintExcerpt([...compiling, 'error: unneeded return', ...compiling, 'the end'].join('\n')).split('\n');
  expect([long.length, long.includes('error: unneeded return'), long.at(-1)]).toEqual([61, true, 'the end']);
});

test.each([
  ['// eslint-disable-next-line no-var', 'eslint-disable'],
  ['f(); // @ts-ignore', '@ts-ignore'],
  ['{/* biome-ignore lint/a11y: no */}', 'biome-ignore'],
  ['import os  # noqa: F401', 'noqa'],
  ['x = f()  # type: ignore[arg-type]', 'type: ignore'],
  ['f() //nolint:errcheck', 'nolint'],
  ['#[allow(dead_code)]', 'allow(dead_code)'],
  ['@SuppressWarnings("unchecked")', '@SuppressWarnings'],
])('%j silences a linter, unless it was there before', (line, name) => {
  expect(newSuppressions({ old: ['a'], now: ['a', line] })).toEqual([name]);
  expect(newSuppressions({ old: [line], now: [line, line] })).toEqual([name]);
  expect(newSuppressions({ old: [line, 'a'], now: ['a', `  ${line}`] })).toEqual([]);
});

test('code that only speaks of such things silences nothing', () => {
  expect(newSuppressions({ old: [], now: ['allow(user)', "const word = 'noqa';", 'expect(nolint)'] })).toEqual([]);
});
