import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openForge } from '../../../harness/land/forge/open.ts';
import { Git } from '../../../workers/git/git.ts';
import { Refusal } from '../../../workers/lib/errors.ts';
import { scriptedForge } from '../../rig/forge.ts';
import { repository, withRemote } from '../../rig/night.ts';

const draft = { head: 'nightjar/a', base: 'main', title: 'a', body: 'First.' };
const ssh = spawnSync('sh', ['-c', 'command -v ssh'], { encoding: 'utf8' }).stdout.trim();

function forgeAt(url = 'https://forge.example/me/project.git') {
  const repo = repository();
  repo.git('remote', 'add', 'origin', url);
  const scripted = scriptedForge(repo);
  // The stand-in alone, so that a real gh on this machine is never called.
  vi.stubEnv('PATH', `${repo.dir}/bin`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const project = { root: repo.root, git: new Git(repo.root, repo.env), settings: { remote: 'origin' } };
  return { repo, scripted, forge: openForge(project) };
}

test('an open pull request is brought up to date, even where the user forces colours', async () => {
  const { scripted, forge } = forgeAt();
  vi.stubEnv('CLICOLOR_FORCE', '1');
  const url = await forge.propose(draft);
  expect(await forge.propose({ ...draft, base: 'nightjar/b', body: 'Second.' })).toBe(url);
  expect(scripted.pulls()).toMatchObject([{ url, baseRefName: 'nightjar/b', body: 'Second.' }]);
});

test.skipIf(!ssh).each([
  ['git@work:me/project.git', 'ssh://forge.example/me/project.git'],
  ['work:me/project.git', 'ssh://forge.example/me/project.git'],
  ['ssh://git@work:2222/me/project', 'ssh://forge.example/me/project'],
  ['git@other.example:me/project.git', 'ssh://other.example/me/project.git'],
  ['https://me:made-up@forge.example/me/project.git', 'https://forge.example/me/project.git'],
])('the remote %s is named to gh as %s', async (url, named) => {
  const { repo, scripted, forge } = forgeAt(url);
  repo.write({ '../ssh-config': 'Host work\n  HostName forge.example\n' });
  repo.write({ '../bin/ssh': `#!/bin/sh\nexec ${ssh} -F ${repo.dir}/ssh-config "$@"\n` }, 0o755);
  await forge.propose(draft);
  expect(scripted.pulls()).toMatchObject([{ repo: named }]);
});

test('a gh that is missing or not logged in is refused at the start, and a forge that is down is not', async () => {
  const { repo, scripted, forge } = forgeAt();
  expect(await forge.checkAccess()).toBeUndefined();
  scripted.failAlways(1, 'HTTP 502: Bad Gateway');
  expect((await forge.checkAccess()).outcome.excerpt).toContain('502');
  scripted.failAlways(1, 'HTTP 401: Bad credentials');
  await expect(forge.checkAccess()).rejects.toThrow(Refusal);
  scripted.failAlways(4, 'No login.');
  await expect(forge.checkAccess()).rejects.toThrow(Refusal);
  rmSync(`${repo.dir}/bin/gh`);
  await expect(forge.checkAccess()).rejects.toThrow(Refusal);
});

test('a pull request that cannot be read hides nothing of the later ones', async () => {
  const repo = repository({ settings: { land: 'pull-request', remote: 'origin' }, tasks: ['a', 'b'] });
  withRemote(repo);
  const forge = scriptedForge(repo);
  await repo.night();
  forge.lose('nightjar/a');
  forge.set('nightjar/b', 'CLOSED');

  expect((await repo.night()).all).toContain('a: what became of its proposal is not known');
  expect(await repo.states()).toEqual({ a: 'proposed', b: 'closed' });
});

test("doctor gives gh's own words for a repository that it cannot list", async () => {
  const repo = repository({ settings: { land: 'pull-request', remote: 'origin' }, agent: 'true' });
  withRemote(repo);
  scriptedForge(repo).failAlways(1, 'GraphQL: Could not resolve to a Repository');
  expect(await repo.nightjar('doctor')).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining('Could not resolve to a Repository'),
  });
});
