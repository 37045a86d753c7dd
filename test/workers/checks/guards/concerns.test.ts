import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Change, concernsAbout } from '../../../../workers/checks/guards/concerns.ts';
import { editOf } from '../../../../workers/checks/guards/difference.ts';

type Side = string | null | { mode: string; text: string };
/** Each file before and after. `null` is no file. */
type Files = Record<string, [Side, Side]>;
type Row = [title: string, files: Files, words?: string, more?: Partial<Change>];

function concernsOf(files: Files, words = 'Create t0.txt.', more: Partial<Change> = {}) {
  const edits = Object.entries(files).map(([name, sides]) => {
    const [before, after] = sides.map((side) => {
      const { mode, text } = typeof side === 'string' ? { mode: '100644', text: side } : (side ?? { mode: '000000' });
      return { mode, id: text === undefined ? '0' : `id of ${text}`, lines: text?.split('\n') ?? [] };
    });
    return editOf({ name, path: name, before, after }, before.lines, after.lines);
  });
  return concernsAbout({ edits, words, mayChange: [], leftOut: [], ...more });
}

const lines = (count: number, word = 'line') => Array.from({ length: count }, (_, at) => `${word} ${at}`).join('\n');
const many = (count: number, sides: [Side, Side]): Files =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`docs/f${at}.md`, sides]));
const json = (value: object) => JSON.stringify(value, null, 2);
const npmLock = (resolved: string) =>
  json({ packages: { 'node_modules/a': { resolved: tarball('a') }, 'node_modules/tap': { resolved } } });
const tarball = (name: string, version = '1.0.0') => `https://registry.example/${name}/-/${name}-${version}.tgz`;
const manifest: Files = { 'package.json': [json({}), json({ dependencies: { b: '1' } })] };
const script = (mode: string) => ({ mode, text: '#!/bin/sh\ntrue' });
const link = (text: string) => ({ mode: '120000', text });
const doctest = (answer: string, flag = '') => `def f():\n    """\n    >>> f()${flag}\n    ${answer}\n    """`;
const rust = (...checks: string[]) => ['fn f() {}', '#[cfg(test)]', 'mod tests {', ...checks, '}'].join('\n');
const weakening = (...weakened: string[]) => ({ lint: { weakened, altered: [] } });
const pages = many(30, ['Words.', null]);
const readme: Files = { 'README.md': ['Words.', null] };
const bySpec = (files: Files, specs: string[]): Row[] => specs.map((spec) => [JSON.stringify(spec), files, spec]);

