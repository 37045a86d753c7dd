import { expect, test } from 'vitest';
import { busyChange, crash, sweep } from '../rig/crashes.ts';
import { repository } from '../rig/night.ts';

test('killed at each durable step of an attempt and its landing, the next run lands it once', {
  timeout: 900_000,
}, async () => {
  const steps = await sweep(async (tried) => {
    const repo = repository(busyChange);
    repo.write({ mine: 'uncommitted\n' });
    const killed = await crash(repo, tried);
    await repo.night();

    expect(
      repo.story.filter((line) => line !== 'a fault/interrupted'),
      killed,
    ).toEqual(['a merged']);
    expect(repo.uncommitted(), killed).toEqual([' M mine']);
    expect([repo.read('edited'), repo.has('folder/deleted')], killed).toEqual(['new\n', false]);
    return killed;
  });

  expect(steps).toMatch(
    /a command[\s\S]*refs\/work[\s\S]*index\.lock[\s\S]*the end of update-ref[\s\S]*folder\/deleted[\s\S]*nightjar-index/,
  );
});
