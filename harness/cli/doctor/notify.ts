import { request, type SendResult, sendDeadline } from '../../notify/http.ts';
import { lacksTls, noTls, openTransport, sendEmail } from '../../notify/smtp.ts';
import { sendWebhook } from '../../notify/webhook.ts';
import { paragraph } from '../../report/blocks.ts';
import { type RenderedEmail, renderEmail } from '../../report/email/render.ts';
import { subjectOf } from '../../report/email/subject.ts';
import type { Notify } from '../../settings/settings.ts';
import type { DoctorContext } from './context.ts';
import { type Diagnosis, ok, problem, Skipped } from './diagnosis.ts';

export async function checkMail(context: DoctorContext, email: NonNullable<Notify['email']>): Promise<Diagnosis> {
  needVariables(email.smtp, email.from, ...email.to);
  if (context.options.send) return sent(await sendEmail(email, testNotice(context)), 'notify.email');
  const timeouts = { connectionTimeout: sendDeadline, greetingTimeout: sendDeadline, socketTimeout: sendDeadline };
  const transport = await openTransport(email.smtp, timeouts);
  try {
    await transport.verify();
    return ok('The mail server takes the connection and any login. `--send` sends a trial mail.');
  } catch (error) {
    if (lacksTls(error)) return problem(noTls);
    const { code, response, responseCode, message } = error as NodeJS.ErrnoException & {
      response?: string;
      responseCode?: number;
    };
    // A server's own words may quote the password.
    const cause = response ? `it answered ${responseCode ?? 'in something other than SMTP'}` : message.trim();
    return code === 'EAUTH'
      ? problem(`The mail server refused the login (${cause}). Check the user and the password in notify.email.smtp.`)
      : problem(
          `The mail server cannot be used (${cause}). Check the host and the port: 465 goes with smtps://, 587 with smtp://.`,
        );
  } finally {
    transport.close();
  }
}

export async function checkWebhook(context: DoctorContext, url: string): Promise<Diagnosis> {
  needVariables(url);
  if (context.options.send) return sent(await sendWebhook(url, testNotice(context)), 'notify.webhook');
  return checkServer(url, 'notify.webhook', '`--send` posts a trial notice.');
}

export function checkHeartbeat(url: string): Promise<Diagnosis> {
  needVariables(url);
  return checkServer(url, 'notify.heartbeat', 'The URL itself is not called, as that would count as a night.');
}

/** Asks for the server's front page, since any request for the URL itself may set something off. */
async function checkServer(url: string, key: string, caveat: string): Promise<Diagnosis> {
  const answer = await request(new URL(url).origin, { method: 'HEAD', redirect: 'manual' });
  return 'failure' in answer
    ? problem(`Its server ${answer.failure}. Check ${key}.`)
    : ok(`Its server answers. ${caveat}`);
}

function needVariables(...addresses: string[]): void {
  if (addresses.some((address) => address.includes('${'))) throw new Skipped('It needs the variables in its address.');
}

function sent(sending: SendResult, key: string): Diagnosis {
  return sending.problem ? problem(`${sending.problem}\nCheck ${key}.`) : ok('A trial notice was sent.');
}

function testNotice({ project }: DoctorContext): RenderedEmail {
  return renderEmail({
    subject: subjectOf(project.root, 'a trial notice'),
    headline: 'Notices reach you',
    opening: [paragraph('nightjar doctor sent this. There is nothing to do.')],
    sections: [],
  });
}
