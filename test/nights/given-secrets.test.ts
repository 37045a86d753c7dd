// A task may copy any file of the checkout, under any name.
import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { repository, task } from '../rig/night.ts';

const secret = 'API_TOKEN=made-up-token-of-the-env-file\n';

test('an ignored file with secrets does not land under another name, though ignored tests and fixtures do', async () => {
  const repo = repository({
    files: { '.gitignore': '.env\n/later/\n/tasks/files/\n' },
    tasks: [
      task('a', { given: [{ from: '.env', to: 'fixture.txt' }] }),
      task('b', { hidden: { files: [{ from: '.env', to: 'hidden.txt' }], test: 'cat hidden.txt' } }),
      task('c', {
        given: [
          { from: 'later/parse.js', to: 'parse.js' },
          { from: 'tasks/files/sample.env', to: 'sample.env' },
        ],
      }),
    ],
  });
  repo.write({
    '.env': secret,
    'later/parse.js': 'const tokens = tokenize(text);\n',
    'tasks/files/sample.env': 'API_TOKEN=only-a-sample\n',
  });

  await repo.night();
  expect(repo.story.sort()).toEqual(['a bad_task/given_secret', 'b bad_task/given_secret', 'c merged']);
  expect(repo.git('log', '--all', '--format=%s', '--', 'fixture.txt', 'hidden.txt')).toBe('');
});

test('a committed task publishes no ignored file from outside the tasks folder, through a link either', async () => {
  const giving = (id: string, from: string) => task(id, { given: [{ from, to: `${id}.csv` }] });
  const repo = repository({
    files: { '.gitignore': 'dev.db\n/tasks/files/\n' },
    tasks: [giving('a', 'dev.db'), giving('b', 'tasks/link'), giving('c', 'tasks/files/rows.csv')],
  });
  repo.write({ 'dev.db': 'a customer\n', 'tasks/files/rows.csv': 'a sample\n' });
  symlinkSync('../dev.db', `${repo.root}/tasks/link`);
  repo.git('add', 'tasks');
  repo.git('commit', '-qm', 'Queue three tasks');

  await repo.night();
  expect(repo.story.sort()).toEqual(['a bad_task/given_secret', 'b bad_task/given_secret', 'c merged']);
  expect(repo.log.find(({ task }) => task === 'b').detail).toContain(
    'tasks/b.yaml is committed, and would publish your dev.db',
  );
  expect(repo.git('log', '--all', '--format=%s', '-S', 'a customer')).toBe('');
});
