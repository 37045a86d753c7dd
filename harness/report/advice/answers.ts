// What the adviser may answer. Its text is untrusted: it is made plain and bounded as it is read.
import { z } from 'zod';
import { oneLine, plainText } from '../../../workers/lib/text.ts';
import { isSafeId } from '../../tasks/task-schema.ts';

/** In characters. */
const longest = { sentence: 500, spec: 8000, command: 1000 };
/** More than these would go unread. */
const most = { remarks: 5, parts: 5, steps: 8 };

const sentence = z
  .string()
  .transform((text) => oneLine(text, longest.sentence))
  .pipe(z.string().min(1));

function plain(limit: number): z.ZodType<string> {
  return z
    .string()
    .max(limit)
    .transform((text) => plainText(text).trim())
    .pipe(z.string().min(1));
}

export const remarksSchema = z.object({
  remarks: z
    .array(z.object({ kind: z.enum(['ambiguous', 'mismatch', 'too_big']), text: sentence }))
    .transform((remarks) => remarks.slice(0, most.remarks)),
});
export type Remark = z.infer<typeof remarksSchema>['remarks'][number];

export const stepsSchema = z.object({
  steps: z
    .array(z.object({ spec: plain(longest.spec), test: plain(longest.command) }))
    .min(2)
    .max(most.steps),
});

export const rewriteSchema = z.object({
  why: sentence,
  tasks: z
    .array(
      z.object({
        id: z.string().refine(isSafeId, 'Use only letters, digits and hyphens.'),
        spec: plain(longest.spec),
        test: plain(longest.command),
      }),
    )
    .min(1)
    .max(most.parts),
});
export type Rewrite = z.infer<typeof rewriteSchema>;
