import { expect, test } from 'vitest';
import { crash, sweep } from '../rig/crashes.ts';
import { repository, task } from '../rig/night.ts';

test('killed at each durable step of a failing attempt, it counts once and its work is kept', {
  timeout: 900_000,
}, async () => {
  const steps = await sweep(async (tried) => {
    const repo = repository({
      tasks: [task('a', { test: 'false' })],
      settings: { limits: { failures: 1, repairs: 0 } },
    });
    const killed = await crash(repo, tried);
    await repo.night();

    expect(
      repo.story.filter((line) => line !== 'a fault/interrupted'),
      killed,
    ).toEqual(['a failed/test_failed']);
    expect(repo.git('show', 'nightjar/a:a.txt'), killed).toBe('done');
    return killed;
  });

  expect(steps).toMatch(/unsaved\.json[\s\S]*unpack-objects[\s\S]*the end of update-ref/);
});
