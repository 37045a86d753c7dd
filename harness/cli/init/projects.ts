// The kinds of project that `init` knows. Only `setup` has a network, and only the workspace and HOME outlast it.
import type { ProjectFiles } from '../../project/project-files.ts';
import { javascriptCommands } from './javascript.ts';
import { languages } from './languages.ts';
import type { Commands, ProjectKind } from './project-kind.ts';
import { pipCommands, poetryCommands, uvCommands } from './python.ts';

export const node = {
  language: languages.javascript,
  tool: 'node',
  version: '24',
  image: (version: string): string => `node:${version}`,
};
const python = {
  language: languages.python,
  tool: 'python',
  version: '3.13',
  image: (version: string): string => `python:${version}`,
};

/** From 25 on, Node comes without it. The image's own Yarn may be in its way. */
const corepack = ['RUN (command -v corepack || npm install --global --force corepack) && corepack enable'];
const install = (packages: string): string => `RUN apt-get update && apt-get install -y ${packages}`;
/** Gradle has no task that only downloads, and compiling does not fetch what tests need to run. */
const gradleFetch =
  'allprojects { p -> p.tasks.register("fetchAll") { def all = p.files(p.configurations.findAll { it.canBeResolved }' +
  '.collect { it.incoming.artifactView { lenient = true }.files }); doLast { all.files } } }';
/** Surefire fetches its runner only once there is a test class to run. */
const mavenNoTests = "-Dtest='*Test*#none' -Dsurefire.failIfNoSpecifiedTests=false";
const hasWorkspaces = async (files: ProjectFiles): Promise<boolean> =>
  /"workspaces"\s*:/.test(await files.read('package.json'));

