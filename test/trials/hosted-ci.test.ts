// The workflows that `schedule` writes, with a real install of this build and a real sandbox. It needs act and actionlint.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { secret } from '../rig/audit.ts';
import { freshClone, publish, sharing } from '../rig/clones.ts';
import { onGitea } from '../rig/forge-gitea.ts';
import { lacks, needs } from '../rig/needs.ts';
import { repository, task } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
let folder: string;
let tarball: string;
/** With these, npm installs from its cache. */
let offline: Record<string, string>;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'nj-hosted-'));
  // Packing the checkout itself would build it again, under the other tests.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  for (const path of [...manifest.files, ...manifest.bundleDependencies.map((name) => `node_modules/${name}`)])
    cpSync(join(root, path), join(folder, 'package', path), { recursive: true });
  writeFileSync(join(folder, 'package/package.json'), JSON.stringify(manifest));
  const npm = async (...args: string[]) => (await execa('npm', args, { cwd: join(folder, 'package') })).stdout;
  tarball = join(folder, 'package', await npm('pack', '--silent'));
  await npm('install', '--global', '--ignore-scripts', '--no-audit', `--prefix=${join(folder, 'first')}`, tarball);
  offline = {
    npm_config_offline: 'true',
    npm_config_cache: await npm('config', 'get', 'cache'),
    npm_config_registry: await npm('config', 'get', 'registry'),
  };
}, 600_000);

afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** Its agent adds a line each time, so the result shows whether it went on from the work so far. */
function project() {
  const settings = { ...sharing, sandbox: { kind: 'bubblewrap' } };
  const repo = repository({ tasks: [task('a', { land: 'branch' })], settings, agent: 'echo more >> a.txt' });
  mkdirSync(join(repo.root, 'vendor'));
  cpSync(tarball, join(repo.root, 'vendor/nightjar.tgz'));
  // This machine is no runner, and a workflow must not set it up as one.
  for (const name of ['sudo', 'apt-get', 'sysctl']) repo.write({ [`../bin/${name}`]: '#!/bin/sh\nexit 1\n' }, 0o755);
  repo.env.PATH = `${repo.dir}/bin:${dirname(process.execPath)}:${repo.env.PATH}`;
  return repo;
}

async function succeeds(started: ReturnType<Scratch['start']>): Promise<string> {
  const { exitCode, all } = await started;
  expect(exitCode, all).toBe(0);
  return all;
}

const schedule = (repo: Scratch, kind: string) =>
  succeeds(repo.nightjar('schedule', '--kind', kind, '--source', 'vendor/nightjar.tgz'));

test.skipIf(lacks('actionlint')).for(['github', 'gitea'])('actionlint accepts the workflow for %s', async (kind) => {
  const repo = project();
  await publish(repo);
  await schedule(repo, kind);
  await succeeds(repo.start('actionlint', [`.${kind}/workflows/nightjar.yml`]));
});

test.skipIf(lacks('act'))('act runs two nights, each in a fresh clone, with a reply between them', async (context) => {
  needs(context, 'bubblewrap');
  const repo = project();
  await publish(repo);
  await schedule(repo, 'github');
  repo.commit({ '.github/workflows/nightjar.yml': repo.read('.github/workflows/nightjar.yml') });
  repo.git('push', '--quiet', 'origin', 'main');
  const night = () => {
    const runner = freshClone(repo);
    const { MADE_UP_KEY: _, ...env } = runner.env;
    runner.env = { ...env, ...offline, ACT_DISABLE_VERSION_CHECK: '1' };
    const act = [
      'act',
      'schedule',
      '-P',
      'ubuntu-latest=-self-hosted',
      '--no-cache-server',
      '--container-daemon-socket',
      '-',
    ];
    const secrets = ['-s', 'GITHUB_TOKEN=made-up-token-1', '-s', `MADE_UP_KEY=${secret}`];
    return succeeds(runner.start('bwrap', ['--dev-bind', '/', '/', '--unshare-net', ...act, ...secrets]));
  };

  expect(await night()).toContain('0 merged, 1 proposed');
  await succeeds(repo.nightjar('reply', 'a', 'One more line.'));
  await night();
  expect(await repo.states()).toEqual({ a: 'proposed' });
  expect(repo.git('show', 'nightjar/a:a.txt')).toBe('more\nmore');
  expect(repo.log.map(({ checks }) => checks.sandbox)).toEqual(['passed', 'passed']);
});

// No GitLab runs here. Its job's lines run in a shell, with the variables that GitLab documents.
test.skipIf(lacks('gitea'))(
  "GitLab's job logs in to a real server, and goes on from a person's commit",
  async (context) => {
    needs(context, 'bubblewrap');
    const repo = project();
    repo.git('add', '--all');
    repo.git('commit', '--quiet', '-m', 'Add tasks');
    const { remote, token } = await onGitea(repo);
    repo.git('remote', 'add', 'origin', remote);
    repo.targetRepository = remote;
    await repo.nightjar('trust');
    await schedule(repo, 'gitlab');
    const { script, after_script } = parse(repo.read('.gitlab/ci/nightjar.yml')).nightjar;
    const night = async () => {
      const runner = freshClone(repo);
      const url = remote.replace(/\/\/.*@/, '//');
      runner.git('checkout', '--quiet', '--detach');
      runner.git('remote', 'set-url', 'origin', url.replace('//', '//gitlab-ci-token:may-not-push@'));
      const variables = { CI_PROJECT_DIR: runner.root, CI_PROJECT_URL: url.replace(/\.git$/, ''), GITLAB_TOKEN: token };
      Object.assign(runner.env, offline, variables);
      for (const lines of [script, after_script])
        await succeeds(runner.start('bash', ['-eo', 'pipefail', '-c', lines.join('\n')]));
    };

    await night();
    await repo.states();
    repo.git('checkout', '--quiet', 'nightjar/a');
    repo.commit({ 'a.txt': 'more\nmine\n' });
    repo.git('checkout', '--quiet', 'main');
    await succeeds(repo.nightjar('reply', 'a', 'One more line.'));
    await night();
    expect(await repo.states()).toEqual({ a: 'proposed' });
    expect(repo.git('show', 'nightjar/a:a.txt')).toBe('more\nmine\nmore');
  },
);
