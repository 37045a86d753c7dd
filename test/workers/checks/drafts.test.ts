import { expect, test } from 'vitest';
import { flawOf } from '../../../workers/checks/drafts/flaws.ts';
import { readManifest } from '../../../workers/checks/drafts/manifest.ts';
import { didNotLoad, missingNames } from '../../../workers/checks/missing-names.ts';
import { mutantsOfChange, plantedFaults } from '../../../workers/checks/mutation/mutants.ts';

function flawIn(output: string) {
  const failure = { kind: 'check', check: 'test', end: { kind: 'exit', code: 1 }, excerpt: output };
  const tried = { failure, missingNames: missingNames(output), didNotLoad: didNotLoad(undefined, output) };
  return flawOf(tried, { spec: 'Add slugify() to a new src/text.js.', inProject: ['helper'], hasNames: true })?.flaw;
}

test.each([
  ["Error: Cannot find module '../src/text.js'", undefined],
  [
    'TypeError: no\n    at parse (/workspace/lib/parse.js:1:2)\n    at Test.<anonymous> (/workspace/test/a.js:8:2)',
    undefined,
  ],
  ['TypeError: no\n    at Test.<anonymous> (/workspace/test/a.js:8:2)', 'no_named_test'],
  ["SyntaxError: The requested module './a.js' does not provide an export named 'slugify'", undefined],
  ["ImportError: cannot import name 'slugify' from 'app'", undefined],
  ['./a_test.go:6:5: undefined: Slugify', undefined],
  ['error[E0425]: cannot find function `slugify` in crate `a`', undefined],
  ['  symbol:   method slugify(String)', undefined],
  ["a.c:(.text+0x5): undefined reference to `slugify'", undefined],
  ['./a_test.go:6:5: undefined: Slugify\n./a_test.go:7:2: undefined: MakeSlug', 'unknown_names'],
  ["ModuleNotFoundError: No module named 'hypothesis'", 'unknown_names'],
  ["Error: Cannot find module './helper'", 'does_not_load'],
  ['./a_test.go:6:5: syntax error: unexpected newline', 'does_not_load'],
  ['exit 1', 'no_named_test'],
])('a draft that fails with %j has the flaw %s', (output, flaw) => {
  expect(flawIn(output)).toBe(flaw);
});

test('a manifest is read as models write it', () => {
  const text =
    'test: npm test\r\ngiven: ./test/a.js\r\nhidden:\r\ncases:\r\n  - Empty: stays empty\r\n  - 404\r\nquestions: []\r\n';
  expect(readManifest(text)).toEqual({ test: 'npm test', given: ['test/a.js'], cases: ['Empty: stays empty', '404'] });
  expect(readManifest('cases: [')).toHaveProperty('mistake');
});

test.each([
  [
    'a.js',
    "  if (a <= b && c) return 'x < y'; // 1 + 1",
    [
      "if (a > b && c) return 'x < y'; // 1 + 1",
      'if (a <= b && c) return null; // 1 + 1',
      "if (!(a <= b && c)) return 'x < y'; // 1 + 1",
    ],
  ],
  ['a.py', '"""1 + 1\n2 + 2"""\nif done:\n    return name.upper()', ['if not (done):', 'return None']],
  ['a.go', 'import "a/v2"\nif ok {\n\tn = 3', ['if !(ok) {', 'n = 4']],
  ['a.ts', 'const names: Map<string, number> = new Map();', []],
])('faults in %s leave strings, comments and types alone', (file, source, faults) => {
  expect(plantedFaults(file, source).map(({ shown }) => shown)).toEqual(faults);
});

test('each hunk is undone by itself, but for one that changes only comments', () => {
  const mutants = mutantsOfChange('a.js', 'a();\nb();\nc();\nd();\ne();\n', '// New\na();\nx();\nc();\ne();\nf();\n');
  expect(mutants.map((mutant) => [mutant.line, mutant.text().replace(/[();\n]|\/\/ New/g, '')])).toEqual([
    [3, 'abcef'],
    [5, 'axcdef'],
    [6, 'axce'],
  ]);
});
