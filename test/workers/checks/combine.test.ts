import fc from 'fast-check';
import { expect, test } from 'vitest';
import { combineAsCode } from '../../../workers/checks/drafts/combine.ts';

/** A file with the cases and imports of these names. */
const files: Record<string, (names: string[]) => string> = {
  'top.test.js': (names) =>
    `import { ${names.toSorted().join(', ')} } from '../lib.js';\n${names.map((name) => `\ntest('${name}', () => {\n  const got = ${name}(1);\n  assert.ok(got);\n});\n`).join('')}`,
  'group.test.ts': (names) =>
    `import {\n${names
      .toSorted()
      .map((name) => `  ${name},\n`)
      .join(
        '',
      )}} from '../lib.ts';\n\ndescribe('lib', () => {${names.map((name) => `\n  it('${name}', () => {\n    expect(${name}(1)).toBe(1);\n  });\n`).join('')}});\n`,
  'required.test.cjs': (names) =>
    `const { ${names.toSorted().join(', ')} } = require('../lib');\r\n${names.map((name) => `test('${name}', () => ${name}(1));\r\n`).join('')}`,
  'table.test.js': (names) => `test.each([\n${names.map((name) => `  ['${name}', 1],\n`).join('')}])('%s', check);\n`,
  'test_lib.py': (names) =>
    `from lib import ${names.toSorted().join(', ')}\n${names.map((name) => `\n\n@pytest.mark.fast\ndef test_${name}():\n    assert ${name}(1)\n`).join('')}`,
  'test_class.py': (names) =>
    `${names
      .toSorted()
      .map((name) => `import ${name}\n`)
      .join(
        '',
      )}\n\nclass TestLib(TestCase):${names.map((name) => `\n    def test_${name}(self):\n        self.assertTrue(${name}.ok)\n`).join('')}`,
  'lib_test.go': (names) =>
    `package lib\n\nimport (\n${names
      .toSorted()
      .map((name) => `\t"${name}"\n`)
      .join(
        '',
      )})\n${names.map((name) => `\nfunc Test${name}(t *testing.T) {\n\tif !${name}.Ok() {\n\t\tt.Fail()\n\t}\n}\n`).join('')}`,
  'table_test.go': (names) =>
    `package lib\n\nfunc TestAll(t *testing.T) {\n\tcases := []row{\n${names.map((name) => `\t\t{"${name}", 1},\n`).join('')}\t}\n\trun(t, cases)\n}\n`,
  'tests/lib.rs': (names) =>
    `use lib::{${names.toSorted().join(', ')}};\n${names.map((name) => `\n#[test]\nfn has_${name}() {\n    assert!(${name}(1));\n}\n`).join('')}`,
  'LibTest.java': (names) =>
    `${names
      .toSorted()
      .map((name) => `import lib.${name};\n`)
      .join(
        '',
      )}\nclass LibTest {${names.map((name) => `\n  @Test\n  void has${name}() {\n    assertTrue(${name}.ok());\n  }\n`).join('')}}\n`,
  'lib_spec.rb': (names) =>
    `RSpec.describe Lib do${names.map((name) => `\n  it 'has ${name}' do\n    expect(Lib.${name}).to be\n  end\n`).join('')}end\n`,
};

test.each(Object.entries(files))(
  'drafts that add to %s give the file that one writer would have',
  async (path, file) => {
    const some = fc.shuffledSubarray(['ant', 'bee', 'cat', 'dog', 'eel', 'fox', 'gnu'], { minLength: 3 });
    await fc.assert(
      fc.asyncProperty(some, async ([old = '', ...names]) => {
        const base = file([old]);
        let first: string | undefined = base;
        for (const name of names)
          first = await combineAsCode(path, { first: first ?? '', base, second: file([old, name]) });
        expect(first).toBe(file([old, ...names]));
      }),
      { seed: 1, numRuns: 8 },
    );
  },
);

const js = "import { a } from './a.js';\n\ntest('a', () => a(1));\n";
const py = 'import os\n\n\ndef test_a():\n    assert os\n';
const go = 'package a\n\nfunc TestA(t *testing.T) {}\n';

test.each([
  ['equal titles', 'a.js', js, `${js}test('b', () => 1);\n`, `${js}test('b', () => 2);\n`],
  ['equal constants', 'a.js', js, `${js}const input = 1;\n`, `const input = 2;\n${js}`],
  ['an import and a helper of one name', 'a.js', js, js.replace('{ a }', '{ a, b }'), `${js}function b() {}\n`],
  ['equal functions', 'a.py', py, `${py}def test_b():\n    assert 1\n`, `${py}@mark\ndef test_b():\n    assert 2\n`],
  ['equal tables', 'a.py', py, `${py}ROWS = [1]\n`, `${py}ROWS = [2]\n`],
  ['equal functions', 'a_test.go', go, `${go}func TestB() { a() }\n`, `${go}func TestB() { b() }\n`],
  ['two changes to one value', 'a.js', js, js.replace('(1)', '(2)'), js.replace('(1)', '(3)')],
  ['two new arguments', 'a.js', js, js.replace('(1)', '(1, 2)'), js.replace('(1)', '(1, 3)')],
  ['a case that one removes and one alters', 'a.js', js, js.replace(/test.*/, ''), js.replace('(1)', '(3)')],
])('%s in %s do not combine', async (_, path, base, first, second) => {
  expect(await combineAsCode(path, { first, base, second })).toBeUndefined();
});

test('what both have added is there once, and imports stay above the cases', async () => {
  const head = "import test from 'node:test';\n";
  const helper = 'const make = () => 1;\n';
  const first = `${head}import { b } from './b.js';\n${helper}test('b', b);\n`;
  const second = `${head}import { a } from './a.js';\n${helper}test('a', a);\n`;
  for (const base of ['', head])
    expect(await combineAsCode('a.js', { first, base, second })).toBe(
      `${head}import { a } from './a.js';\nimport { b } from './b.js';\n${helper}test('b', b);\ntest('a', a);\n`,
    );
});

test('an edit of one case and a new case beside it are both kept', async () => {
  const [first, second] = [js.replace('(1)', '(2)'), `${js}test('b', () => a(3));\n`];
  expect(await combineAsCode('a.js', { first, base: js, second })).toBe(`${first}test('b', () => a(3));\n`);
});
