import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Outbox } from '../../../harness/notify/outbox.ts';
import { alertEmail } from '../../../harness/report/email/alert-email.ts';
import type { RenderedEmail } from '../../../harness/report/email/render.ts';
import type { Notify } from '../../../harness/settings/settings.ts';
import { startMailbox } from '../../rig/mailbox.ts';
import { scratchLogs } from '../report/night.ts';
import { startListener } from './listener.ts';

const notice = (subject: string): RenderedEmail => ({ subject, text: 'Crème\n', html: '<p>Crème</p>' });
const emailTo = (smtp: string, to = ['me@example.com']): Notify => ({ email: { to, from: 'nj@example.com', smtp } });

test('an alert arrives as text and HTML, and the journal says so', async () => {
  const logs = scratchLogs();
  const mailbox = await startMailbox({ login: { user: 'me', password: 'p@ss/word' } });
  const outbox = new Outbox(logs, emailTo(mailbox.url));
  const alert = alertEmail({ root: '/srv/café', title: 'A key was refused', detail: 'Renew it.', excerpt: '401' });
  outbox.post('alert', alert);

  expect(await outbox.flush()).toEqual([{ notice: 'alert', channel: 'email', sent: true }]);
  expect(mailbox.mails).toMatchObject([{ ...alert, subject: '[nightjar] café: A key was refused' }]);
  expect(alert.text).toContain('Renew it.\n| 401');
  expect(logs.journal.read()).toMatchObject([{ event: 'notice_sent', notice: 'alert', channel: 'email' }]);
  expect(readdirSync(logs.path('outbox'))).toEqual([]);
});

test('what was not sent goes with the next run, oldest first and only on the channel that failed', async () => {
  const logs = scratchLogs();
  const [mailbox, hook] = [await startMailbox(), await startListener()];
  const notify = { ...emailTo(mailbox.url), webhook: hook.url };
  const tonight = new Outbox(logs, notify);
  mailbox.down = true;
  for (const id of ['c', 'b', 'a']) tonight.post(id, notice(id));
  const failed = (await tonight.flush()).filter(({ sent }) => !sent);
  expect(failed).toMatchObject(Array(3).fill({ channel: 'email', problem: expect.stringContaining('Closed') }));

  mailbox.down = false;
  await new Outbox(logs, notify).flush();
  expect(mailbox.mails.map(({ subject }) => subject)).toEqual(['c', 'b', 'a']);
  expect(hook.requests).toHaveLength(3);
});

test('flushes at once, of one outbox or of two, send each notice once', async () => {
  const logs = scratchLogs();
  const mailbox = await startMailbox();
  const [one, other] = [new Outbox(logs, emailTo(mailbox.url)), new Outbox(logs, emailTo(mailbox.url))];
  for (const id of ['a', 'b', 'c']) one.post(id, notice(id));
  const deliveries = await Promise.all([one.flush(), one.flush(), other.flush()]);
  expect(deliveries.flat().map(({ sent }) => sent)).toEqual([true, true, true]);
  expect(mailbox.mails.map(({ subject }) => subject).sort()).toEqual(['a', 'b', 'c']);
});

test('a refused recipient, a refused mail and a damaged file are reported, and hold nothing up', async () => {
  const logs = scratchLogs();
  const mailbox = await startMailbox({ refuseRecipient: 'gone@example.com', refuseSubject: 'spam' });
  const outbox = new Outbox(logs, emailTo(mailbox.url, ['me@example.com', 'gone@example.com']));
  for (const id of ['spam', 'fine']) outbox.post(id, notice(id));
  writeFileSync(logs.path('outbox', '0.email.json'), '{');
  expect(await outbox.flush()).toMatchObject([
    { sent: false, problem: expect.stringContaining('0.email.json is damaged') },
    { notice: 'spam', sent: false, problem: expect.stringContaining('Looks like spam') },
    { notice: 'fine', sent: true, problem: expect.stringContaining('refused gone@example.com') },
  ]);
  expect(mailbox.mails).toMatchObject([{ to: ['me@example.com'] }]);
});

test('a notice that the disk will not take is still sent', async () => {
  const logs = scratchLogs();
  const mailbox = await startMailbox();
  const outbox = new Outbox(logs, emailTo(mailbox.url));
  writeFileSync(logs.path('outbox'), 'in the way');
  outbox.post('disk', notice('disk'));
  await outbox.flush();
  await outbox.flush();
  expect(mailbox.mails).toMatchObject([{ subject: 'disk' }]);
});

test('no password or webhook URL is in a problem or a file', async () => {
  const [mailbox, hook] = [await startMailbox({ login: { user: 'me', password: 'right' } }), await startListener()];
  hook.status = 404;
  for (const notify of [
    emailTo(mailbox.url.replace('right', 's3cret%21')),
    emailTo(mailbox.url.replace('right', 's3cret/')),
    emailTo('s3cret'),
    { webhook: hook.url },
    { webhook: 's3cret' },
  ]) {
    const logs = scratchLogs();
    const outbox = new Outbox(logs, notify);
    outbox.post('a', notice('a'));
    const deliveries = await outbox.flush();
    const files = readdirSync(logs.path('outbox')).map((name) => readFileSync(logs.path('outbox', name), 'utf8'));
    expect(deliveries).toMatchObject([{ sent: false, problem: expect.any(String) }]);
    expect(files).toHaveLength(1);
    expect(JSON.stringify([deliveries, files])).not.toContain('s3cret');
  }
});

test('a server that never answers costs one deadline', async () => {
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  const deadlines = vi.spyOn(AbortSignal, 'timeout').mockImplementation(() => timeout(200));
  const [silent, hook] = [createServer((socket) => socket.on('error', () => {})), await startListener()];
  onTestFinished(() => {
    deadlines.mockRestore();
    silent.close();
  });
  await new Promise<void>((resolve) => silent.listen(0, '127.0.0.1', resolve));
  hook.status = 'never';
  const smtp = `smtp://127.0.0.1:${(silent.address() as AddressInfo).port}`;
  const outbox = new Outbox(scratchLogs(), { ...emailTo(smtp), webhook: hook.url });
  for (const id of ['a', 'b']) outbox.post(id, notice(id));
  const late = { sent: false, problem: expect.stringContaining('did not answer in time') };
  expect(await outbox.flush()).toMatchObject(Array(4).fill(late));
  expect(deadlines).toHaveBeenCalledTimes(2);
});

test('the webhook fits Slack and Discord, calls nobody, and takes no redirect for a success', async () => {
  const hook = await startListener();
  const outbox = new Outbox(scratchLogs(), { webhook: hook.url });
  outbox.post('a', { subject: 'News', text: '<!channel> @everyone ``` & more\n'.repeat(500), html: '' });
  hook.status = 302;
  expect(await outbox.flush()).toMatchObject([{ sent: false, problem: 'The webhook answered with HTTP 302.' }]);
  hook.status = 204;
  expect(await outbox.flush()).toMatchObject([{ sent: true }]);

  const { text, content, allowed_mentions } = JSON.parse(hook.requests[1]?.body ?? '');
  expect(allowed_mentions).toEqual({ parse: [] });
  expect(text).toContain('&lt;!channel&gt;');
  expect(text).not.toContain('<');
  for (const message of [text, content]) {
    expect(message).toMatch(/^News\n/);
    expect(message.length).toBeLessThanOrEqual(2000);
    expect(message).not.toContain('@everyone');
    expect(message.match(/```/g)).toHaveLength(2);
  }
});
