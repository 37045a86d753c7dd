import { expect, test } from 'vitest';
import { definitionsIn } from '../../../../workers/agents/search/symbols.ts';
import { toolRig } from '../../../rig/built-in-agent.ts';

test.each([
  [
    'a.ts',
    'export const f = () => {\n const local = 1 }\ninterface I {}\ntype T = 1\nclass C { m() {} p = () => 1 }',
    'f I T C C.m C.p',
  ],
  ['a.tsx', 'export function View() { return <p /> }', 'View'],
  [
    'a.js',
    'var parse = function () {}\nexports.go = function () {}\nconst o = { "k": () => 1, n: 1 }',
    'parse exports.go o o.k',
  ],
  ['a.py', 'class C:\n    @property\n    def m(self):\n        pass\ndef f():\n    pass\n', 'C C.m f'],
  ['a.go', 'package a\ntype S struct{}\nfunc (s *S) M() {}\nfunc F() {}\n', 'S S.M F'],
  ['a.rs', 'struct S;\nimpl<T> S<T> { fn m(&self) {} }\nfn f() {}', 'S S S.m f'],
  ['A.java', 'class A { int x = 1; A() {} void m() {} }', 'A A.A A.m'],
  ['a.rb', 'module M\n class C\n  def m\n  end\n end\nend\n', 'M M.C M.C.m'],
  ['a.cpp', 'struct S { int x; };\nchar *f(struct S s) { return 0; }\nint &S::m() { return x; }', 'S f S.m'],
  ['a.cs', 'class C { void M() {} }', 'C C.M'],
  ['a.php', '<?php class C { function m() {} } function f() {}', 'C C.m f'],
  ['a.sh', 'f() { :; }\n', 'f'],
  ['a.txt', 'function f() {}', ''],
])('the symbols of %s', async (path, source, names) => {
  expect((await definitionsIn(path, source)).map(({ name }) => name).join(' ')).toBe(names);
});

test('a definition comes first, however many files use it', async () => {
  const use = (n: number): string[] => [
    `a/${n}.js`,
    `const s${n} = slugify(slugify('x'));\nif (slugify(s${n})) {\n}\n`,
  ];
  const rig = await toolRig({
    ...Object.fromEntries(Array.from({ length: 60 }, (_, n) => use(n))),
    'z/text.js': '// Text.\n\nexport function slugify(text) {\n  return text;\n}\n',
  });
  const found = await rig.use('search', { query: 'slugify' });
  expect(found).toMatch(/^z\/text.js slugify 3-5\n {2}3: export function slugify\(text\) \{\n/);
  expect(found).toMatch(/\[121 lines match in 61 files\. .*\]$/);
  expect(await rig.use('search', { query: 'slugify', path: 'a/7.js' })).not.toContain('z/text.js');
});

test('a few words find the place that has most of them', async () => {
  const { use } = await toolRig({
    'a.py': 'def log_request():\n    pass\n',
    'b.py': 'def wait(request):\n    # Backoff before a retry.\n    pass\n',
    'notes.md': 'A request.',
  });
  expect(await use('search', { query: 'retry request backoff' })).toMatch(/^b.py wait 1-3\n/);
});

test('in a repository, ignored and binary files are left out, and new or changed ones are found', async () => {
  const { use } = await toolRig({ '.gitignore': 'out\n', 'out/a': 'needle', binary: 'needle\0', 'é a': 'hay\n' });
  await use('bash', { command: 'git init -q && git add . && echo needle >> "é a" && echo Needle > new' });
  expect(await use('search', { query: 'needle' })).toBe('new\n  1: Needle\né a\n  2: needle');
  expect(await use('search', { query: '.*' })).toBe('The query has no word or name in it.');
});

test('a word with capitals outside ASCII is found as typed', async () => {
  const { use } = await toolRig({ a: 'Émile' });
  expect(await use('search', { query: 'Émile' })).toBe('a\n  1: Émile');
});

test('of two definitions, the one spelled as the query comes first', async () => {
  const { use } = await toolRig({ 'a.js': 'function fault() {}', 'b.js': 'class Fault {}' });
  expect(await use('search', { query: 'Fault' })).toMatch(/^b.js Fault/);
});
