import { basename } from 'node:path';
import { z } from 'zod';
import { oneLine } from '../../../workers/lib/text.ts';
import { shortExcerpt } from '../plain-text.ts';
import { code, type Email, output, paragraph, smallPrint } from './email.ts';
import { emailHtml, emailText } from './render.ts';

export const renderedEmailSchema = z.object({ subject: z.string(), text: z.string(), html: z.string() });
export type RenderedEmail = z.infer<typeof renderedEmailSchema>;

/** More than any inbox shows. */
const subjectLimit = 200;
/** A detail is meant to be a sentence, but may quote a program. */
export const detailLimit = 500;

export function renderEmail(email: Email): RenderedEmail {
  return { subject: email.subject, text: emailText(email), html: emailHtml(email) };
}

export function subjectOf(root: string, news: string): string {
  return oneLine(`[nightjar] ${basename(root)}: ${news}`, subjectLimit);
}

/** The notice for a fault that needs a person at once. */
export function alertEmail(alert: { root: string; title: string; detail: string; excerpt?: string }): RenderedEmail {
  return renderEmail({
    subject: subjectOf(alert.root, alert.title),
    headline: oneLine(alert.title, subjectLimit),
    opening: [
      paragraph(oneLine(alert.detail, detailLimit)),
      ...output(shortExcerpt(alert.excerpt)),
      smallPrint(
        'nightjar in ',
        code(alert.root),
        '. This counts against no task. A summary follows when the run ends.',
      ),
    ],
    sections: [],
  });
}
