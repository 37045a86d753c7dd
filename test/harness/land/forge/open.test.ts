import { spawnSync } from 'node:child_process';
import { afterEach, expect, test, vi } from 'vitest';
import { locateForge, openForge } from '../../../../harness/land/forge/open.ts';
import { tokenVariables } from '../../../../harness/settings/forge-schema.ts';
import { proxiedFetch } from '../../../../workers/lib/http.ts';
import { lacks } from '../../../rig/needs.ts';
import { repository } from '../../../rig/night.ts';

// The hosts here are real ones, so no request leaves the process.
vi.mock('../../../../workers/lib/http.ts', () => ({ proxiedFetch: vi.fn(async () => new Response('{"id":1}')) }));

afterEach(() => void vi.unstubAllEnvs());

const which = (program: string) => spawnSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).stdout.trim();
const [ssh, gh] = [which('ssh'), which('gh')];

/** The user's own ssh settings, login and tokens are out of reach. */
function project(address: string, settings = {}, env = {}) {
  const repo = repository();
  repo.write({
    '../ssh-config': 'Host work\n  HostName github.com\n',
    '../gh/config.yml': 'version: "1"\n',
    '../gh/hosts.yml':
      'github.com: { user: me, oauth_token: from-gh }\nghe.example: { user: me, oauth_token: from-gh-too }\n',
  });
  const programs = { '../bin/ssh': `${ssh} -F ${repo.dir}/ssh-config`, ...(gh ? { '../bin/gh': gh } : {}) };
  for (const [path, command] of Object.entries(programs))
    repo.write({ [path]: `#!/bin/sh\nexec ${command} "$@"\n` }, 0o755);
  const apart = {
    ...Object.fromEntries(
      [...tokenVariables(), 'GITHUB_SERVER_URL', 'XDG_STATE_HOME'].map((name) => [name, undefined]),
    ),
    PATH: `${repo.dir}/bin`,
    HOME: repo.home,
    GH_CONFIG_DIR: `${repo.dir}/gh`,
    DBUS_SESSION_BUS_ADDRESS: 'unix:path=/dev/null/no-bus',
    DO_NOT_TRACK: '1',
  };
  const git = { text: async () => address };
  for (const [name, value] of Object.entries({ ...apart, ...env })) vi.stubEnv(name, value);
  return { git, settings: { remote: 'origin', secrets: [], sandbox: { env: [] }, ...settings } };
}

test.skipIf(lacks('ssh')).each([
  ['git@github.com:me/a.git', {}, 'github https://github.com me/a'],
  ['work:me/a.git', {}, 'github https://github.com me/a'],
  ['ssh://git@ssh.github.com:443/me/a', {}, 'github https://github.com me/a'],
  ['https://me:made-up@github.com/me/a.git/', {}, 'github https://github.com me/a'],
  ['https://gitlab.com/group/sub/a.git', {}, 'gitlab https://gitlab.com group/sub/a'],
  ['http://gitlab.example/me/a', {}, 'gitlab https://gitlab.example me/a'],
  ['https://gitlab.example/me/a', { remote: undefined }, 'undefined https://gitlab.example me/a'],
  ['git@codeberg.org:me/a.git', {}, 'gitea https://codeberg.org me/a'],
  ['http://nas:3000/me/a.git', { forge: { kind: 'gitea' } }, 'gitea http://nas:3000 me/a'],
  [
    'https://a.example/git/me/a',
    { forge: { kind: 'gitlab', url: 'https://a.example/git/' } },
    'gitlab https://a.example/git me/a',
  ],
])('the remote %s with %j is at %s', async (address, settings, found) => {
  const { kind, site, repository } = await locateForge(project(address, settings));
  expect(`${kind} ${site} ${repository}`).toBe(found);
});

const ghe = 'https://ghe.example/api/v3/repos/me/a';
const cloud = 'https://api.github.com/repos/me/a';

test.skipIf(lacks('gh')).each([
  ['github.com', {}, {}, `from-gh to ${cloud}`],
  ['github.com', { GITHUB_TOKEN: 'second', GH_TOKEN: 'first\n' }, {}, `first to ${cloud}`],
  ['github.com', { GH_TOKEN: 'shared' }, { sandbox: { env: ['GH_TOKEN'] } }, `from-gh to ${cloud}`],
  ['ghe.example', { GH_TOKEN: 'for-the-cloud' }, {}, `from-gh-too to ${ghe}`],
  ['ghe.example', { GH_ENTERPRISE_TOKEN: 'own' }, {}, `own to ${ghe}`],
  ['ghe.example', { GITHUB_TOKEN: 'job', GITHUB_SERVER_URL: 'https://ghe.example' }, {}, `job to ${ghe}`],
  ['gitlab.com', { GITLAB_TOKEN: 'lab' }, {}, 'lab to https://gitlab.com/api/v4/projects/me%2Fa'],
  ['codeberg.org', { FORGEJO_TOKEN: 'berg' }, {}, 'berg to https://codeberg.org/api/v1/repos/me/a'],
])('for %s with %j and %j, the token is %s', async (host, env, settings, sent) => {
  await (await openForge(project(`https://${host}/me/a`, settings, env))).checkAccess();
  const [url, { headers }] = vi.mocked(proxiedFetch).mock.lastCall;
  expect(`${headers.authorization} to ${url}`).toBe(`Bearer ${sent}`);
});

test.each([
  ['https://git.example/me/a', { GH_TOKEN: 'a', GITLAB_TOKEN: 'b', GITEA_TOKEN: 'c' }, {}, 'Set `forge.kind`'],
  ['https://github.com/me/a', { PATH: '/dev/null' }, {}, 'Set GH_TOKEN, or log in with `gh auth login`'],
  ['https://github.com/me/a', { GH_TOKEN: 'a' }, { forge: { token_env: 'UNSET_TOKEN' } }, 'Set UNSET_TOKEN.'],
  [
    'https://gitlab.com/me/a',
    { GITLAB_TOKEN: 'a' },
    { mcp: { a: { env: ['GITLAB_TOKEN'] } } },
    'passed into the sandbox',
  ],
  ['https://gitlab.com/me/a', { GITLAB_TOKEN: 'two words' }, {}, 'Copy it again'],
  ['/srv/git/a.git', {}, {}, 'Set `forge.url`'],
  ['', {}, {}, 'There is no remote called origin'],
])('%s with %j and %j is refused: %s', async (address, env, settings, remedy) => {
  await expect(openForge(project(address, settings, env))).rejects.toThrow(remedy);
});

test('a pull request that an earlier release stored is looked for in the repository that its URL names', async () => {
  const forge = await openForge(project('git@github.com:fork/a.git', {}, { GH_TOKEN: 'made-up' }));
  await forge.close('https://github.com/me/a/pull/12');
  expect(`${vi.mocked(proxiedFetch).mock.lastCall[0]}`).toBe(`${cloud}/pulls/12`);
});
