// What only newer gits have. NIGHTJAR_TEST_NEW_GIT names a folder with git 2.54 or later.
import { expect, test } from 'vitest';
import { needs } from '../../rig/needs.ts';
import { repository, withRemote } from '../../rig/night.ts';

const folder = process.env.NIGHTJAR_TEST_NEW_GIT;
const env = { PATH: `${folder}:${process.env.PATH}` };

test.skipIf(!folder).each([{}, { remote: 'origin' }])('no hook from the settings runs, with %j', async (settings) => {
  const repo = repository({ tasks: ['a'], settings, env });
  if (settings.remote) withRemote(repo);
  repo.git('config', 'hook.mine.command', `echo >> ${repo.stage}/hooked`);
  for (const event of ['reference-transaction', 'post-index-change', 'pre-push'])
    repo.git('config', '--add', 'hook.mine.event', event);
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  expect(repo.cues('hooked')).toEqual([]);
});

test.skipIf(!folder).each(['cherry-pick', 'revert'])('in a reftable, nothing lands under a %s', async (operation) => {
  const repo = repository({ tasks: ['a'], env: { ...env, GIT_DEFAULT_REF_FORMAT: 'reftable' } });
  const earlier = repo.commit({ 'README.md': 'earlier\n' });
  const tip = repo.commit({ 'README.md': 'later\n' });
  expect(() => repo.git(operation, earlier)).toThrow();
  await repo.night();

  expect(repo.has('.git/reftable')).toBe(true);
  expect(repo.log).toMatchObject([{ reason: 'checkout_in_the_way', detail: expect.stringContaining(operation) }]);
  expect(repo.git('rev-parse', 'main')).toBe(tip);
});

test.skipIf(!folder)('a git that conda installed works inside bubblewrap', async (context) => {
  needs(context, 'bubblewrap');
  const repo = repository({ tasks: ['a'], env, settings: { suite: 'git status', sandbox: { kind: 'bubblewrap' } } });
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
});
