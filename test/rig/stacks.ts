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

const junit = (name: string, call: string, value: number) =>
  `public class ${name}Test {\n  @org.junit.Test public void ${call}() { org.junit.Assert.assertEquals(${value}, Lib.${call}()); }\n}\n`;
const java = {
  given: { 'src/test/java/SlugifyTest.java': junit('Slugify', 'two', 2) },
  fix: "sed -i '1a static int two() { return 2; }' src/main/java/Lib.java",
};
const javaFiles = {
  'src/main/java/Lib.java': 'class Lib {\n  static int one() { return 1; }\n}\n',
  'src/test/java/OneTest.java': junit('One', 'one', 1),
  '.gitignore': 'target\nbuild\n.gradle\n',
};
/** In place of Maven Central: Debian's junit4, libsurefire-java and libmaven-{compiler,resources}-plugin-java. */
const debianJars = 'file:///usr/share/maven-repo';
const central = `<id>central</id><url>${debianJars}</url>`;
const plugins = Object.entries({ resources: '3.3.0', compiler: '3.10.1', surefire: '2.22.3' }).map(
  ([name, version]) => `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`,
);
const pom = `<project>
  <modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <repositories><repository>${central}</repository></repositories>
  <pluginRepositories><pluginRepository>${central}</pluginRepository></pluginRepositories>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
  <build><plugins>${plugins.join('')}</plugins></build>
</project>
`;

/** Packs the machine's pytest, and what it needs, into wheels/, in place of PyPI. */
const packPytest = `python3 - <<'PY'
import os, zipfile
from importlib.metadata import distribution
os.mkdir('wheels')
for name in 'pytest', 'pluggy', 'iniconfig', 'packaging', 'pygments':
    found = distribution(name)
    with zipfile.ZipFile(f'wheels/{name}-{found.version}-py3-none-any.whl', 'w') as wheel:
        for file in found.files:
            if file.parts[0] != '..' and file.suffix != '.pyc': wheel.write(file.locate(), file)
PY`;

/** By the program that each needs. `prepare` makes the files that are not text, or that only the program can write. */
export const stacks = {
  npm: { files: { ...jsFiles(), 'package.json': nodeManifest }, ...javascript() },
  pnpm: {
    files: {
      ...jsFiles(),
      'package.json': nodeManifest,
      'pnpm-lock.yaml': "lockfileVersion: '9.0'\n\nimporters:\n\n  .: {}\n",
    },
    ...javascript(),
  },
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
  cargo: {
    files: {
      'Cargo.toml': '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': 'pub fn one() -> u8 { 1 }\n',
      '.gitignore': 'target\nCargo.lock\n',
    },
    given: { 'tests/slugify.rs': '#[test]\nfn two() { assert_eq!(a::two(), 2); }\n' },
    fix: 'echo "pub fn two() -> u8 { 2 }" >> src/lib.rs',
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
  yarn: { files: { ...jsFiles(), 'package.json': nodeManifest, 'yarn.lock': '# yarn lockfile v1\n' }, ...javascript() },
  poetry: { files: { ...pyFiles, 'pyproject.toml': '[tool.poetry]\npackage-mode = false\n' }, ...python },
  pip: {
    files: { ...pyFiles, 'requirements.txt': '--no-index\n--find-links wheels\n' },
    prepare: packPytest,
    ...python,
  },
  uv: {
    files: {
      ...pyFiles,
      'pyproject.toml':
        '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.11"\n\n[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n',
    },
    prepare: `${packPytest}\nuv lock --offline`,
    ...python,
  },
  mvn: { files: { ...javaFiles, 'pom.xml': pom }, ...java },
  gradle: {
    files: {
      ...javaFiles,
      'build.gradle': `plugins { id 'java' }\nrepositories { maven { url = '${debianJars}' } }\ndependencies { testImplementation 'junit:junit:4.13.2' }\n`,
    },
    ...java,
  },
};
