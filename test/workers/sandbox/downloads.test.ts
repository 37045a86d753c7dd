// Programs that the user's shell finds, though they are not on nightjar's PATH.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { kinds } from '../../../harness/cli/init/projects.ts';
import { nodeNamedIn } from '../../../workers/sandbox/project-node.ts';
import { folderWith } from '../../harness/tasks/reading.ts';
import { lacks, needs } from '../../rig/needs.ts';
import { repository } from '../../rig/night.ts';
import { startServer } from '../../rig/servers.ts';
import { project } from '../jobs/cache/rig.ts';
import { Bench } from './bench.ts';

const says = (text: string): string => `#!/bin/sh\necho ${text}\n`;

describe.each(['bubblewrap', 'none'] as const)('under %s', (kind) => {
  let bench: Bench;
  beforeEach((context) => {
    needs(context, kind);
    bench = new Bench(kind);
  });

  test("Playwright finds the user's browser, and other versions can be put beside it", async () => {
    const playwright = dirname(createRequire(import.meta.url).resolve('playwright-core/package.json'));
    const where = `console.log(require('${playwright}').chromium.executablePath())`;
    const browser = execFileSync('node', ['-e', where], { encoding: 'utf8' }).trim();
    bench.write(browser.replace(bench.root, ''), says('browser'));
    const { sh } = await bench.open({ readOnly: [playwright] });
    const script = `"$(node -e "${where}")" && mkdir ~/.cache/ms-playwright/firefox-1`;
    expect(await sh(script)).toEqual({ status: 0, output: 'browser\n' });
    expect(readdirSync(bench.path('home/.cache/ms-playwright'))).toHaveLength(1);
  });

  test("the project's Node comes first, and a program installed with npm keeps its own", async () => {
    const nodes = 'home/.nvm/versions/node';
    for (const version of ['v22.9.0', 'v22.10.1', 'v24.1.0', 'v220.0.0'])
      bench.write(`${nodes}/${version}/bin/node`, says(version));
    for (const name of ['agent', 'pnpm']) {
      const program = bench.write(`${nodes}/v24.1.0/lib/node_modules/${name}/cli.js`, '#!/usr/bin/env node\n');
      symlinkSync(program, bench.path(`${nodes}/v24.1.0/bin/${name}`));
    }
    vi.stubEnv('PATH', `${bench.path(`${nodes}/v24.1.0/bin`)}:/usr/bin:/bin`);
    const versions = async (named: string): Promise<string> => {
      bench.write('workspace/.nvmrc', named);
      return (await (await bench.open()).sh('echo $(node) $(pnpm) $(agent)')).output;
    };
    expect(await versions('22\n')).toBe('v22.10.1 v22.10.1 v24.1.0\n');
    expect(await versions('18\n')).toBe('v24.1.0 v24.1.0 v24.1.0\n');
  });

  test('the version that the shell has chosen stays chosen', async () => {
    vi.stubEnv('PYENV_VERSION', '3.12.1');
    vi.stubEnv('RUSTUP_TOOLCHAIN', 'beta');
    expect((await (await bench.open()).sh('echo $PYENV_VERSION $RUSTUP_TOOLCHAIN')).output).toBe('3.12.1 beta\n');
  });
});

test('of what tools have downloaded, only programs are shown, and none can be changed', async (context) => {
  needs(context, 'bubblewrap');
  const bench = new Bench('bubblewrap');
  const gradle = '.gradle/wrapper/dists/gradle-9.0-bin/abc';
  const shown = [
    '.local/share/uv/python/cpython-3.13.1-linux-x86_64-gnu/bin/python3',
    '.cache/ms-playwright/webkit-1/files/run',
    '.cache/puppeteer/chrome/linux-131.0/chrome-linux64/chrome',
    '.cache/node/corepack/v1/pnpm/10.0.0/.corepack',
    `${gradle}/gradle-9.0/lib/gradle.jar`,
  ];
  const kept = ['.cache/ms-playwright/mcp-chrome-1234567/Default/Cookies', '.gradle/gradle.properties'];
  for (const path of [...shown, ...kept]) bench.write(`home/${path}`, `${path}\n`);
  const read = async (paths: string[], under = '~'): Promise<string> => {
    const script = `cd ${under}; for path in ${paths.join(' ')}; do echo more >> $path; cat $path; done 2>/dev/null`;
    return (await (await bench.open()).sh(`${script} | grep -v more`)).output;
  };
  expect(await read([...shown, ...kept])).toBe(`${shown.join('\n')}\n`);
  expect(await read(kept, bench.path('home'))).toBe('');
  for (const path of shown) expect(readFileSync(bench.path(`home/${path}`), 'utf8')).toBe(`${path}\n`);

  bench.write(`home/${gradle}/gradle-9.0/init.d/company.gradle`, '');
  expect(await read(shown.slice(-1))).toBe('');
});

test('a virtual environment may be both on PATH and in sandbox.mounts', async (context) => {
  needs(context, 'bubblewrap');
  const bench = new Bench('bubblewrap');
  bench.write('venv/bin/python3', `#!/bin/sh\ncat ${bench.path('venv/lib64/module')}\n`);
  bench.write('venv/lib/module', 'found');
  symlinkSync('lib', bench.path('venv/lib64'));
  vi.stubEnv('PATH', `${bench.path('venv/bin')}:/usr/bin:/bin`);
  const { sh } = await bench.open({ spec: { mounts: [bench.path('venv')] } });
  expect(await sh('python3')).toEqual({ status: 0, output: 'found' });
});

