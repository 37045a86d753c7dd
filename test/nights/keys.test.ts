// Where a key goes, as the server sees it.
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { repository } from '../rig/night.ts';
import { call, inOrder, madeUpKey, scriptedModel } from '../rig/scripted-model.ts';

test("a local server is not sent the provider's key, and its refusal says how to send one", async () => {
  const seen: string[] = [];
  const server = createServer(({ headers }, response) => {
    seen.push(JSON.stringify(headers));
    response.writeHead(401).end('{"error":{"message":"Who are you?"}}');
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const local = {
    provider: 'openai',
    api: 'chat',
    model: 'm',
    base_url: `http://127.0.0.1:${server.address().port}/v1`,
  };
  const repo = repository({ settings: { agents: { local } }, env: { OPENAI_API_KEY: madeUpKey } });
  const { all } = await repo.nightjar('doctor');
  expect(seen.length).toBeGreaterThan(0);
  expect(seen.join()).not.toContain(madeUpKey);
  expect(all).toContain('name one in key_env');
});

test('the key goes to the server that the environment pairs it with, and a timer is held to that', async () => {
  const model = await scriptedModel('messages', inOrder(call('write', { path: 'a.txt', content: 'done' })));
  // Were the variable passed over, the request would end at this proxy and not leave the machine.
  const proxy = { HTTPS_PROXY: 'http://127.0.0.1:9', NO_PROXY: '127.0.0.1' };
  const repo = repository({
    tasks: ['a'],
    settings: { agents: { sonnet: { provider: 'anthropic', model: 'scripted-1' } }, limits: { outage: '1s' } },
    env: { ANTHROPIC_API_KEY: madeUpKey, ANTHROPIC_BASE_URL: model.url, ...proxy },
  });
  await repo.night();
  expect(repo.story).toEqual(['a merged']);

  const { stdout, stderr } = await repo.nightjar('schedule', '--print', '--kind', 'cron');
  expect(stderr).toMatch(/Fill these in.*ANTHROPIC_BASE_URL/);
  delete repo.env.ANTHROPIC_BASE_URL;
  const fingerprint = /agents\.sonnet:[^\s']+/.exec(stdout)?.[0] ?? '';
  expect((await repo.nightjar('run', '--scheduled', fingerprint)).stderr).toContain('scheduled: agents.sonnet.');
});
