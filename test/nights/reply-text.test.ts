import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';

test('a reply may begin with a dash, loses its escape codes, and is never a mistyped option', async () => {
  const repo = repository({ tasks: ['a'] });
  const codes: unknown[] = [];
  for (const text of ['- one\n- two', '--force is wrong', 'It prints \x1b[31mred\x1b[0m', '\x1b[2J', '--edit'])
    codes.push((await repo.nightjar('reply', 'a', text)).exitCode);

  const [{ replies }] = JSON.parse((await repo.nightjar('review', 'a', '--json')).stdout).tasks;
  expect(replies.map(({ text }) => text)).toEqual(['- one\n- two', '--force is wrong', 'It prints red']);
  expect(codes).toEqual([0, 0, 0, 1, 2]);
});

test('review does not advise merging a branch whose parent has been sent back', async () => {
  const tasks = ['a', { id: 'b', spec: 'Create b.txt.', test: 'test -e b.txt', needs: 'a' }];
  const repo = repository({ tasks, settings: { land: 'branch' } });
  await repo.night();
  await repo.nightjar('reply', 'a', 'Again');

  const { stdout } = await repo.nightjar('review', 'b');
  expect(stdout).toContain('Do not merge it');
  expect(stdout).not.toContain('merge the branch');
});
