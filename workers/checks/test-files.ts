// Which files are tests, or decide how tests run, in each language.
import { type Matcher, matcher } from './globs.ts';

interface Language {
  /** Files that a runner finds by their names. */
  cases?: string[];
  /** Helpers, fixtures and snapshots. */
  support?: string[];
  /** What decides how tests run. */
  runner?: string[];
  /** Harmless if the base has them. New, they would be loaded in the runner's place. */
  shadows?: string[];
  /** The product's own, whatever the other rows say. */
  product?: string[];
  /** Tests that the product's code declares, so that it would not compile without a new one. */
  declared?: string[];
}

const js = '{js,jsx,ts,tsx,mjs,cjs,mts,cts}';

/** `python -m` looks in the current folder first: for the runners, and for what they import as they start. */
const pythonRunnerModules = `pytest _pytest py pluggy iniconfig packaging pygments tomli exceptiongroup unittest doctest
  nose2 tox nox coverage pip argparse ast base64 bdb bisect bz2 calendar cmd code codeop collections contextlib copy csv
  dataclasses datetime decimal difflib dis email enum fnmatch functools gettext glob heapq importlib inspect ipaddress json
  keyword linecache locale logging lzma numbers opcode operator pathlib pdb platform pprint quopri random re readline reprlib
  selectors shlex shutil signal socket string struct subprocess tempfile textwrap threading token tokenize traceback types
  typing urllib uuid warnings weakref xml zipfile`.split(/\s+/);

const languages: Record<string, Language> = {
  any: {
    support: ['**/{test,tests,e2e,fixtures,testdata,test-data,test_data}', '**/*.{snap,golden}'],
    runner: ['**/{.gitattributes,.tool-versions,.env.test,.env.test.*}'],
  },
  javascript: {
    cases: [
      `**/*{.,-,_}test.${js}`,
      `**/*.{spec,cy,test-d}.${js}`,
      `**/test.${js}`,
      `test-*.${js}`,
      `**/test/**/test-*.${js}`,
      `spec/**/*spec.${js}`,
    ],
    support: [
      '**/{__tests__,__fixtures__,__snapshots__,tap-snapshots,cypress,*.snapshot}',
      `spec/**/*.${js}`,
      `**/{test-utils,testUtils,test-helpers,testHelpers}{,.${js}}`,
    ],
    runner: [
      '**/{jest,vitest,vite,ava,babel,karma,playwright,cypress,nyc,c8}{,.*}.{config,conf}{,.*}.*',
      '**/{jest,vitest,mocha}{.,-}{setup,preset,workspace,projects,environment,resolver,global-setup}.*',
      `**/{setupTests,setup-tests,setup-jest,test-setup,global-setup,globalSetup}.${js}`,
      '**/{.mocharc,.babelrc,.swcrc,.taprc,.nycrc,.c8rc,.yarnrc,.pnpmfile,.pnp}{,.*}',
      '**/{.npmrc,.nvmrc,.node-version,node.config.json,bunfig.toml,pnpm-workspace.yaml,turbo.json,binding.gyp}',
      '**/{mocha.opts,jasmine.json,__mocks__,node_modules/.bin,.yarn/releases,.yarn/plugins}',
    ],
    shadows: ['**/node_modules'],
  },
  python: {
    cases: ['**/{test_*,*_test,test,tests}.py'],
    support: ['**/{cassettes,*.ambr}'],
    runner: [
      '**/{conftest.py,noxfile.py,tox.toml,.coveragerc,*.pth,*.pyc}',
      '**/{sitecustomize,usercustomize}{,.py}',
      '**/{.,}pytest.{ini,toml}',
      '**/*.{dist-info,egg-info}/entry_points.txt',
    ],
    shadows: [
      '{,src/}{pytest,_pytest,pluggy,unittest}{.py,/__init__.py,/__main__.py}',
      `{${pythonRunnerModules.join(',')}}{.py,/__init__.py}`,
      '{.venv,venv}',
    ],
  },
  go: {
    // TestMain can stand only in such a file.
    cases: ['**/*_test.go'],
    support: ['**/{testutil,testutils}'],
    runner: ['**/go.work'],
  },
  rust: {
    cases: ['**/tests/*.rs'],
    support: ['**/{tests.rs,*_tests.rs,*_test.rs}'],
    runner: ['**/{build.rs,.cargo/config,.cargo/config.toml,rust-toolchain,rust-toolchain.toml,nextest.toml}'],
    product: ['**/src/**/build.rs'],
    declared: ['**/src/**/*.rs'],
  },
  ruby: { cases: ['**/spec/**/*_spec.rb'], support: ['spec/**/*.rb'], runner: ['**/.rspec'] },
  php: { runner: ['**/phpunit{,.dist}.xml{,.dist}'] },
  java: {
    cases: ['**/src/*test/**/*{Test,Tests}.{java,kt}'],
    support: ['**/src/{integrationTest,testFixtures,androidTest}'],
    runner: [
      '**/{mvnw,mvnw.cmd,.mvn,gradlew,gradlew.bat,gradle/wrapper,buildSrc,gradle.properties,testng.xml}',
      '**/{junit-platform.properties,META-INF/services/org.junit.*,META-INF/services/org.testng.*}',
    ],
    product: ['**/src/main/{java,kotlin}'],
  },
};

function inAny(row: keyof Language): Matcher {
  return matcher(Object.values(languages).flatMap((language) => language[row] ?? []));
}

const isShadow = inAny('shadows');

export const fileRole = {
  testCase: inAny('cases'),
  support: inAny('support'),
  runner: inAny('runner'),
  // make prefers these two to Makefile. A glob would not tell the second from it.
  shadow: (path: string): boolean => isShadow(path) || path === 'GNUmakefile' || path === 'makefile',
  product: inAny('product'),
  declared: inAny('declared'),
};

/** Matches tests and their helpers, but not what decides how they run. `extra` is the setting `test_files`. */
export function testMatcher(extra: readonly string[] = []): Matcher {
  const isExtra = matcher(extra);
  const { testCase, support, runner, shadow, product } = fileRole;
  return (path) =>
    (testCase(path) || support(path) || isExtra(path)) && !runner(path) && !shadow(path) && !product(path);
}
