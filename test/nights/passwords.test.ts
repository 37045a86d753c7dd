import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startListener } from '../harness/notify/listener.ts';
import { startMailbox } from '../rig/mailbox.ts';
import { lacks } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';

const login = { user: 'me', password: 'made/up p%ss' };
/** On the loopback, but not one of the names that nightjar takes for this machine. */
const host = '127.0.0.2';
const mailTo = (smtp: string) => ({ notify: { email: { to: 'me@example.com', smtp } } });

test.each(['', '?requireTLS=false&ignoreTLS=true'])(
  'another host with no STARTTLS gets no password (%j)',
  async (query) => {
    const mailbox = await startMailbox({ login, host });
    const repo = repository({ tasks: ['a'], settings: mailTo(mailbox.url + query) });
    const said = [(await repo.night()).all, (await repo.nightjar('doctor')).all];

    expect([mailbox.logins, mailbox.mails]).toEqual([[], []]);
    for (const words of said) expect(words).toMatch(/would not start TLS/);
  },
);

test.skipIf(lacks('openssl'))('another host that has STARTTLS gets the password over TLS', async () => {
  const repo = repository({ tasks: ['a'] });
  const [key, cert] = [`${repo.dir}/key.pem`, `${repo.dir}/cert.pem`];
  const names = ['-subj', '/CN=mail', '-addext', `subjectAltName=IP:${host}`];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert, ...names], {
    stdio: 'pipe',
  });
  const mailbox = await startMailbox({ login, host, tls: { key: readFileSync(key), cert: readFileSync(cert) } });
  repo.configure(mailTo(mailbox.url));
  repo.env.NODE_EXTRA_CA_CERTS = cert;
  await repo.night();
  expect([mailbox.logins, mailbox.mails.length]).toEqual([['tls'], 1]);
});

test('a secret URL does not leave the private network without TLS', async () => {
  // Every request ends at this proxy, which forwards nothing.
  const proxy = await startListener();
  const notify = { webhook: 'http://203.0.113.9/s3cret', heartbeat: 'http://192.168.77.9/s3cret' };
  const repo = repository({ tasks: ['a'], settings: { notify }, env: { HTTP_PROXY: new URL(proxy.url).origin } });
  const { all } = await repo.night();

  expect(proxy.requests.map(({ path }) => path)).toEqual([`${notify.heartbeat}/start`, `${notify.heartbeat}/fail`]);
  expect(all).toContain('write it with https://');
});
