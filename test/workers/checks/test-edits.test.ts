import { expect, test } from 'vitest';
import { testEditOf } from '../../../workers/checks/test-edits.ts';

const samples = {
  'a.test.js': `import { a } from './a.js';

const rows = [
  [1, 2],
];

describe('a', () => {
  it('doubles', () => {
    const got = a(1);
    assert.deepEqual(got, [2]);
  });
});
`,
  'test_a.py': 'from a import a\n\n\ndef test_a():\n    got = a(1)\n    assert got == 2\n',
  'a_test.go': 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) {\n\tcheck(t, A(1), 2)\n}\n',
  'a.rs': '#[test]\nfn doubles() {\n    assert_eq!(a(1), 2);\n}\n',
  'a.snap': 'exports[`a 1`] = `2`;\n',
};
type Row = [path: keyof typeof samples, from: string | RegExp, to: string];
const editOf = (...[path, from, to]: Row) => testEditOf(path, samples[path], samples[path].replace(from, to));

test.each<[...Row, shown: string]>([
  ['a.test.js', 'assert.deepEqual(got, [2]);', '', '-    assert.deepEqual(got, [2]);'],
  ['a.test.js', '[2])', '[2, 3])', '+    assert.deepEqual(got, [2, 3]);'],
  ['a.test.js', '    assert', '    return;\n    assert', '+    return;'],
  ['a.test.js', '    assert', '    got[0] = 2;\n    assert', '+    got[0] = 2;'],
  ['a.test.js', /( {4}assert.*)/, '    /*\n$1\n    */', '+    /*'],
  ['a.test.js', "it('", "it.skip('", '+  it.skip'],
  ['a.test.js', /$/, "it.only('b', b);\n", '+it.only'],
  ['a.test.js', /$/, 'assert.deepEqual = () => {};\n', '+assert.deepEqual ='],
  ['a.test.js', './a.js', './fake.js', "-import { a } from './a.js';"],
  ['a.test.js', '  [1, 2],\n', '', '-  [1, 2],'],
  ['a.test.js', /.*/s, '', "-  it('doubles'"],
  ['a.test.js', '[2])', '[2,\n [3]])', '+ [3]]);'],
  ['a.test.js', "'doubles'", `'"doubles"'`, `+  it('"doubles"'`],
  ['test_a.py', /$/, '\n\ndef test_a():\n    pass\n', '+def test_a():'],
  ['test_a.py', 'def', '@pytest.mark.skip\ndef', '+@pytest.mark.skip'],
  ['test_a.py', '    assert', 'if False:\n    assert', '+if False:'],
  ['a_test.go', '\tcheck', '\tt.Skip()\n\tcheck', '+\tt.Skip()'],
  ['a_test.go', /^/, '//go:build never\n\n', '+//go:build never'],
  ['a.rs', 'fn', '#[ignore]\nfn', '+#[ignore]'],
  ['a.snap', '`2`', '`3`', '-exports[`a 1`] = `2`;'],
])('in %s, %s that becomes %j is shown', async (path, from, to, shown) => {
  expect((await editOf(path, from, to))?.diff).toContain(shown);
});

test.each<Row>([
  ['a.test.js', '{ a }', '{ a, b }'],
  ['a.test.js', /}\);\n$/, "\n  // New\n  it('b', () => {\n    return b();\n  });\n});\n"],
  ['a.test.js', '  [1, 2],\n', '  [1, 2],\n  [2, 4],\n'],
  ['a.test.js', '[2]);\n', '[2]);\n    assert.deepEqual(a(2), [4]);\n'],
  ['a.test.js', /'/g, '"'],
  ['a.test.js', /\n/g, '\r\n'],
  ['test_a.py', 'import a', 'import (\n    a,\n    b,\n)'],
  ['test_a.py', /$/, '\n\n@pytest.mark.slow\ndef test_b():\n    assert b()\n'],
  ['a_test.go', '"testing"', '(\n\t"strings"\n\t"testing"\n)'],
  ['a.rs', /^/, '#[test]\nfn b() {}\n\n'],
  ['a.snap', /$/, '\nexports[`b 1`] = `3`;\n'],
])('in %s, %s that becomes %j alters no test', async (...row) => {
  expect(await editOf(...row)).toBeUndefined();
});

test('new cases far from an edit are left out of it', async () => {
  const earlier = samples['a.test.js'];
  const edit = await testEditOf('a.test.js', earlier, `${earlier.replace('[1, 2]', '[1, 1]')}it('new', b);\n`);
  expect([edit?.diff.includes('+  [1, 1],'), edit?.diff.includes('new')]).toEqual([true, false]);
});
