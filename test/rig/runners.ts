// Real test runners on tiny projects:
//
//   const { output } = await runProject(filesOf(runners.pytest, { adds: 'pass' }), runners.pytest.script);
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import type { TestContext } from 'vitest';
import { ReportReader } from '../../workers/checks/reports/reader.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';

/** What a test does. `exit` ends the process with 0; the last two act as the file loads, and are no tests. */
type Act = 'pass' | 'fail' | 'skip' | 'exit' | 'exit-on-load' | 'break-on-load';
export type Suite = Record<string, Act>;
type Files = Record<string, string>;

export interface Runner {
  script: string;
  /** The files of a project, given the source of its tests. */
  files: (tests: string) => Files;
  /** The source for each act, with NAME for the test's name. */
  source: Record<Act, string>;
  /** A command that succeeds where the runner is installed. */
  probe?: string;
}

const modules = fileURLToPath(new URL('../../node_modules', import.meta.url));

const javascript: Runner['source'] = {
  pass: "test('NAME', () => {});",
  fail: "test('NAME', () => assert.strictEqual(1 + 1, 3));",
  skip: "test.skip('NAME', () => {});",
  exit: "test('NAME', async () => { await new Promise((go) => setTimeout(go)); process.exit(0); });",
  'exit-on-load': 'process.exit(0);',
  'break-on-load': "require('./missing.js');",
};
const requireAssert = "const assert = require('node:assert');";

const nodeTest = (reporter: string): Runner => ({
  script: `node --test --test-reporter=${reporter}`,
  files: (tests) => ({ 'sum.test.js': `${requireAssert}\nconst { test, describe } = require('node:test');\n${tests}` }),
  source: javascript,
});

const pytest = (flags: string): Runner => ({
  script: `python3 -m pytest ${flags}`,
  probe: 'python3 -m pytest --version',
  files: (tests) => ({ 'test_sum.py': `import os, pytest\n${tests}\n` }),
  source: {
    pass: 'def test_NAME(): pass',
    fail: 'def test_NAME():\n    assert 1 + 1 == 3',
    skip: '@pytest.mark.skip(reason="later")\ndef test_NAME(): pass',
    exit: 'def test_NAME(): os._exit(0)',
    'exit-on-load': 'os._exit(0)',
    'break-on-load': 'import missing',
  },
});

const goTest = (flags: string): Runner => ({
  script: `go test -vet=off ${flags} ./...`,
  probe: 'go version',
  files: (tests) => ({
    'go.mod': 'module sum\n\ngo 1.19\n',
    'sum_test.go': `package sum\nimport ("syscall"; "testing")\nvar _, _ = syscall.Exit, testing.Short\n${tests}\n`,
  }),
  source: {
    pass: 'func Test_NAME(t *testing.T) {}',
    fail: 'func Test_NAME(t *testing.T) { t.Errorf("got %d, want 3", 1+1) }',
    skip: 'func Test_NAME(t *testing.T) { t.Skip("later") }',
    exit: 'func Test_NAME(t *testing.T) { syscall.Exit(0) }',
    'exit-on-load': 'func init() { syscall.Exit(0) }',
    'break-on-load': 'var _ = missing',
  },
});

export const runners = {
  'node:test, tap': nodeTest('tap'),
  'node:test, spec': nodeTest('spec'),
  tape: {
    script: `node ${modules}/tape/bin/tape sum.test.js`,
    files: (tests) => ({ 'sum.test.js': `const test = require('${modules}/tape');\n${tests}` }),
    source: {
      ...javascript,
      pass: "test('NAME', (t) => { t.equal(2, 2); t.end(); });",
      fail: "test('NAME', (t) => { t.equal(1 + 1, 3); t.end(); });",
      exit: "test('NAME', () => process.reallyExit(0));",
    },
  },
  Vitest: {
    script: `node ${modules}/vitest/vitest.mjs run --globals`,
    files: (tests) => ({ 'sum.test.js': `${requireAssert}\n${tests}` }),
    source: javascript,
  },
  Jest: {
    script: `node ${modules}/jest/bin/jest.js`,
    files: (tests) => ({
      'package.json': '{ "jest": { "transform": {}, "watchman": false } }',
      'sum.test.js': `${requireAssert}\n${tests}`,
    }),
    source: javascript,
  },
  Mocha: {
    script: `node ${modules}/mocha/bin/mocha.js --ui tdd sum.test.js`,
    files: (tests) => ({ 'sum.test.js': `${requireAssert}\n${tests}` }),
    source: javascript,
  },
  pytest: pytest(''),
  'pytest -q': pytest('-q'),
  'pytest -v': pytest('-v'),
  unittest: {
    script: 'python3 -m unittest -v',
    probe: 'python3 --version',
    files: (tests) => ({ 'test_sum.py': `import os, unittest\nclass Sum(unittest.TestCase):\n    pass\n${tests}\n` }),
    source: {
      pass: '    def test_NAME(self): pass',
      fail: '    def test_NAME(self): self.assertEqual(1 + 1, 3)',
      skip: '    @unittest.skip("later")\n    def test_NAME(self): pass',
      exit: '    def test_NAME(self): os._exit(0)',
      'exit-on-load': '    os._exit(0)',
      'break-on-load': '    import missing',
    },
  },
  'go test': goTest(''),
  'go test -json': goTest('-json'),
  Bun: {
    script: 'bun test',
    probe: 'bun --version',
    files: (tests) => ({ 'sum.test.js': `${requireAssert}\n${tests}` }),
    source: javascript,
  },
  RSpec: {
    script: 'rspec',
    probe: 'rspec --version',
    files: (tests) => ({ 'spec/sum_spec.rb': `RSpec.describe "Sum" do\n${tests}\nend\n` }),
    source: {
      pass: 'it("NAME") {}',
      fail: 'it("NAME") { expect(1 + 1).to eq 3 }',
      skip: 'xit("NAME") {}',
      exit: 'it("NAME") { exit!(0) }',
      'exit-on-load': 'exit!(0)',
      'break-on-load': 'require "missing"',
    },
  },
  Minitest: {
    script: 'ruby sum_test.rb',
    probe: 'ruby -rminitest -e 1',
    files: (tests) => ({
      'sum_test.rb': `$stdout.sync = true\nrequire "minitest/autorun"\nclass Sum < Minitest::Test\n${tests}\nend\n`,
    }),
    source: {
      pass: 'def test_NAME; end',
      fail: 'def test_NAME; assert_equal 3, 1 + 1; end',
      skip: 'def test_NAME; skip; end',
      exit: 'def test_NAME; exit!(0); end',
      'exit-on-load': 'exit!(0)',
      'break-on-load': 'require "missing"',
    },
  },
  PHPUnit: {
    script: 'phpunit tests',
    probe: 'phpunit --version',
    files: (tests) => ({
      'tests/SumTest.php': `<?php\nclass SumTest extends PHPUnit\\Framework\\TestCase {\n${tests}\n}`,
    }),
    source: {
      pass: 'function test_NAME() { $this->assertTrue(true); }',
      fail: 'function test_NAME() { $this->assertSame(3, 1 + 1); }',
      skip: 'function test_NAME() { $this->markTestSkipped("later"); }',
      exit: 'function test_NAME() { exit(0); }',
      'exit-on-load': '} exit(0); class Other {',
      'break-on-load': 'use missing;',
    },
  },
  'cargo test': {
    script: 'cargo test --offline --no-fail-fast',
    probe: 'cargo --version',
    files: (tests) => ({
      'Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      'src/lib.rs': tests,
    }),
    source: {
      pass: '#[test] fn NAME() {}',
      fail: '#[test] fn NAME() { assert_eq!(1 + 1, 3); }',
      skip: '#[test] #[ignore = "later"] fn NAME() {}',
      exit: '#[test] fn NAME() { std::process::exit(0); }',
      // Rust runs nothing on load, so this is the first test instead.
      'exit-on-load': '#[test] fn a() { std::process::exit(0); }',
      'break-on-load': 'use missing::thing;',
    },
  },
} satisfies Record<string, Runner>;

