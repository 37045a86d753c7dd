// What only newer gits have. Each story is skipped where the git on PATH is too old for it.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { repository, withRemote } from '../../rig/night.ts';

const [major, minor] = execFileSync('git', ['--version'], { encoding: 'utf8' }).match(/\d+/g).map(Number);
const before = (release: number) => major === 2 && minor < release;

test.skipIf(before(55)).each([{}, { remote: 'origin' }])(
  'no hook from the settings runs, with %j',
  async (settings) => {
    const repo = repository({ tasks: ['a'], settings });
    if (settings.remote) withRemote(repo);
    repo.git('config', 'hook.mine.command', `echo >> ${repo.stage}/hooked`);
    for (const event of ['reference-transaction', 'post-index-change', 'pre-push'])
      repo.git('config', '--add', 'hook.mine.event', event);
    await repo.night();

    expect(repo.story).toEqual(['a merged']);
    expect(repo.cues('hooked')).toEqual([]);
  },
);

test.skipIf(before(45)).each(['cherry-pick', 'revert'])(
  'in a reftable, nothing lands under a %s',
  async (operation) => {
    const repo = repository({ tasks: ['a'], env: { GIT_DEFAULT_REF_FORMAT: 'reftable' } });
    const earlier = repo.commit({ 'README.md': 'earlier\n' });
    const tip = repo.commit({ 'README.md': 'later\n' });
    expect(() => repo.git(operation, earlier)).toThrow();
    await repo.night();

    expect(repo.has('.git/reftable')).toBe(true);
    expect(repo.log).toMatchObject([{ reason: 'checkout_in_the_way', detail: expect.stringContaining(operation) }]);
    expect(repo.git('rev-parse', 'main')).toBe(tip);
  },
);
