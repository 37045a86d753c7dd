import { unescape as percentDecode } from 'node:querystring';
import type { Transporter } from 'nodemailer';
import { messageOf } from '../../workers/lib/errors.ts';
import { loopback } from '../../workers/lib/http.ts';
import { isRecord } from '../../workers/lib/json.ts';
import { oneLine } from '../../workers/lib/text.ts';
import { detailLimit } from '../report/blocks.ts';
import type { RenderedEmail } from '../report/email/render.ts';
import type { Notify } from '../settings/settings.ts';
import { type SendResult, sendDeadline } from './http.ts';

export const noTls =
  'The mail server would not start TLS, so nightjar sent it nothing. Use smtps:// with port 465, or smtp:// with a port that has STARTTLS, such as 587.';

/** A login goes to another machine only over TLS, whatever the URL's query says. */
export async function openTransport(smtp: string, more: object = {}): Promise<Transporter> {
  const { createTransport } = await import('nodemailer');
  const url = new URL(smtp);
  // `service` puts another host in the place of the URL's.
  const isHere = loopback.includes(url.hostname.toLowerCase()) && !url.searchParams.has('service');
  if (isHere || !(url.username || url.password)) return createTransport({ ...more, url: smtp });
  url.searchParams.set('requireTLS', 'true');
  return createTransport({ ...more, url: url.href });
}

/** The server turned STARTTLS down. A bad certificate is another error. */
export function lacksTls(error: unknown): boolean {
  return isRecord(error) && error.code === 'ETLS' && error.responseCode !== undefined;
}

export async function sendEmail(
  { to, from, smtp }: NonNullable<Notify['email']>,
  notice: RenderedEmail,
): Promise<SendResult> {
  if (!/^smtps?:\/\/[^/]/i.test(smtp) || !URL.canParse(smtp)) {
    const problem = 'notify.email.smtp is not a URL like smtps://user:password@host. Percent-encode the password.';
    return { result: 'down', problem };
  }
  const signal = AbortSignal.timeout(sendDeadline);
  try {
    const transport = await openTransport(smtp);
    // The header keeps out-of-office replies away.
    const mail = { ...notice, to, from, signal, headers: { 'Auto-Submitted': 'auto-generated' } };
    const { rejected = [] } = await transport.sendMail(mail).finally(() => transport.close());
    if (rejected.length === 0) return { result: 'sent' };
    return { result: 'sent', problem: `The mail server refused ${rejected.join(', ')}. The others got the mail.` };
  } catch (error) {
    if (lacksTls(error)) return { result: 'down', problem: noTls };
    const cause = signal.aborted ? 'the server did not answer in time' : withoutPassword(messageOf(error), smtp);
    const refused = error instanceof Error && 'code' in error && error.code === 'EMESSAGE';
    return { result: refused ? 'refused' : 'down', problem: `The mail was not sent: ${oneLine(cause, detailLimit)}` };
  }
}

/** A server may quote what it was sent: the password as typed, or as AUTH PLAIN and AUTH LOGIN encode it. */
function withoutPassword(text: string, smtp: string): string {
  const { username, password } = new URL(smtp);
  if (!password) return text;
  const plain = percentDecode(password);
  const encoded = [`\0${percentDecode(username)}\0${plain}`, plain].map((form) => Buffer.from(form).toString('base64'));
  return [...encoded, password, plain].reduce((rest, secret) => rest.replaceAll(secret, '[password]'), text);
}
