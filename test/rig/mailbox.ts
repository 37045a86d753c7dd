import type { AddressInfo } from 'node:net';
import { type ParsedMail, simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { onTestFinished } from 'vitest';

interface Mail {
  from: string;
  /** The recipients that the server accepted. */
  to: string[];
  subject: string;
  text: string;
  html: string;
  headers: ParsedMail['headers'];
}

export interface Mailbox {
  /** For `notify.email.smtp`. */
  url: string;
  /** A mail is here before its sender learns that it was accepted. */
  mails: Mail[];
  /** How each password came. */
  logins: ('tls' | 'clear')[];
  /** Set it to turn connections away. */
  down: boolean;
}

interface Rules {
  /** Demand a login. A wrong password is quoted back, as careless servers do. */
  login?: { user: string; password: string };
  refuseRecipient?: string;
  refuseSubject?: string;
  /** Another address of the loopback than the usual one. */
  host?: string;
  /** Offer STARTTLS with this key and certificate. */
  tls?: { key: Buffer; cert: Buffer };
}

/** A real SMTP server on loopback, closed when the test ends. */
export async function startMailbox({
  login,
  refuseRecipient,
  refuseSubject,
  host = '127.0.0.1',
  tls,
}: Rules = {}): Promise<Mailbox> {
  const mailbox: Mailbox = { url: '', mails: [], logins: [], down: false };
  const server = new SMTPServer({
    // Its built-in certificate has expired.
    ...(tls ?? { disabledCommands: ['STARTTLS'] }),
    disableReverseLookup: true,
    allowInsecureAuth: true,
    authOptional: !login,
    closeTimeout: 100,
    onConnect: (_session, done) => done(mailbox.down ? refusal(421, 'Closed for the night') : undefined),
    onAuth: ({ username, password }, { secure }, done) => {
      mailbox.logins.push(secure ? 'tls' : 'clear');
      if (username === login?.user && password === login?.password) done(null, { user: username });
      else done(refusal(535, `Wrong password ${password}`));
    },
    onRcptTo: ({ address }, _session, done) =>
      done(address === refuseRecipient ? refusal(550, 'No such user') : undefined),
    onData: (stream, { envelope }, done) => {
      simpleParser(stream).then(({ subject = '', text = '', html, headers }) => {
        if (subject === refuseSubject) return done(refusal(554, 'Looks like spam'));
        const from = envelope.mailFrom ? envelope.mailFrom.address : '';
        const to = envelope.rcptTo.map(({ address }) => address);
        mailbox.mails.push({ from, to, subject, text, html: html || '', headers });
        return done();
      }, done);
    },
  });
  // A sender that is killed resets its connection, which is no fault of the server.
  server.on('error', () => {});
  await new Promise<void>((resolve) => server.listen(0, host, resolve));
  onTestFinished(() => new Promise<void>((resolve) => server.close(resolve)));

  const credentials = login ? `${encodeURIComponent(login.user)}:${encodeURIComponent(login.password)}@` : '';
  mailbox.url = `smtp://${credentials}${host}:${(server.server.address() as AddressInfo).port}`;
  return mailbox;
}

function refusal(responseCode: number, message: string): Error {
  return Object.assign(new Error(message), { responseCode });
}