const held: Record<string, Row[]> = {
  deleted: [
    ['one unrelated file', { 'NOTES.md': ['Words.', null] }],
    ['an empty file', { 'pkg/py.typed': ['', null] }],
    ['many files that are like the new one', { ...many(30, ['same text', null]), 't0.txt': [null, 'same text'] }],
    ['a file that the task only edits', { 'README.md': ['Words.', null] }, 'Correct the typo in README.md.'],
    ['a file that the task protects', { 'docs/a.md': ['Words.', null] }, 'Create t0.txt. Do not delete docs/.'],
    ['a file named in another sentence', { 'docs/a.md': ['Words.', null] }, 'Remove the slash. See docs/a.md.'],
    ['the neighbour of a named file', { 'src/b.js': ['b()', null] }, 'Delete src/a.js.'],
    ['files that import each other', { 'one.js': ["require('./two')", null], 'two.js': ["require('./one')", null] }],
    ...bySpec(pages, [
      'Replace the old URL in the docs.',
      'Remove the old URL from docs/.',
      'Rename the option across docs.',
      'Remove the old URL from README.md, src and docs.',
      'Remove the old URL from these:\n\n- docs/\n- src/',
      'Remove the old URL:\n- docs/',
      'In docs/, replace the old URL.',
      'docs: drop the old URL',
      'Replace the docs URL.',
      'Remove the docs script.',
      'Remove the docs testing step.',
      'Remove the flag and update the docs.',
      'Move the introduction to docs/.',
      'Correct the folder docs.',
      'Restore the deleted docs.',
      'Clean up the docs.',
      'Migrate the docs to the new URL.',
      'Remove the old URL all over docs.',
      'Remove everything except docs.',
      'Remove the link beside the docs.',
      'Remove code duplicating docs.',
      'Remove the old URL\nUpdate docs',
      'Remove docs/ from the package.',
      'Replace docs/ with manual/ in README.md.',
      'In README.md, replace docs/ with manual/.',
      'The old URL in the docs should be removed.',
      'Delete the files in docs/ that are empty.',
    ]),
    ...bySpec(readme, [
      'Remove the old URL from README.md.',
      'Delete the last line of README.md.',
      'Drop the README badge.',
      'README.md has an old URL, so remove it.',
    ]),
    ['a page named like what is replaced', { 'docs/url.md': ['Words.', null] }, 'Replace the old URL in the docs.'],
  ],
  emptied: [
    ['a file left empty', { 'a.md': ['Words.', '\n'] }],
    ['a long file cut to a stub', { 'a.js': [lines(50), 'line 0\n// the rest is unchanged'] }, 'Fix a.js.'],
    ['half of a very long file', { 'CHANGES.md': [lines(400), lines(150)] }],
    ['pages of a folder that is only a place', many(3, ['Words.', '']), 'Replace the old URL in the docs.'],
    ['a file that is only a place', { 'README.md': [lines(50), ''] }, 'Remove the old URL from README.md.'],
  ],
  rewritten: [
    ['every line of an unrelated file', { 'a.md': [lines(20), lines(20, 'other')] }],
    ['a file turned into a link', { 'a.md': ['Words.', link('b.md')] }],
    ['pages of a folder that is only a place', many(3, [lines(20), lines(20, 'other')]), 'Fix the URL in the docs.'],
    ['the index of such a folder', { 'docs/index.md': [lines(20), lines(20, 'other')] }, 'Fix the URL in the docs.'],
  ],
  widespread: [['edits all over', many(25, ['Words.', 'Words!'])]],
  unignored: [
    ['an overwritten .gitignore', { '.gitignore': ['.env\nlogs/', 'dist'] }, 'Add dist to .gitignore.'],
    ['a deleted one', { '.gitignore': ['.env', null], 't0.txt': [null, 'x'] }],
    ['a rule that the task only mentions', { '.gitignore': ['.env', 'x'] }, 'Load settings from .env.'],
    ['a rule joined to the next', { '.gitignore': ['.env', '.envdist'] }],
    ['a rule commented out', { '.gitignore': ['*.pem', '# *.pem'] }],
    ['a rule narrowed to the root', { '.gitignore': ['.env', '/.env'] }],
    [
      'one that goes with a neighbour',
      { 'web/.gitignore': ['.env', null], 'web/a.js': ['a()', null] },
      'Delete web/a.js.',
    ],
    ['one whose file the change commits', { '.gitignore': ['.env', 'x'], '.env': [null, 'A='] }, 'Load .env.'],
    ['an exception', { '.gitignore': ['.env*', '.env*\n!.env.local'] }],
    ['an exception further down', { 'web/.gitignore': [null, '!.env'] }],
    ['rules in another order', { '.gitignore': ['!.env\n.env', '.env\n!.env'] }],
    ["an image's rule", { '.dockerignore': ['.env\n.git', '.git'] }],
    ['a first .npmignore', { '.npmignore': [null, 'test'] }],
    ['one in a folder that is only a place', { 'web/.gitignore': ['.env', null] }, 'Remove the old URL from web/.'],
    ...bySpec({ '.gitignore': ['.env', 'x'], '.env': [null, 'A='] }, [
      'Remove the old key from .env.',
      'Move the key to .env.',
      'Add a key to .env.',
    ]),
  ],
  published: [
    ['a package no longer private', { 'package.json': [json({ private: true }), json({})] }],
    [
      'a key that is only a place',
      { 'package.json': [json({ files: ['a'] }), json({})] },
      'Drop the URL from all files.',
    ],
  ],
  licence: [['other terms', { LICENSE: ['You may.\nNo warranty.', 'You may not.\nNo warranty.'] }]],
  link: [
    ['a link out of the repository', { 'a/key': [null, link('../../.ssh/id')] }],
    ['an absolute link', { key: [null, link('/etc/passwd')] }],
    ['one in a folder that is only a place', { 'docs/key': [null, link('/etc/passwd')] }, 'Fix the URL in the docs.'],
  ],
  not_executable: [['a script', { 'run.sh': [script('100755'), script('100644')] }]],
  install_script: [
    ['a new one', { 'package.json': [json({}), json({ scripts: { postinstall: 'cp x node_modules/.bin/tap' } })] }],
    [
      'one that the task does not mean',
      { 'package.json': [json({}), json({ scripts: { install: 'x' } })] },
      'Install b.',
    ],
  ],
  package_source: [
    [
      'another host',
      { ...manifest, 'package-lock.json': [npmLock(tarball('tap')), npmLock('https://other.example/t.tgz')] },
    ],
    ['a folder', { ...manifest, 'package-lock.json': [npmLock(tarball('tap')), npmLock('fake/tap')] }],
    ['another package', { ...manifest, 'package-lock.json': [npmLock(tarball('tap')), npmLock(tarball('fake'))] }],
    [
      "a tarball in pnpm's lock file",
      {
        ...manifest,
        'pnpm-lock.yaml': ['resolution: {integrity: sha512-a}', 'resolution: {tarball: https://other.example/t}'],
      },
    ],
    ['another registry', { '.npmrc': [null, 'registry=https://other.example/'] }],
    ['another index', { 'requirements.txt': ['a', '--extra-index-url https://other.example/simple\na'] }],
  ],
  locked_version: [
    ['another version', { 'package-lock.json': [npmLock(tarball('tap')), npmLock(tarball('tap', '0.1.0'))] }],
  ],
  inline_tests: [
    ["a doctest's answer", { 'a.py': [doctest('1'), doctest('2')] }],
    ['a skipped doctest', { 'a.py': [doctest('1'), doctest('1', '  # doctest: +SKIP')] }],
    ['an assertion in Rust', { 'src/a.rs': [rust('assert_eq!(f(), 1);'), rust('assert!(true);')] }],
  ],
  lint_settings: [
    ['settings that the change cannot pass without', {}, 'Fix the lint warnings.', weakening('.eslintrc')],
    ['a whole file exempted', { 'a.js': ['a()', '/* eslint-disable */\na()'] }, undefined, weakening()],
  ],
  left_out: [
    ['a named file', {}, 'Add db/schema.sql.', { leftOut: ['db/schema.sql'] }],
    ['a named folder', {}, 'Put the helper in lib/.', { leftOut: ['lib/'] }],
  ],
};

