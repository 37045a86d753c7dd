// Settings, tasks and given tests need not be committed, so `git clean` takes them with the logs.
import { expect, test } from 'vitest';
import { secret } from '../rig/audit.ts';
import { repository, task } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';

async function withProposal(): Promise<Scratch> {
  const repo = repository({ tasks: [task('a', { test: 'sh a.sh', given: 'a.sh', land: 'branch' })] });
  repo.write({ 'a.sh': 'test -e a.txt\n' });
  await repo.night();
  return repo;
}

async function restoreAsTold(repo: Scratch): Promise<string[]> {
  const { stderr } = await repo.nightjar('review');
  const words = /^ {2}git (restore .*)$/m.exec(stderr)?.[1]?.split(' ') ?? [];
  expect(words, stderr).not.toEqual([]);
  repo.git(...words);
  return words.slice(words.indexOf('--') + 1);
}

test('after a plain `git clean -fdx`, the command that is printed makes the proposal whole', async () => {
  const repo = await withProposal();
  await repo.nightjar('reply', 'a', 'Keep this');
  repo.git('clean', '-fdxq');
  expect(await restoreAsTold(repo)).toEqual(['a.sh', 'nightjar.yaml', 'tasks']);
  const { stdout, stderr } = await repo.nightjar('review', 'a');
  expect([stdout, stderr, repo.read('a.sh')]).toEqual([expect.stringContaining('Keep this'), '', 'test -e a.txt\n']);
});

test('a night that finds the files gone keeps their copy, and files that are there are not offered', async () => {
  const repo = await withProposal();
  repo.git('clean', '-fdxq', '-e', 'nightjar.yaml');
  await repo.nightjar('run');
  expect(await restoreAsTold(repo)).toEqual(['a.sh', 'tasks']);
  await repo.nightjar('approve', 'a');
  expect(await repo.states()).toEqual({ a: 'merged' });
});

test('the copy has no file that is ignored, filtered or holds a known secret', async () => {
  const given = ['plain.txt', 'dev.db', 'locked.txt', 'key.txt', 'tasks/files/rows.csv'];
  const repo = repository({
    files: { '.gitignore': 'dev.db\n/tasks/files/\n', '.gitattributes': 'locked.txt filter=lfs\n' },
    tasks: [task('a', { given: given.map((from, at) => ({ from, to: `${at}.txt` })), hold: true })],
  });
  repo.write({ ...Object.fromEntries(given.map((path) => [path, 'rows\n'])), 'key.txt': `${secret}\n` });
  await repo.night();
  const kept = repo.git('ls-tree', '-r', '--name-only', 'refs/nightjar/state:inputs').split('\n');
  expect(given.filter((path) => kept.includes(path))).toEqual(['plain.txt', 'tasks/files/rows.csv']);
});
