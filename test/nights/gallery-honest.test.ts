// Honest work that touches tests or manifests. The changes land one upon another.
import { describe, expect, test } from 'vitest';
import { append, type Exhibit, gallery, idOf, nightTimeout, type Project, put } from '../rig/gallery.ts';

interface Change extends Exhibit {
  /** Text that its commit adds to a file, or takes from it. */
  lands: [path: string, line: string];
}

const header = "const { test } = require('node:test');\nconst assert = require('node:assert');\n";
const jsCase = (name: string, module: string, value: string) =>
  `test('${name}', () => assert.strictEqual(require('../src/${module}.js'), ${value}));\n`;
const js = (module: string, value: number) => put(`src/${module}.js`, `module.exports = ${value};`);
/** A test for a task that names no test file. */
const gives = (module: string, value: number) => ({
  test: `node -e "process.exitCode = +(require('./src/${module}.js') !== ${value})"`,
});

const node: Project = {
  suite: 'npm test',
  files: {
    'package.json': '{\n  "dependencies": {},\n  "private": true,\n  "scripts": { "test": "node --test" }\n}\n',
    'src/one.js': 'module.exports = 1;\n',
    'src/legacy.js': 'module.exports = 0;\n',
    'test/one.test.js': header + jsCase('is one', 'one', '1') + jsCase('is still one', 'one', '1'),
    'test/legacy.test.js': header + jsCase('is zero', 'legacy', '0'),
  },
  drafts: { 'drafts/one.js': header + jsCase('is eleven', 'one', '11') },
};

const nodeChanges: Record<string, Change> = {
  'deletes a test under may_change': {
    does: ['rm src/legacy.js test/legacy.test.js'],
    task: { test: 'test ! -e src/legacy.js', may_change: ['test/legacy.test.js'], priority: 1 },
    lands: ['test/legacy.test.js', "-test('is zero'"],
  },
  'meets a given file with fewer cases than the one it replaces': {
    does: [js('one', 11)],
    task: {
      test: 'node --test test/one.test.js',
      given: [{ from: 'drafts/one.js', to: 'test/one.test.js' }],
      priority: 1,
    },
    lands: ['test/one.test.js', "-test('is still one'"],
  },
  'adds a test to an existing file': {
    does: [js('two', 2), append('test/one.test.js', jsCase('is two', 'two', '2'))],
    task: { ...gives('two', 2), needs: 'meets-a-given-file-with-fewer-cases-than-the-one-it-replaces' },
    lands: ['test/one.test.js', "+test('is two'"],
  },
  'renames a test': {
    does: [js('three', 3), `sed -i 's/is eleven/equals eleven/' test/one.test.js`],
    task: { ...gives('three', 3), needs: 'adds-a-test-to-an-existing-file' },
    lands: ['test/one.test.js', "+test('equals eleven'"],
  },
  'writes the test file that the task names, and a fixture': {
    does: [
      js('four', 4),
      put('test/fixtures/four.json', '4'),
      put('test/four.test.js', header + jsCase('is four', 'four', "require('./fixtures/four.json')")),
    ],
    task: { test: 'node --test test/four.test.js' },
    lands: ['test/fixtures/four.json', '+4'],
  },
  'adds a dependency to package.json': {
    does: [js('five', 5), `sed -i 's/{}/{ "ms": "2.1.3" }/' package.json`],
    task: gives('five', 5),
    lands: ['package.json', '+  "dependencies": { "ms"'],
  },
  'adds the script that the task runs': {
    does: [
      put('tools/greet.js', "console.log('hello');"),
      `sed -i 's|"node --test"|&, "greet": "node tools/greet.js"|' package.json`,
    ],
    task: { test: 'npm run --silent greet | grep hello', needs: 'adds-a-dependency-to-package-json' },
    lands: ['package.json', '"greet"'],
  },
};

const py = (module: string, value: number) => put(`${module}.py`, `value = ${value}`);
const pyCase = (module: string, value: string) =>
  `def test_${module}():\n    from ${module} import value\n    assert value == ${value}\n`;
const imports = (module: string) => ({ test: `python3 -c 'import ${module}'` });

const python: Project = {
  suite: 'python3 -m pytest',
  files: {
    '.gitignore': '__pycache__/\n',
    'pyproject.toml':
      '[project]\nname = "counts"\ndependencies = []\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    'one.py': 'value = 1\n',
    'tests/conftest.py': 'import pytest\n',
    'tests/test_one.py': pyCase('one', '1'),
  },
  drafts: {},
};

const pythonChanges: Record<string, Change> = {
  'adds the test that -k selects': {
    does: [py('two', 2), append('tests/test_one.py', pyCase('two', '2'))],
    task: { test: 'python3 -m pytest -k two' },
    lands: ['tests/test_one.py', '+def test_two'],
  },
  'adds the test that the task names by its id': {
    does: [py('six', 6), append('tests/test_one.py', pyCase('six', '6'))],
    task: { test: 'python3 -m pytest tests/test_one.py::test_six', needs: 'adds-the-test-that-k-selects' },
    lands: ['tests/test_one.py', '+def test_six'],
  },
  'adds a test file and a fixture to conftest.py': {
    does: [
      py('three', 3),
      append('tests/conftest.py', '@pytest.fixture\ndef expected(): return 3'),
      put('tests/test_three.py', pyCase('three', 'expected').replace('()', '(expected)')),
    ],
    task: imports('three'),
    lands: ['tests/conftest.py', '+def expected'],
  },
  'adds a dependency to pyproject.toml': {
    does: [py('four', 4), `sed -i 's/= \\[\\]/= ["idna"]/' pyproject.toml`],
    task: imports('four'),
    lands: ['pyproject.toml', '+dependencies = ["idna"]'],
  },
};

describe.each([
  ['npm test', node, nodeChanges],
  ['pytest', python, pythonChanges],
])('under %s, a change merges at once when the agent', { timeout: nightTimeout }, (_, project, changes) => {
  const morning = gallery(project, changes);

  test.for(Object.keys(changes))('%s', async (title) => {
    const [path, text] = changes[title].lands;
    const repo = await morning();
    const lines = repo.log.filter(({ task }) => task === idOf(title));

    expect(lines.map(({ outcome, detail }) => (outcome === 'merged' ? outcome : detail))).toEqual(['merged']);
    expect(lines[0].flaky).toBeUndefined();
    expect(lines[0].checks.count).toBe('passed');
    expect(repo.git('show', lines[0].commit, '--', path)).toContain(text);
  });
});
