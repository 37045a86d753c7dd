// A small project for each kind that `init` knows, with a failing test for `two` and the command that makes it pass.

const js = (from: string, name: string, value: number) =>
  `const { test } = require('${from}');\ntest('${name}', () => require('node:assert').equal(require('../lib.js').${name}, ${value}));\n`;
const javascript = (from = 'node:test') => ({
  given: { 'test/slugify.test.js': js(from, 'two', 2) },
  fix: 'echo "exports.two = 2;" >> lib.js',
});
const jsFiles = (from = 'node:test') => ({
  'lib.js': 'exports.one = 1;\n',
  'test/one.test.js': js(from, 'one', 1),
  '.gitignore': 'node_modules\n',
});
const nodeManifest = '{ "name": "a", "scripts": { "test": "node --test" } }';

const py = (name: string, value: number) =>
  `import unittest\nimport lib\n\nclass T(unittest.TestCase):\n    def test_${name}(self):\n        self.assertEqual(lib.${name}, ${value})\n`;
const python = { given: { 'tests/test_slugify.py': py('two', 2) }, fix: 'echo "two = 2" >> lib.py' };
const pyFiles = { 'lib.py': 'one = 1\n', 'tests/test_one.py': py('one', 1), '.gitignore': '__pycache__\n.venv\n' };

const go = (name: string, value: number) =>
  `package slugify\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif ${name}() != ${value} {\n\t\tt.Fail()\n\t}\n}\n`;
const php = (name: string, call: string, value: number) =>
  `<?php\nclass ${name}Test extends PHPUnit\\Framework\\TestCase { function testIt() { $this->assertSame(${value}, ${call}()); } }\n`;
const rspec = (name: string, value: number) =>
  `require 'lib'\nRSpec.describe(Lib) { it('${name}') { expect(Lib.${name}).to eq(${value}) } }\n`;
const minitest = (name: string, value: number) =>
  `require 'minitest/autorun'\nrequire 'lib'\nclass Test${value} < Minitest::Test\n  def test_${name} = assert_equal(${value}, Lib.${name})\nend\n`;
const ruby = { 'lib/lib.rb': 'module Lib\n  def self.one = 1\nend\n', '.gitignore': 'Gemfile.lock\n' };
const rubyFix = 'echo "def Lib.two = 2" >> lib/lib.rb';
const c = (name: string, value: number) => `int ${name}(void);\nint main(void) { return ${name}() != ${value}; }\n`;

