// Nights away from the usual names: another branch, other folders, and commands given from elsewhere.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { defaultBranch, findRepository } from '../../harness/project/repository.ts';
import { honest, repository, task } from '../rig/night.ts';

test("the default branch is the remote's, else main, else master", async () => {
  const repo = repository();
  const found = async () => defaultBranch(await findRepository(repo.root));
  repo.git('branch', 'master');
  expect(await found()).toBe('main');
  repo.git('branch', '--move', 'main', 'trunk');
  expect(await found()).toBe('master');
  repo.git('update-ref', 'refs/remotes/origin/trunk', 'trunk');
  repo.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/trunk');
  expect(await found()).toBe('trunk');
});

test('branch, tasks and logs are where the settings say, for commands that come through -C and answer in JSON', async () => {
  const repo = repository({
    settings: { branch: 'next', tasks: 'plans/nightly', logs: 'var/night', sandbox: { kind: 'none', env: ['COLOUR'] } },
    env: { COLOUR: 'teal' },
    agent: `${honest}; [ $NIGHTJAR_TASK != meddles ] || { mkdir -p plans/nightly; touch plans/nightly/mine.yaml; }`,
  });
  repo.env.XDG_CACHE_HOME = join(repo.dir, 'cache');
  repo.git('branch', 'next');
  repo.write({
    'plans/nightly/meddles.yaml': stringify(task('meddles', { limits: { failures: 1, repairs: 0 } })),
    'tasks/elsewhere.yaml': stringify(task('elsewhere')),
  });
  const fromHome = async (...args: string[]) => {
    const options = { cwd: repo.home, env: repo.env, extendEnv: false, stdin: 'ignore' } as const;
    return (await execa(process.execPath, [repo.cli, '-C', '../repo', ...args], options)).stdout;
  };
  const json = async (...args: string[]) => {
    const answer = JSON.parse(await fromHome(...args, '--json'));
    expect(answer.v, args[0]).toBe(1);
    return answer;
  };

  await fromHome('add', 'a', '--spec', 'Create a.txt.', '--test', 'test -e a.txt -a "$COLOUR" = teal');
  expect((await json('check')).order).toEqual(['a', 'meddles']);
  expect((await json('doctor')).ok).toBe(true);
  await fromHome('run');

  const [merged, refused] = (await json('log')).attempts.toSorted((x, y) => x.task.localeCompare(y.task));
  expect(merged).toMatchObject({ task: 'a', outcome: 'merged', branch: 'next', commit: repo.git('rev-parse', 'next') });
  expect(refused).toMatchObject({ task: 'meddles', reason: 'tampered' });
  expect(repo.git('rev-parse', 'main')).toBe(merged.base);
  expect((await json('status')).tasks.map(({ id }) => id)).toEqual(['a', 'meddles']);
  expect((await json('show', 'meddles')).branch).toBe('nightjar/meddles');
  expect((await json('summary')).merged).toMatchObject([{ id: 'a' }]);
  expect((await json('inbox')).changes).toMatchObject([{ task: 'a' }]);
  expect((await json('stats')).tries.first).toMatchObject({ rate: 0.5 });
  expect((await json('report')).file).toBe(join(repo.root, 'var/night/report.html'));

  await fromHome('requeue', 'meddles', '--force', '--note', 'Leave the plans alone.');
  await fromHome('revert', 'a', '--why', 'Too early.');
  expect(await fromHome('schedule', '--print', '--kind', 'cron')).toContain(repo.root);
  expect(await repo.states()).toEqual({ a: 'set_aside', meddles: 'queued' });
  expect(repo.read('plans/nightly/lessons.md')).toContain('Too early.');
  expect(repo.read('var/night/journal.jsonl')).toContain('Leave the plans alone.');
  expect([repo.has('logs'), repo.uncommitted()]).toEqual([false, ['?? plans/']]);
  expect([readdirSync(repo.home), readdirSync(repo.env.XDG_CACHE_HOME)]).toEqual([[], ['nightjar']]);
});
