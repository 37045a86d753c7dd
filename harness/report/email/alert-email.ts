import { oneLine } from '../../../workers/lib/text.ts';
import type { Reason } from '../../../workers/protocol/outcomes.ts';
import { code, output, paragraph, sentence, smallPrint, whatToDo } from '../blocks.ts';
import { shortExcerpt } from '../plain-text.ts';
import { type RenderedEmail, renderEmail } from './render.ts';
import { subjectLimit, subjectOf } from './subject.ts';

interface Alert {
  root: string;
  title: string;
  detail: string;
  reason?: Reason;
  excerpt?: string;
}

/** Sent during a run, for a fault that needs a person at once. */
export function alertEmail({ root, title, detail, reason, excerpt }: Alert): RenderedEmail {
  return renderEmail({
    subject: subjectOf(root, title),
    headline: oneLine(title, subjectLimit),
    opening: [
      sentence(detail),
      ...output(shortExcerpt(excerpt)),
      ...whatToDo(reason ?? null),
      paragraph('No task is blamed for this. A summary follows when the run ends.'),
      smallPrint('nightjar in ', code(root)),
    ],
    sections: [],
  });
}
