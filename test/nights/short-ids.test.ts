import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';

test('commands take a prefix, also of a merged task whose file is gone', async () => {
  const repo = repository({ tasks: ['apples', 'apricots'] });
  const json = async (...args: string[]) => JSON.parse((await repo.nightjar(...args, '--json')).stdout);
  expect(await repo.nightjar('run', 'ap')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('apples, apricots'),
  });
  expect((await json('check', 'apr', 'apricots')).tried).toEqual(['apricots']);
  await repo.night('app');
  expect(repo.story).toEqual(['apples merged']);

  repo.git('clean', '-fq', 'tasks/apples.yaml');
  expect((await json('log', 'app')).attempts).toMatchObject([{ task: 'apples' }]);
  expect((await json('inbox', 'app', 'apples')).changes).toMatchObject([{ task: 'apples' }]);
  await repo.nightjar('add', 'apples-2', '--spec', 'More apples.', '--test', 'false');
  expect(await repo.nightjar('close', 'apples')).toMatchObject({ exitCode: 2, stdout: '' });
  repo.git('clean', '-fq', 'tasks/apples-2.yaml');
  await repo.nightjar('add', 'jam', '--spec', 'Make jam.', '--test', 'false', '--needs', 'app,apr');
  expect(repo.read('tasks/jam.yaml')).toContain('needs:\n  - apples\n  - apricots\n');
  expect((await repo.nightjar('revert', 'app')).exitCode).toBe(0);
  expect(repo.git('ls-tree', '--name-only', 'main')).not.toContain('apples.txt');
});

test('items that were imported under long ids are not imported again, and new ones can need them', async () => {
  const repo = repository({ settings: { roles: { write_tests: 'scripted' } } });
  const title = 'Add pagination controls beneath every results table';
  // As 0.2.0 named it.
  const long = 'add-pagination-controls-beneath-every-03ab56';
  const userStories = [
    { id: 1, title },
    { id: 2, title: 'Remember the chosen page between visits', dependsOn: [1] },
  ];
  repo.write({
    [`tasks/imported/0001-${long}.yaml`]: `id: ${long}\nspec: ${title}\n`,
    'prd.json': JSON.stringify({ userStories }),
  });
  const { added } = JSON.parse((await repo.nightjar('import', 'prd.json', '--json')).stdout);
  expect(added).toMatchObject([{ id: expect.stringMatching(/^remember-chosen-\w{6}$/) }]);
  expect(repo.read(added[0].file)).toContain(`needs:\n  - ${long}\n`);
});