const { NIGHTJAR_TEST_WORKSPACE_TOOLS: newerTools } = process.env;

test.for([
  ['pnpm', ''],
  ['a newer pnpm', `${newerTools}:`],
])('%s keeps its store out of the workspace', async ([, first], context) => {
  needs(context, 'bubblewrap');
  if (first ? !newerTools : lacks('pnpm')) context.skip('it is not installed');
  const bench = new Bench('bubblewrap');
  vi.stubEnv('PATH', first + process.env.PATH);
  const { output } = await (await bench.open()).sh('pnpm store path');
  expect(output).toMatch(/^\/sandbox\/home\//m);
});

test('after a cached setup, Corepack still has the package manager that it downloaded', async (context) => {
  needs(context, 'bubblewrap');
  if (lacks('corepack')) context.skip('corepack is not installed');
  const cwd = folderWith({
    'package/package.json': '{ "name": "pnpm", "version": "9.0.0", "bin": { "pnpm": "bin/pnpm.cjs" } }',
    'package/bin/pnpm.cjs': "require('fs').mkdirSync('deps', { recursive: true });",
  });
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd });
  const { url } = await startServer((request, response) =>
    response.end(
      request.url.endsWith('.tgz') ? tarball : JSON.stringify({ dist: { tarball: `${url}/pnpm/-/pnpm-9.0.0.tgz` } }),
    ),
  );
  const pnpm = `COREPACK_NPM_REGISTRY=${url} corepack pnpm`;
  const packageManager = `pnpm@9.0.0+sha512.${createHash('sha512').update(tarball).digest('hex')}`;
  const files = { lock: '1', 'package.json': JSON.stringify({ packageManager }) };
  const { check } = await project('bubblewrap', files, { setup: `${pnpm} install`, suite: `${pnpm} test` });
  expect([await check(), await check()]).toMatchObject([
    { failure: undefined, setups: 1 },
    { failure: undefined, setups: 0 },
  ]);
});

test.each(['pnpm', 'Yarn'])('the image for %s builds on a Node that comes without Corepack', (name) => {
  const bench = new Bench('none');
  const corepack = bench.write('registry/corepack', says('corepack "$@"'));
  bench.write('bin/npm', `#!/bin/sh\n[ "$1 $2" = "install --global" ] && /bin/cp ${corepack} "$PATH"\n`);
  const script = kinds
    .find((kind) => kind.name === name)
    .build.join(' && ')
    .replace(/RUN /g, '');
  const env = { PATH: bench.path('bin') };
  expect(execFileSync('/bin/sh', ['-c', script], { env, encoding: 'utf8' })).toBe('corepack enable\n');
});

test.for([
  ['/root/.m2', 'none'],
  ['--quiet', '--quiet'],
])('a MAVEN_CONFIG of %s reaches mvnw as %s', async ([given, seen], context) => {
  needs(context, 'bubblewrap');
  const bench = new Bench('bubblewrap');
  vi.stubEnv('MAVEN_CONFIG', given);
  const { sh } = await bench.open({ spec: { env: ['MAVEN_CONFIG'] } });
  expect((await sh('printenv MAVEN_CONFIG || echo none')).output).toBe(`${seen}\n`);
});

test.each([
  ['v22.4.1\n', '22.4.1'],
  ['\uFEFF20\r\n', '20'],
  ['# Why this one\n22.x # not newer\n', '22'],
  ['lts/Jod', '22.1.0'],
  ['lts/*', '22.1.0'],
  ['lts/../../secret', undefined],
  ['node', undefined],
  ['', undefined],
])('an .nvmrc of %j names %s', (text, version) => {
  const bench = new Bench('none');
  bench.write('home/.nvm/alias/lts/*', 'lts/jod\n');
  bench.write('home/.nvm/alias/lts/jod', 'v22.1.0\n');
  expect(nodeNamedIn(dirname(bench.write('workspace/.nvmrc', text)))?.version).toBe(version);
});

test('an .nvmrc that is a link or a folder is not read', () => {
  const bench = new Bench('none');
  symlinkSync(bench.write('elsewhere', '22'), bench.path('workspace/.nvmrc'));
  mkdirSync(bench.path('workspace/.node-version'));
  expect(nodeNamedIn(bench.path('workspace'))).toBeUndefined();
});

test.each([
  [{ '.nvmrc': '7\n' }, '1 failing', '.nvmrc names Node 7, which was not found'],
  [
    {},
    "Executable doesn't exist at /sandbox/home/.cache/ms-playwright/webkit-1/run\n  npx playwright install",
    '`npx playwright install` downloads. Add that command to `setup`',
  ],
])('with %j, a suite that says %j is told how to get the program', async (files, output, advice) => {
  const repo = repository({ tasks: ['a'], settings: { suite: 'cat said; false' }, files: { ...files, said: output } });
  expect((await repo.nightjar('check')).stdout.replace(/\s+/g, ' ')).toContain(advice);
});
