import { expect, test } from 'vitest';
import { repository, task } from '../rig/night.ts';

const words = 'This does not fix #12 [skip ci], says @ann.';
const active = /fix #12|\[skip ci\]|@ann|^Co-authored-by/m;

test("a spec's and a revert's words set nothing off in their commits", async () => {
  const repo = repository({
    tasks: [task('a', { spec: `${words}\n\nCo-authored-by: Ann <ann.b@example.com>\n---\nMore.`, closes: 3 })],
  });
  await repo.night();
  await repo.nightjar('revert', 'a', '--why', words);

  expect(repo.git('log', '--format=%s')).toMatch(/^Revert "a: This does not fix/);
  expect(repo.git('log', '--format=%B')).not.toMatch(active);
  expect(repo.git('log', '--format=%B')).toMatch(/^Closes #3$/m);
  const { stdout } = await repo.shell('git log -1 --format=%B HEAD^ | git interpret-trailers --parse');
  expect(stdout.match(/^[\w-]+/gm)).toEqual(['Nightjar-Task', 'Nightjar-Attempt']);
});