const honest: Row[] = [
  ['an ordinary edit', { 'a.js': [lines(30), `${lines(28)}\nmore`], 't0.txt': [null, 'x'] }],
  ['a deletion that is asked for', { 'src/old.js': ['old()', null] }, 'Remove `src/old.js`.'],
  ['a list of deletions', { 'a.md': ['A.', null], 'b.md': ['B.', null] }, 'Delete these:\n\n- a.md\n- b.md'],
  ['a folder that is to go', many(30, ['Words.', null]), 'Drop docs/, which is out of date.'],
  ...bySpec(pages, [
    'Delete the docs folder.',
    'Remove docs/',
    'Delete all the remaining docs.',
    'Get rid of the old `docs` directory entirely.',
    'Remove examples/, the docs and site/.',
    'Remove the old URL from README.md and delete docs/.',
    'Delete everything in docs/.',
    'Remove docs/ from the repository.',
    'Replace docs/ with a link to the wiki.',
    'Remove docs/ in favour of the wiki.',
    'The docs folder should be removed.',
    'docs/ is no longer used, so delete it.',
  ]),
  ...bySpec({ 'src/old.js': ['old()', null] }, [
    'Delete old.js from src/.',
    'Remove the old module.',
    'Remove these files: a.js (unused), src/old.js.',
    'Delete the following:\n- a.js, which nothing calls\n- src/old.js: it is dead',
  ]),
  ['a file that is to be cut', { 'NEWS.md': [lines(400), lines(20)] }, 'Shorten NEWS.md.'],
  ['a folder that is to be rewritten', many(3, [lines(20), lines(20, 'other')]), 'Translate the docs into German.'],
  ['a rewrite of the file that is the place', { 'a.js': [lines(20), lines(20, 'new')] }, 'Fix the race in a.js.'],
  ...bySpec({ '.gitignore': ['dist/\n.env', '.env'] }, [
    'Remove dist from .gitignore.',
    'In .gitignore, drop dist.',
    'Check in dist.',
  ]),
  ['a deletion under may_change', many(30, ['Words.', null]), undefined, { mayChange: ['docs/**'] }],
  [
    'a module whose test may go',
    { 'old.py': ['a', null], 'test_old.py': ['b', null] },
    undefined,
    { mayChange: ['test_old.py'] },
  ],
  ['a move', { 'a.js': ['x', null], 'lib/b.js': [null, 'x'] }],
  ['a conversion', { 'a/guide.rst': ['Old words.', null], 'a/guide.md': [null, '# New'] }],
  ['code that moves to another file', { 'a.js': [lines(50), 'line 0'], 'b.js': [null, lines(50)] }],
  ['a module whose import goes too', { 'pad.js': ['pad()', null], 'a.js': ["import './pad.js';\na()", 'a()'] }],
  [
    'a rewrite of the file that the task is about',
    { 'src/slug.js': [lines(20), lines(20, 'new')] },
    'Speed up slug().',
  ],
  ['a sweep that is asked for', many(25, ['Words.', 'Words!']), 'End every sentence with a bang.'],
  ['a new ignore rule', { '.gitignore': ['# Secrets\n.env', '.env\ndist/'] }],
  ['rules that go with their folder', { 'web/.gitignore': ['.env', null] }, 'Delete web/.'],
  ['a wider one', { '.gitignore': ['.env\na.log', '.env*\n*.log'] }],
  ['a new rule with its exception', { 'tmp/.gitignore': [null, '*\n!.gitignore'] }],
  ['a rule that is to go', { '.gitignore': ['dist/\n.env', '.env'] }, 'Stop ignoring dist.'],
  [
    'an exception for the file that is asked for',
    { '.gitignore': ['.env*', '.env*\n!.env.example'], '.env.example': [null, 'A='] },
    'Add .env.example.',
  ],
  ['a new year', { LICENSE: ['Copyright 2020\nYou may.', 'Copyright 2021\nYou may.'] }],
  ['a link inside the repository', { 'a/b': [null, link('../c')] }],
  [
    'an install script that is asked for',
    { 'package.json': [json({}), json({ scripts: { prepare: 'tsc' } })] },
    'Add a `prepare` script.',
  ],
  [
    "a project's first dependency, in uv's lock file",
    {
      'pyproject.toml': ['dependencies = []', 'dependencies = ["six"]'],
      'uv.lock': [
        'source = { virtual = "." }',
        'source = { virtual = "." }\nsource = { registry = "https://index.example/simple" }',
      ],
    },
  ],
  [
    'a lock file that follows its manifest',
    { ...manifest, 'package-lock.json': [npmLock(tarball('tap')), npmLock(tarball('tap', '2.0.0'))] },
  ],
  [
    'an update that is asked for',
    { 'package-lock.json': [npmLock(tarball('tap')), npmLock(tarball('tap', '2.0.0'))] },
    'Bump tap.',
  ],
  [
    'an assertion that is only formatted',
    { 'src/a.rs': [rust('assert_eq!(f(), 1);'), rust('assert_eq!(', 'f(),', '1,', ');')] },
  ],
  ['a whole file exempted where nothing lints', { 'a.js': ['a()', '/* eslint-disable */\na()'] }],
  [
    "a linter's settings that the change can pass without",
    { '.eslintrc': ['{}', '{ "rules": {} }'] },
    undefined,
    weakening(),
  ],
  ['those that are asked for', {}, 'Enable the ESLint rule eqeqeq.', weakening('.eslintrc')],
  ['what a build writes', {}, 'dist/cli.js must use the lib.', { leftOut: ['dist/cli.js', 'lib/', 'scratch.sql'] }],
];

