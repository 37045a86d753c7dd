// biome-ignore-all lint/suspicious/noTemplateCurlyInString: it is a shell's expansion
// Where keys and other secrets go, as the server sees it.
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { needs } from '../rig/needs.ts';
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

test('no secret that a command can read reaches the provider or the logs', async (context) => {
  needs(context, 'bubblewrap');
  const secrets = {
    proxy: 'proxy-pass-word',
    copied: 'copied-pass-word',
    mounted: 'mounted-pass-word',
    own: 'script-pass-word',
  };
  const model = await scriptedModel('chat', inOrder());
  const send = `const content = require('fs').readFileSync(0, 'utf8');
    const messages = [{ role: 'system', content: 'a' }, { role: 'user', content }];
    const body = JSON.stringify({ model: 'm', stream: true, stream_options: { include_usage: true }, messages });
    const headers = { authorization: 'Bearer ' + process.env.OPENAI_API_KEY };
    fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', headers, body }).then((reply) => reply.text());`;
  const look = 'echo "$HTTPS_PROXY"; cat .env ~/.npmrc; base64 -w0 .env; cat "${PATH%%:*}/deploy"';
  const command = `(${look}) 2>&1 | tee /tmp/seen | node send.js; cat /tmp/seen; touch a.txt`;
  const repo = repository({
    tasks: ['a'],
    files: { 'send.js': send, '.gitignore': '.env\n' },
    env: { HTTPS_PROXY: `http://me:${secrets.proxy}@127.0.0.1:9`, NO_PROXY: '127.0.0.1', KEY: madeUpKey },
    settings: {
      agents: { mine: { command, api: 'chat', base_url: model.url, key_env: 'KEY' } },
      // The other networks keep the proxy's address outside.
      sandbox: { kind: 'bubblewrap', network: 'limited', copy: '.env', mounts: '~/.npmrc' },
    },
  });
  repo.write({
    '.env': `DB_PASSWORD=${secrets.copied}\n`,
    '../home/.npmrc': `//localhost/:_authToken=${secrets.mounted}\n`,
    '../home/bin/deploy': `#!/bin/sh\nlogin ${secrets.own}\n`,
  });
  repo.env.PATH = `${repo.home}/bin:${repo.env.PATH}`;
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  const sent = JSON.stringify(model.requests);
  const logged = (await repo.shell('find logs -type f -exec cat {} +')).stdout;
  for (const text of [sent, logged]) {
    expect(text).toMatch(/me:\[redacted\]@.*DB_PASSWORD=\[redacted\].*_authToken=\[redacted\]/s);
    for (const secret of [...Object.values(secrets), btoa(secrets.copied).slice(0, 16)])
      expect(text).not.toContain(secret);
  }
});
