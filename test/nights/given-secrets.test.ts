// A task may copy any file of the checkout, under any name.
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
