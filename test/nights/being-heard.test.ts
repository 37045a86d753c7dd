import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { startMailbox } from '../rig/mailbox.ts';
import { repository } from '../rig/night.ts';

async function startListener() {
  const heard = [];
  const server = createServer(async (request, response) => {
    heard.push({ path: request.url, body: await text(request) });
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, heard };
}

test('when the mail server is down the summary is on disk, the monitor hears of it, and the next run sends it', async () => {
  const [mailbox, monitor, chat] = await Promise.all([startMailbox(), startListener(), startListener()]);
  const notify = {
    email: { to: 'me@example.com', smtp: mailbox.url },
    heartbeat: `${monitor.url}/night`,
    webhook: chat.url,
  };
  const repo = repository({ tasks: ['a'], settings: { notify } });
  mailbox.down = true;
  const { stdout, exitCode } = await repo.night();

  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/Not sent by email/);
  expect(repo.read(`logs/summaries/${repo.log[0].run}.txt`)).toContain('1 merged');
  expect(JSON.parse(chat.heard[0].body)).toMatchObject({
    text: expect.stringContaining('1 merged'),
    content: expect.stringContaining('1 merged'),
  });

  mailbox.down = false;
  await repo.night();
  expect(mailbox.mails.map(({ subject }) => subject.includes('1 merged'))).toEqual([true, false]);
  expect(chat.heard).toHaveLength(2);
  expect(monitor.heard.map(({ path }) => path)).toEqual(['/night/start', '/night/fail', '/night/start', '/night']);
});