/** Of the kinds that share a language, the first that fits is taken, so lock files come before what they lock. */
export const kinds: ProjectKind[] = [
  {
    ...node,
    name: 'pnpm',
    markerFiles: ['pnpm-lock.yaml'],
    program: 'pnpm',
    build: corepack,
    commands: async (files) =>
      javascriptCommands(files, {
        install: 'pnpm install --frozen-lockfile',
        test: 'pnpm test',
        run: 'pnpm run',
        exec: 'pnpm exec',
        // The file also holds the settings of a single package.
        everyPackage: /^packages:/m.test(await files.read('pnpm-workspace.yaml')) ? 'pnpm -r test' : undefined,
      }),
  },
  {
    ...node,
    name: 'Yarn',
    markerFiles: ['yarn.lock'],
    program: 'yarn',
    build: corepack,
    commands: async (files) => {
      const classic = !(await files.read('yarn.lock')).includes('__metadata:');
      const every = classic ? 'yarn workspaces run test' : 'yarn workspaces foreach --all run test';
      return javascriptCommands(files, {
        install: `yarn install ${classic ? '--frozen-lockfile' : '--immutable'}`,
        test: 'yarn test',
        run: 'yarn run',
        exec: 'yarn run',
        everyPackage: (await hasWorkspaces(files)) ? every : undefined,
      });
    },
  },
  {
    name: 'Bun',
    language: languages.javascript,
    markerFiles: ['bun.lock', 'bun.lockb'],
    // It keeps no lock file until there is a dependency.
    markerText: { file: 'package.json', pattern: /"packageManager"\s*:\s*"bun@/ },
    program: 'bun',
    tool: 'bun',
    version: '1',
    image: (version) => `oven/bun:${version}`,
    build: [install('git')],
    commands: async (files) =>
      javascriptCommands(files, {
        install: 'bun install --frozen-lockfile',
        test: 'bun run test',
        run: 'bun run',
        exec: 'bun run',
        runner: 'bun test',
        everyPackage: (await hasWorkspaces(files)) ? "bun run --filter '*' test" : undefined,
      }),
  },
  {
    ...python,
    name: 'uv',
    markerFiles: ['uv.lock'],
    program: 'uv',
    build: ['RUN pip install uv'],
    commands: uvCommands,
  },
  {
    ...python,
    name: 'Poetry',
    markerFiles: ['poetry.lock'],
    markerText: { file: 'pyproject.toml', pattern: /^\[tool\.poetry[\].]/m },
    program: 'poetry',
    build: ['RUN pip install poetry'],
    commands: poetryCommands,
  },
  {
    name: 'Cargo',
    language: languages.rust,
    markerFiles: ['Cargo.toml'],
    program: 'cargo',
    tool: 'rust',
    version: '1',
    image: (version) => `rust:${version}`,
    build: ['# Crates must go under HOME to outlast `setup`.', 'ENV CARGO_HOME='],
    commands: (files) => ({
      setup: files.has('Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch',
      otherSetups: ['cargo fetch'],
      suite: 'cargo test --offline --workspace',
      otherSuites: ['cargo test --offline'],
      test: 'cargo test --offline --test slugify',
    }),
  },
  {
    name: 'Go',
    language: languages.go,
    markerFiles: ['go.mod'],
    program: 'go',
    tool: 'go',
    version: '1',
    image: (version) => `golang:${version}`,
    build: ['# Modules must go under HOME to outlast `setup`.', 'ENV GOPATH='],
    commands: (files) => ({
      setup: 'go mod download',
      suite: 'go test ./...',
      test: 'go test ./slugify',
      guessed: !files.paths.some((path) => path.endsWith('_test.go')),
    }),
  },
  {
    ...node,
    name: 'npm',
    markerFiles: ['package.json'],
    program: 'npm',
    commands: async (files) => {
      const lockFile = ['npm-shrinkwrap.json', 'package-lock.json'].find(files.has);
      return javascriptCommands(files, {
        install: lockFile ? 'npm ci' : 'npm install --no-package-lock',
        test: 'npm test',
        run: 'npm run',
        exec: 'npx',
        everyPackage: (await hasWorkspaces(files)) ? 'npm test --workspaces --if-present' : undefined,
      });
    },
  },
  {
    ...python,
    name: 'pip',
    markerFiles: ['pyproject.toml', 'setup.py', 'requirements.txt'],
    program: 'python3',
    commands: pipCommands,
  },
  {
    name: 'Maven',
    language: languages.java,
    markerFiles: ['pom.xml'],
    rival: /\bgradlew?\b/,
    program: 'java',
    tool: 'java',
    version: '21',
    image: (version) => `maven:3-eclipse-temurin-${Number.parseInt(version, 10)}`,
    commands: (files) => {
      const maven = `${files.has('mvnw') ? './mvnw' : 'mvn'} -B`;
      return {
        setup: `${maven} test ${mavenNoTests}`,
        suite: `${maven} --offline test`,
        test: `${maven} --offline test -Dtest=SlugifyTest -Dsurefire.failIfNoSpecifiedTests=false`,
      };
    },
  },
  {
    name: 'Gradle',
    language: languages.java,
    markerFiles: ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
    program: 'java',
    tool: 'java',
    version: '21',
    image: (version) => `gradle:jdk${Number.parseInt(version, 10)}`,
    commands: (files) => {
      const gradle = `${files.has('gradlew') ? './gradlew' : 'gradle'} --no-daemon`;
      return {
        setup: `echo '${gradleFetch}' > ~/fetch.gradle && ${gradle} -I ~/fetch.gradle --continue fetchAll testClasses`,
        suite: `${gradle} --offline cleanTest test`,
        test: `${gradle} --offline cleanTest test --tests '*SlugifyTest'`,
        // A daemon would end with the command anyway. What `setup` built must not count as a run of the tests.
        adaptCheck: (command) => ({
          command: command
            .replace(/ --no-daemon\b/g, '')
            .replace(/\bgradlew?(?= )/g, '$& --no-daemon')
            .replace(/(?<!-x) test$/, ' cleanTest test'),
          installs: [],
        }),
      };
    },
  },
  {
    name: 'Bundler',
    language: languages.ruby,
    markerFiles: ['Gemfile'],
    program: 'bundle',
    tool: 'ruby',
    version: '3.4',
    image: (version) => `ruby:${version}`,
    build: ['# Gems must go under HOME to outlast `setup`.', 'ENV BUNDLE_APP_CONFIG=.bundle'],
    commands: rubyCommands,
  },
  {
    name: 'Composer',
    language: languages.php,
    markerFiles: ['composer.json'],
    program: 'composer',
    tool: 'php',
    version: '8.4',
    image: (version) => `php:${version}-cli`,
    build: [install('git unzip'), 'COPY --from=composer:2 /usr/bin/composer /usr/bin/composer'],
    commands: phpCommands,
  },
  {
    name: 'CMake',
    language: languages.c,
    markerFiles: ['CMakeLists.txt'],
    program: 'cmake',
    tool: 'gcc',
    version: '14',
    image: (version) => `gcc:${version}`,
    build: [install('cmake')],
    commands: async (files) => {
      const suite = 'cmake --build ~/build && ctest --test-dir ~/build --output-on-failure --no-tests=error';
      const guessed = !/enable_testing|\bCTest\b/i.test(await files.read('CMakeLists.txt'));
      return { setup: 'cmake -S . -B ~/build', suite, test: `${suite} -R slugify`, guessed };
    },
  },
];

function rubyCommands(files: ProjectFiles): Commands {
  // The sandbox cannot write to the machine's gems, so what those lack goes under HOME.
  const setup = '(bundle check || (bundle config set --global path ~/gems && bundle install))';
  const hasTests = (folder: string): boolean => files.inFolder(folder).paths.some((path) => path.endsWith('.rb'));
  if (hasTests('spec')) return { setup, suite: 'bundle exec rspec', test: 'bundle exec rspec spec/slugify_spec.rb' };
  const file = 'test/slugify_test.rb';
  if (files.has('bin/rails')) return { setup, suite: 'bin/rails test', test: `bin/rails test ${file}` };
  const ruby = 'bundle exec ruby -Ilib -Itest';
  const everyFile = `${ruby} -e 'Dir["./test/**/{*_test,test_*}.rb"].each { |file| require file }'`;
  const suite = files.has('Rakefile') ? 'bundle exec rake test' : everyFile;
  return { setup, suite, test: `${ruby} ${file}`, guessed: !hasTests('test') };
}

async function phpCommands(files: ProjectFiles): Promise<Commands> {
  const required = /"(?:pestphp\/(pest)|phpunit\/phpunit)"/.exec(await files.read('composer.json'));
  const runner = required ? `vendor/bin/${required[1] ?? 'phpunit'}` : 'phpunit --bootstrap vendor/autoload.php';
  const configured = files.paths.some((path) => /^phpunit(\.dist)?\.xml(\.dist)?$/.test(path));
  return {
    setup: 'composer install --no-interaction',
    suite: configured ? runner : `${runner} tests`,
    test: `${runner} tests/SlugifyTest.php`,
    guessed: !configured && files.inFolder('tests').paths.length === 0,
  };
}