/** By the program that each needs. None of these needs a registry. */
export const stacks = {
  npm: { files: { ...jsFiles(), 'package.json': nodeManifest }, ...javascript() },
  bun: {
    files: {
      ...jsFiles('bun:test'),
      'package.json': '{ "name": "a", "dependencies": { "b": "file:b" } }',
      'b/package.json': '{ "name": "b" }',
      'bun.lock': JSON.stringify({
        lockfileVersion: 1,
        workspaces: { '': { name: 'a', dependencies: { b: 'file:b' } } },
        packages: { b: ['b@file:b', {}] },
      }),
    },
    ...javascript('bun:test'),
  },
  go: {
    files: {
      'server/go.mod': 'module a\n\ngo 1.19\n',
      'server/slugify/lib.go': 'package slugify\n\nfunc One() int { return 1 }\n',
      'server/slugify/one_test.go': go('One', 1),
    },
    given: { 'server/slugify/two_test.go': go('Two', 2) },
    fix: 'echo "func Two() int { return 2 }" >> server/slugify/lib.go',
  },
  rspec: {
    files: { ...ruby, Gemfile: "gem 'rspec'\n", 'spec/one_spec.rb': rspec('one', 1) },
    given: { 'spec/slugify_spec.rb': rspec('two', 2) },
    fix: rubyFix,
  },
  bundle: {
    files: { ...ruby, Gemfile: "gem 'minitest'\n", 'test/one_test.rb': minitest('one', 1) },
    given: { 'test/slugify_test.rb': minitest('two', 2) },
    fix: rubyFix,
  },
  composer: {
    files: {
      'composer.json': '{ "autoload": { "files": ["lib.php"] }, "repositories": [{ "packagist.org": false }] }',
      'lib.php': '<?php\nfunction one() { return 1; }\n',
      'tests/OneTest.php': php('One', 'one', 1),
      '.gitignore': 'vendor\ncomposer.lock\n',
    },
    given: { 'tests/SlugifyTest.php': php('Slugify', 'two', 2) },
    fix: 'echo "function two() { return 2; }" >> lib.php',
  },
  cmake: {
    files: {
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.16)\nproject(a C)\nenable_testing()\nfile(GLOB tests CONFIGURE_DEPENDS tests/*.c)
foreach(file \${tests})\n  get_filename_component(name \${file} NAME_WE)\n  add_executable(\${name} \${file} lib.c)\n  add_test(NAME \${name} COMMAND \${name})\nendforeach()\n`,
      'lib.c': 'int one(void) { return 1; }\n',
      'tests/one.c': c('one', 1),
    },
    given: { 'tests/slugify.c': c('two', 2) },
    fix: 'echo "int two(void) { return 2; }" >> lib.c',
  },
  poetry: { files: { ...pyFiles, 'pyproject.toml': '[tool.poetry]\npackage-mode = false\n' }, ...python },
};

/** A project that installs from its tool's usual registry. The two packages are small, and need no others. */
interface Installing {
  program: string;
  /** Its PATH, where that is not the usual one. */
  path?: string;
  packages: [string, string];
  /** The files that name these packages. An agent adds one by writing them anew. */
  manifest(packages: string[]): Record<string, string>;
  /** A test that cannot pass without the package. */
  uses(name: string, index: number): Record<string, string>;
  files: Record<string, string>;
  given: Record<string, string>;
  fix: string;
  /** Writes the lock file. */
  lock?: string;
  lockFile?: string;
}

/** The folder of `yarn` in @yarnpkg/cli-dist. */
export const withYarn4 = [process.env.NIGHTJAR_TEST_YARN_4, process.env.PATH].filter(Boolean).join(':');

const npmPackage = (program: string, lockFile: string, lock: string, more = {}, from = 'node:test'): Installing => ({
  program,
  packages: ['ms@2.1.3', 'is-number@7.0.0'],
  manifest: (packages) => ({
    'package.json': JSON.stringify({
      name: 'a',
      scripts: { test: program === 'bun' ? 'bun test' : 'node --test' },
      dependencies: Object.fromEntries(packages.map((each) => each.split('@'))),
      ...more,
    }),
  }),
  uses: (name, index) => ({
    [`test/uses${index}.test.js`]: `require('${from}').test('${name}', () => { require('${name.split('@')[0]}'); });\n`,
  }),
  files: { ...jsFiles(from), '.gitignore': 'node_modules\n.yarn\n.pnp.*\n' },
  ...javascript(from),
  lock,
  lockFile,
});

const pythonPackage = (program: string, manifest: Installing['manifest'], lockFile?: string): Installing => ({
  program,
  packages: ['six', 'idna'],
  manifest,
  uses: (name, index) => ({ [`tests/test_uses${index}.py`]: `import ${name}\n${py('one', 1)}` }),
  files: pyFiles,
  ...python,
  ...(lockFile && { lock: `${program} lock`, lockFile }),
});
const pyproject = (more: string) => (packages: string[]) => ({
  'pyproject.toml': `[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ${JSON.stringify(packages)}\n${more}`,
});

const junit = (name: string, body: string) =>
  `import static org.junit.jupiter.api.Assertions.*;\nclass ${name}Test {\n  @org.junit.jupiter.api.Test void it() { ${body}; }\n}\n`;
const quickJava = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
/** Java has no test without a dependency, so a project with none has no test either. */
const javaPackage = (program: string, manifest: Installing['manifest']): Installing => ({
  program,
  packages: ['org.junit.jupiter:junit-jupiter:5.11.4', 'org.apache.commons:commons-lang3:3.17.0'],
  manifest,
  uses: (_name, index) => ({
    [`src/test/java/Uses${index}Test.java`]: junit(
      `Uses${index}`,
      `assertEquals(1, ${['Lib.one()', 'org.apache.commons.lang3.StringUtils.length("a")'][index]})`,
    ),
  }),
  files: {
    'src/main/java/Lib.java': 'class Lib {\n  static int one() { return 1; }\n}\n',
    '.gitignore': 'target\nbuild\n.gradle\n',
    // Runs this short spend more on optimising their code than that saves.
    '.mvn/jvm.config': quickJava,
    'gradle.properties': `org.gradle.jvmargs=${quickJava}\n`,
  },
  given: { 'src/test/java/SlugifyTest.java': junit('Slugify', 'assertEquals(2, Lib.two())') },
  fix: "sed -i '1a static int two() { return 2; }' src/main/java/Lib.java",
});

function pom(packages: string[]) {
  const dependencies = packages.map((each) => {
    const [group, artifact, version] = each.split(':');
    return `<dependency><groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></dependency>`;
  });
  const plugins = Object.entries({ compiler: '3.13.0', surefire: '3.5.2' }).map(
    ([name, version]) => `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`,
  );
  return {
    'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies>${dependencies.join('')}</dependencies>
  <build><plugins>${plugins.join('')}</plugins></build>
</project>
`,
  };
}

export const installing: Record<string, Installing> = {
  npm: npmPackage('npm', 'package-lock.json', 'npm install --package-lock-only'),
  pnpm: npmPackage('pnpm', 'pnpm-lock.yaml', 'pnpm install --lockfile-only'),
  'Yarn 1': npmPackage('yarn', 'yarn.lock', 'yarn install'),
  'Yarn 4': { ...npmPackage('yarn', 'yarn.lock', 'touch yarn.lock && yarn install'), path: withYarn4 },
  // Bun keeps no lock file for a project with no dependency, and is then known by this field.
  Bun: npmPackage('bun', 'bun.lock', 'bun install', { packageManager: 'bun@1.3.0' }, 'bun:test'),
  pip: pythonPackage('python3', (packages) => ({ 'requirements.txt': `${packages.join('\n')}\n` })),
  uv: pythonPackage('uv', pyproject(''), 'uv.lock'),
  Poetry: pythonPackage('poetry', pyproject('[tool.poetry]\npackage-mode = false\n'), 'poetry.lock'),
  Cargo: {
    program: 'cargo',
    packages: ['semver', 'hex'],
    manifest: (packages) => ({
      'Cargo.toml': `[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n${packages.map((name) => `${name} = "*"\n`).join('')}`,
    }),
    uses: (name, index) => ({
      [`tests/uses${index}.rs`]: `extern crate ${name};\n#[test]\nfn it() { assert_eq!(a::one(), 1); }\n`,
    }),
    files: {
      'src/lib.rs': 'pub fn one() -> u8 { 1 }\n',
      'tests/one.rs': '#[test]\nfn one() { assert_eq!(a::one(), 1); }\n',
      '.gitignore': 'target\n',
    },
    given: { 'tests/slugify.rs': '#[test]\nfn two() { assert_eq!(a::two(), 2); }\n' },
    fix: 'echo "pub fn two() -> u8 { 2 }" >> src/lib.rs',
    lock: 'cargo generate-lockfile',
    lockFile: 'Cargo.lock',
  },
  Go: {
    program: 'go',
    packages: ['golang.org/x/sync v0.10.0', 'golang.org/x/time v0.9.0'],
    manifest: (packages) => ({
      'server/go.mod': `module a\n\ngo 1.19\n${packages.map((each) => `\nrequire ${each}\n`).join('')}`,
    }),
    uses: (name, index) => ({
      [`server/slugify/uses${index}_test.go`]: `package slugify\n\nimport _ "${name.split(' ')[0]}/${['errgroup', 'rate'][index]}"\n`,
    }),
    ...stacks.go,
    lock: 'cd server && go mod tidy',
    lockFile: 'server/go.sum',
  },
  Maven: javaPackage('mvn', pom),
  Gradle: {
    ...javaPackage('gradle', (packages) => ({
      'build.gradle': `plugins { id 'java' }
repositories { mavenCentral() }
dependencyLocking { lockAllConfigurations() }
test { useJUnitPlatform() }
dependencies {
${packages.map((each) => `  implementation '${each}'\n`).join('')}${packages.length > 0 ? "  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'\n" : ''}}
`,
    })),
    lock: 'gradle --no-daemon -q -g ~/.gradle dependencies --write-locks',
    lockFile: 'gradle.lockfile',
  },
};
