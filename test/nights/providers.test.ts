import { expect, test } from 'vitest';
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { repository } from '../rig/night.ts';
import { call, madeUpKey, rateLimited, scriptedModel, withBursts } from '../rig/scripted-model.ts';

test('a blocked prompt ends its task alone and at once, and a rate limit ends nothing', async () => {
  const work = withBursts(({ turns }) => (turns ? { text: 'Done.' } : call('write', { path: 'b.txt', content: '' })), {
    after: 1,
    length: 1,
    error: rateLimited(1),
  });
  const blocked = { error: { status: 403, code: 'misalignment_policy_violation', message: 'It was flagged.' } };
  const script: Script = (request) => (request.texts[0]?.includes('a.txt') ? blocked : work(request));
  const { spec, requests } = await scriptedModel('responses', script);
  const { kind, name, ...model } = spec;
  const repo = repository({
    tasks: ['a', 'b'],
    settings: { agents: { model }, limits: { provider_wait: '1m' } },
    env: { SCRIPTED_KEY: madeUpKey },
  });

  expect((await repo.night()).all).toMatch(/b: .*Too many requests.*Trying again for up to 1m/);
  expect(repo.story.sort()).toEqual(['a failed/gave_up', 'b merged']);
  expect(repo.log.find(({ task }) => task === 'a').detail).toMatch(/provider blocked this task.*It was flagged/);
  expect(await repo.states()).toMatchObject({ a: 'set_aside' });
  expect(requests).toHaveLength(4);
  expect(repo.read('logs/attempts.jsonl')).not.toContain('resent');
});