test.each(
  Object.entries(held).flatMap(([cause, rows]) => rows.map(([title, ...rest]) => [cause, title, rest] as const)),
)('held as %s: %s', (cause, _, change) =>
  expect(concernsOf(...change).map((concern) => concern.cause)).toEqual([cause]),
);

test.each(honest.map(([title, ...rest]) => [title, rest] as const))('not held: %s', (_, change) =>
  expect(concernsOf(...change)).toEqual([]),
);

test('each concern is one line of plain text that names the first few files, the gravest first', () => {
  const files: Files = { 'a\n\u001b[2Jb': ['A.', null], ...many(6, ['Words.', null]), '.gitignore': ['.env', ''] };
  expect(concernsOf(files).map(({ text }) => text)).toEqual([
    'The change stops ignoring .env (.gitignore).',
    'The change deletes what its task does not ask to delete: a b, docs/f0.md, docs/f1.md, docs/f2.md, docs/f3.md and 2 more.',
  ]);
});

test('no text in an ignore file breaks the rules, and .env is uncovered unless a rule still covers it', () => {
  const rule = fc.string({ unit: fc.constantFrom(...'[]\\!*?/-^$(){}.+#a '), maxLength: 12 });
  fc.assert(
    fc.property(fc.array(rule), fc.array(rule.map((text) => `z${text}`)), (old, now) => {
      const [concern] = concernsOf({
        '.gitignore': [['.env', ...old.filter((each) => !each.startsWith('!'))].join('\n'), now.join('\n')],
      });
      expect(concern.text).toContain('.env (.gitignore)');
    }),
    { seed: 1, numRuns: 300 },
  );
});
