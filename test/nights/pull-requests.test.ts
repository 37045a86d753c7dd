// What people and CI do to open pull requests.
import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { onForge } from '../rig/forge.ts';
import { honest, repository, task } from '../rig/night.ts';

async function withPullRequests(tasks: (string | object)[], { agent = honest, limits = {} } = {}) {
  const settings = { land: 'pull-request', remote: 'origin', limits };
  const repo = repository({ settings, tasks, agent: `cue called; ${agent}` });
  const site = await onForge(repo);
  await repo.night();
  const pulls = async () =>
    (await site.pulls()).map(({ head, base, state }) => `${head} ${base} ${state}`.replaceAll('nightjar/', ''));
  return { repo, site, pulls };
}

const above = (below: string, id: string) => task(id, { needs: below });

test('what stood on a squashed pull request gets a new one on the target, unless a person had closed it', async () => {
  const { repo, site, pulls } = await withPullRequests([
    'a',
    above('a', 'b'),
    above('a', 'declined'),
    above('a', 'late'),
  ]);
  site.pushTo('nightjar/b', 'theirs.txt');
  await site.owner.close('nightjar/declined');
  await site.owner.merge('nightjar/a', 'squash');
  await site.owner.merge('nightjar/late', 'squash');
  // This closes the pull request of b.
  site.git('branch', '-D', 'nightjar/a');
  // The next night has nothing of this one but the logs.
  const fresh = `${repo.dir}/fresh`;
  repo.git('clone', '--quiet', '--no-local', '--single-branch', '--template=', site.remote, fresh);
  for (const name of ['logs', 'tasks', 'nightjar.yaml'])
    cpSync(`${repo.root}/${name}`, `${fresh}/${name}`, { recursive: true });
  repo.root = fresh;
  expect(await repo.nightjar('run')).toMatchObject({ exitCode: 0 });

  expect(await repo.states()).toEqual({ a: 'merged', b: 'proposed', declined: 'closed', late: 'proposed' });
  expect((await pulls()).filter((each) => each.endsWith('open')).sort()).toEqual(['b main open', 'late main open']);
  expect(site.git('log', '--format=%an: %s', 'main..nightjar/b')).toBe(
    'Reviewer: Add theirs.txt\nnightjar: b: Create b.txt',
  );
  expect(site.git('diff', '--name-only', 'main', 'nightjar/b')).toBe('b.txt\ntheirs.txt');
  expect(repo.cues('called')).toHaveLength(4);
});

test('a pull request that holds declined work is closed with the reason, and comes back without that work', async () => {
  const { repo, site, pulls } = await withPullRequests(['a', above('a', 'b')]);
  await site.owner.close('nightjar/a');
  repo.git('branch', '-D', 'nightjar/b');
  site.loseAnswer();
  await repo.night();
  expect(await pulls()).toEqual(['a main closed', 'b a closed']);
  expect(await site.comments('nightjar/b')).toMatchObject([{ body: expect.stringContaining('the work of `a`') }]);
  expect(await repo.states()).toEqual({ a: 'closed', b: 'set_aside' });

  repo.tasks('b');
  await repo.night();
  expect((await pulls()).at(-1)).toBe('b main open');
  expect(site.git('diff', '--name-only', 'main', 'nightjar/b')).toBe('b.txt');
  expect(repo.cues('called')).toEqual(['a', 'b']);
});

test('a push while the agent works is not overwritten, and the work goes on from it', async () => {
  const agent = `[ $NIGHTJAR_ATTEMPT != 2 ] || { cue working; await pushed; }; ls > a.txt`;
  const { repo, site } = await withPullRequests(['a'], { agent });
  await site.owner.comment('nightjar/a', '/nightjar List the files again.');
  const run = repo.nightjar('run');
  await repo.await('working');
  const theirs = site.pushTo('nightjar/a', 'theirs.txt');
  repo.cue('pushed');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['a proposed/pull_request', 'a superseded/task_changed', 'a proposed/pull_request']);
  expect(site.git('rev-parse', 'nightjar/a^')).toBe(theirs);
  expect(site.git('show', 'nightjar/a:a.txt')).toContain('theirs.txt');
});

test('after a round has failed, its pull request says so, and a merge, a close or a push still counts', async () => {
  const agent = `if [ $NIGHTJAR_ATTEMPT = 2 ]; then rm $NIGHTJAR_TASK.txt; echo more >> README.md; else ${honest}; fi`;
  const ids = ['closed', 'merged', 'pushed'];
  const { repo, site } = await withPullRequests(ids, { agent, limits: { failures: 1, repairs: 0 } });
  for (const id of ids) await site.owner.comment(`nightjar/${id}`, '/nightjar Again.');
  await repo.night();
  expect((await site.comments('nightjar/merged')).at(-1).body).toContain('could not finish');

  await site.owner.close('nightjar/closed');
  await site.owner.merge('nightjar/merged', 'squash');
  site.pushTo('nightjar/pushed', 'theirs.txt');
  await repo.night();
  expect(await repo.states()).toEqual({ closed: 'closed', merged: 'merged', pushed: 'proposed' });
  expect(site.git('diff', '--name-only', 'main', 'nightjar/pushed')).toBe('pushed.txt\ntheirs.txt');
});

test('red CI calls no agent if the target has it too, near a rate limit, or once its rounds are used up', async () => {
  const { repo, site } = await withPullRequests(['a'], { limits: { ci_rounds: 1 } });
  const standing = async () => (await site.comments('nightjar/a'))[0].body;
  for (const branch of ['main', 'nightjar/a']) await site.setCi(branch, 'failed');
  await repo.night();
  expect(await standing()).toContain('without this change too');

  await site.setCi('main', 'passed');
  site.limit.left = 20;
  expect((await repo.night()).all).toContain('rate limit is nearly reached');
  expect(repo.cues('called')).toHaveLength(1);

  site.limit.left = 5000;
  await repo.night();
  await site.setCi('nightjar/a', 'failed');
  await repo.night();
  expect(await standing()).toContain('`limits.ci_rounds` is used up');
  expect(repo.cues('called')).toHaveLength(2);
});
