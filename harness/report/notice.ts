import { basename } from 'node:path';
import { z } from 'zod';
import { aside, code, type Letter, output, prose } from './letter.ts';
import { letterHtml } from './letter-html.ts';
import { letterText } from './letter-text.ts';
import { oneLine, shortExcerpt } from './plain-text.ts';

export const noticeSchema = z.object({ subject: z.string(), text: z.string(), html: z.string() });
export type Notice = z.infer<typeof noticeSchema>;

/** More than any inbox shows. */
const subjectLimit = 200;
/** A detail is meant to be a sentence, but may quote a program. */
export const detailLimit = 500;

export function noticeOf(letter: Letter): Notice {
  return { subject: letter.subject, text: letterText(letter), html: letterHtml(letter) };
}

export function subjectOf(root: string, news: string): string {
  return oneLine(`[nightjar] ${basename(root)}: ${news}`, subjectLimit);
}

/** The notice for a fault that needs a person at once. */
export function alertNotice(alert: { root: string; title: string; detail: string; excerpt?: string }): Notice {
  return noticeOf({
    subject: subjectOf(alert.root, alert.title),
    headline: oneLine(alert.title, subjectLimit),
    opening: [
      prose(oneLine(alert.detail, detailLimit)),
      ...output(shortExcerpt(alert.excerpt)),
      aside('nightjar in ', code(alert.root), '. This counts against no task. A summary follows when the run ends.'),
    ],
    sections: [],
  });
}