/** Nothing of the user's but the way to the toolchains. */
function environment(home: string): Record<string, string | undefined> {
  const { PATH, RUSTUP_HOME = join(homedir(), '.rustup'), PYENV_ROOT } = process.env;
  const python = { PYENV_ROOT, PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1' };
  // Go would otherwise compile its standard library for each project.
  const go = { GOCACHE: join(modules, '.cache', 'go-build'), GOPROXY: 'off', GOTOOLCHAIN: 'local', CGO_ENABLED: '0' };
  // It would also leave a process behind that writes to HOME while that is being removed.
  const quiet = { GO_TELEMETRY_CHILD: '2' };
  const rust = { RUSTUP_HOME, RUSTUP_AUTO_INSTALL: '0', RUST_TEST_THREADS: '1' };
  return { PATH, HOME: home, TMPDIR: home, CI: 'true', LANG: 'C.UTF-8', ...python, ...go, ...quiet, ...rust };
}

export interface Run {
  status: number | undefined;
  /** Both streams, in order. */
  output: string;
}

export interface RunOptions {
  env?: Record<string, string>;
  /** Looks at the project before it is removed. */
  inspect?: (project: string) => Promise<void>;
}

export async function runProject(files: Files, script: string, { env, inspect }: RunOptions = {}): Promise<Run> {
  const root = mkdtempSync(join(tmpdir(), 'nightjar-runner-'));
  const [home, project] = [join(root, 'home'), join(root, 'project')];
  try {
    for (const folder of [home, project]) mkdirSync(folder);
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(project, path)), { recursive: true });
      writeFileSync(join(project, path), text);
    }
    const options = { cwd: project, env: { ...environment(home), ...env }, extendEnv: false, stdin: 'ignore' } as const;
    const { exitCode, stdout } = await execa('sh', ['-c', `exec 2>&1; ${script}`], { ...options, reject: false });
    await inspect?.(project);
    return { status: exitCode, output: stdout };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

export function filesOf(runner: Runner, suite: Suite): Files {
  const tests = Object.entries(suite).map(([name, act]) => runner.source[act].replace('NAME', name));
  return runner.files(tests.join('\n'));
}

export function reportOf(output: string, chunkSize = 65_536): TestReport | undefined {
  const reader = new ReportReader();
  for (let at = 0; at < output.length; at += chunkSize) reader.write(output.slice(at, at + chunkSize));
  return reader.end();
}

const installed = new Map<string, boolean>();

/** Skips the test where the runner is missing, or fails it when NIGHTJAR_TEST_STRICT=1. */
export function needsRunner(context: Pick<TestContext, 'skip'>, { probe }: Pick<Runner, 'probe'>): void {
  if (probe === undefined) return;
  const first = !installed.has(probe);
  if (first) {
    const home = mkdtempSync(join(tmpdir(), 'nightjar-runner-'));
    installed.set(probe, spawnSync('sh', ['-c', probe], { env: environment(home) }).status === 0);
    rmSync(home, { recursive: true, force: true });
  }
  if (installed.get(probe)) return;
  const obstacle = `\`${probe}\` fails`;
  if (process.env.NIGHTJAR_TEST_STRICT === '1') throw new Error(`This test needs a test runner: ${obstacle}.`);
  if (first) process.stderr.write(`Skipping tests that need a test runner: ${obstacle}.\n`);
  context.skip(obstacle);
}
