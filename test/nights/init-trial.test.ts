import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../harness/settings/read-settings.ts';
import { dockerEnv, needs, sandboxSettings } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import { narrowPath } from '../rig/stand-ins.ts';

const workflow = (...steps: string[]) => ({
  '.github/workflows/ci.yml': JSON.stringify({
    on: ['push'],
    jobs: { all: { 'runs-on': 'ubuntu-latest', steps: steps.map((run) => ({ run })) } },
  }),
});
const manifest = (scripts: object) => ({ 'package.json': JSON.stringify({ name: 'a', scripts }) });

function newProject(files: Record<string, string>, env = {}) {
  const repo = repository({ files, env: { DOCKER_HOST: 'unix:///dev/null/no-engine', ...env } });
  rmSync(join(repo.root, 'nightjar.yaml'));
  return repo;
}

test("init tries CI's steps in the sandbox after one install, and says what it left out", async (context) => {
  needs(context, 'bubblewrap');
  const repo = newProject({
    ...manifest({
      postinstall: 'echo once >> ~/installs',
      build: 'node build.js',
      'test:unit': 'node --test',
      lint: 'node lint.js',
      typecheck: 'no-such-checker',
      'lint:docs': 'node red.js',
    }),
    ...workflow(
      'npm install',
      'npm run lint',
      'npm run typecheck',
      'npm run lint:docs',
      'npm run test:unit',
      'npm publish',
    ),
    '.gitignore': 'built.js\n',
    'build.js': "require('node:fs').writeFileSync('built.js', '');\n",
    'a.test.js': "require('./built.js');\nrequire('node:test')('a', () => {});\n",
    // It passes only after exactly one install, and where the suite's build is gone again.
    'lint.js': `const fs = require('node:fs');
      process.exit(Number(fs.readFileSync(process.env.HOME + '/installs', 'utf8') !== 'once\\n' || fs.existsSync('built.js')));`,
    'red.js': "console.log('README.md:1:1 error no title');\nprocess.exit(1);\n",
  });
  const before = readdirSync(repo.root);
  const { exitCode, stdout, stderr } = await repo.nightjar('init');

  expect(exitCode, stderr).toBe(0);
  expect(readSettings(repo.root)).toMatchObject({
    suite: 'npm run build && npm run test:unit',
    lint: ['npm run lint', 'npm run lint:docs'],
  });
  expect(stderr).toMatch(/lint +npm run lint\n +passed/);
  expect(stdout).toMatch(/`npm run lint:docs` is red on main.*\n.*no title/);
  for (const text of [stdout, repo.read('nightjar.yaml')]) {
    expect(text).toMatch(/it lacks no-such-checker:\n.*npm run typecheck\n.*not found/);
    expect(text).toMatch(/it releases.*\s.*npm publish/);
  }
  expect(readdirSync(repo.root).filter((name) => !before.includes(name) && !/nightjar|tasks/.test(name))).toEqual([]);
});

test('without bubblewrap the trial is in the image that init chose', async (context) => {
  needs(context, 'docker');
  const files = {
    ...manifest({ test: 'node --test', lint: 'test -f /.dockerenv && node -e 0' }),
    'a.test.js': "require('node:test')('a', () => {});\n",
    '.devcontainer.json': JSON.stringify({ image: sandboxSettings('docker').image }),
  };
  const repo = newProject(files, dockerEnv);
  narrowPath(repo, []);
  const { stderr } = await repo.nightjar('init');
  expect(stderr).toMatch(/in docker[\s\S]*suite +npm test\n +passed[\s\S]*lint +npm run lint\n +passed/);
});

test('after Ctrl-C init writes its best guess, and says what is untried', async (context) => {
  needs(context, 'bubblewrap');
  const repo = newProject({
    ...manifest({ test: 'sleep 600', lint: 'node -e 0' }),
    ...workflow('npm run lint', 'npm test'),
  });
  const running = repo.nightjar('init');
  await new Promise((resolve) => running.stderr.on('data', (text) => /suite +npm test/.test(text) && resolve(text)));
  running.kill('SIGINT');
  const { exitCode, stdout } = await running;

  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/not tried.*\n +the trial was stopped: `npm test`, `npm run lint`/);
  expect(readSettings(repo.root)).toMatchObject({ suite: 'npm test', lint: ['npm run lint'] });
});

test("a bot's commits do not set the style of nightjar's", async () => {
  const repo = newProject(manifest({ test: 'node --test' }));
  const author = 'dependabot[bot] <bot@example.com>';
  for (const number of [1, 2, 3, 4, 5, 6])
    repo.git('commit', '--allow-empty', '--author', author, '-m', `chore: bump ${number}\n\nSigned-off-by: ${author}`);
  await repo.nightjar('init', '--no-trial');
  expect(readSettings(repo.root).commit).toBeUndefined();
});

test('check and doctor name the steps of CI that the settings miss', async () => {
  const repo = repository({ files: { ...manifest({ lint: 'eslint .' }), ...workflow('npm run lint') } });
  for (const command of ['check', 'doctor']) {
    const { stdout } = await repo.nightjar(command);
    expect(stdout).toMatch(
      /miss 1 check[\s\S]*npm run lint +\(\.github\/workflows\/ci\.yml[\s\S]*lint:\n +- npm run lint/,
    );
  }
});

test('check with no task runs lint', async () => {
  const repo = repository({ settings: { lint: ['echo no semicolon; false'] } });
  expect((await repo.nightjar('check')).stdout).toMatch(/no semicolon[\s\S]*0 tasks checked: 0 problems, 1 warning/);
});

test('check with no task finds a setup that fails', async () => {
  const repo = repository({ settings: { setup: 'echo no registry; false' } });
  expect(await repo.nightjar('check')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/no registry[\s\S]*0 tasks checked: 1 problem/),
  });
});
