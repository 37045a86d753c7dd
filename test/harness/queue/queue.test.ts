import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openProject } from '../../../harness/project/project.ts';
import { Queue } from '../../../harness/queue/queue.ts';
import { repository, task } from '../../rig/night.ts';

test('in a queue so long that its list is kept for a while, a change to one task is seen at once', async () => {
  const repo = repository({ tasks: [task('a', { given: 'cases' })] });
  const others = Array.from({ length: 2000 }, (_, number) => task(`t${number}`));
  repo.write({ cases: 'one\n', 'tasks/others.yaml': JSON.stringify(others) });
  const queue = await Queue.open(await openProject(repo.root, 'optional'));
  const taken = queue.tasks().tasks.find(({ id }) => id === 'a');
  expect(queue.latest(taken)).toBe(taken);

  repo.write({ cases: 'two\n' });
  expect(queue.latest(taken).revision).not.toBe(taken.revision);
  repo.tasks(task('a', { given: 'cases', hold: true }));
  expect(queue.latest(taken).hold).toBe(true);
  rmSync(`${repo.root}/${taken.file}`);
  expect(queue.latest(taken)).toBeUndefined();
});
