import { clip } from '../../workers/lib/text.ts';
import type { RenderedEmail } from '../report/email/render.ts';
import type { SendResult } from './http.ts';
import { request } from './http.ts';

/** Discord refuses more than 2,000 characters, and Slack splits at 4,000. This leaves room for the last line. */
const messageLimit = 1900;
/** So that one long line leaves room for others. */
const lineLimit = 300;
const zeroWidthSpace = '\u200b';

export async function sendWebhook(url: string, notice: RenderedEmail): Promise<SendResult> {
  const content = message(notice);
  const answer = await request(url, {
    method: 'POST',
    // Following a redirect would turn the POST into a GET, and its 200 into a false success.
    redirect: 'manual',
    headers: { 'content-type': 'application/json' },
    // Slack reads `text` and Discord the other two.
    body: JSON.stringify({ text: forSlack(content), content, allowed_mentions: { parse: [] } }),
  });
  if ('failure' in answer) return { result: 'down', problem: `The webhook ${answer.failure}.` };
  if (answer.status < 300) return { result: 'sent' };
  const result = answer.status === 400 || answer.status === 413 ? 'refused' : 'down';
  return { result, problem: `The webhook answered with HTTP ${answer.status}.` };
}

/** The subject, then as many lines as fit, in a code block so that neither service reads them as markup. */
function message({ subject, text }: RenderedEmail): string {
  let body = `${escapeMarkup(subject)}\n\`\`\`\n`;
  for (const line of text.trimEnd().split('\n')) {
    const longer = `${body}${escapeMarkup(clip(line, lineLimit))}\n`;
    if (forSlack(longer).length > messageLimit) return `${body}\`\`\`\nFor the rest, run \`nightjar summary\`.`;
    body = longer;
  }
  return `${body}\`\`\``;
}

/** Text that can neither close the code block nor call a whole channel. */
function escapeMarkup(text: string): string {
  return text.replace(/`(?=`)|@(?=everyone|here|channel)/gi, `$&${zeroWidthSpace}`);
}

function forSlack(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
