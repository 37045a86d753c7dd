import type { z } from 'zod';
import { flag, mapping, word } from '../yaml/fields.ts';

export const defaultSubject = '{id}: {title}';

const placeholder = /\{(?:id|title)\}/;

const subject = word
  .refine((form) => !/\{.*\}/.test(form.split(placeholder).join('')), {
    error: 'must use no placeholder but {id} and {title}. Write it like "fix: {title}".',
    abort: true,
  })
  .refine(
    (form) => placeholder.test(form),
    'must hold {id} or {title}, or every commit would have the same subject. Write it like "fix: {title}".',
  );

export const commitSchema = mapping({
  subject: subject
    .prefault(defaultSubject)
    .describe("The first line of a task's commit, and the title of its pull request. It may use `{id}` and `{title}`."),
  sign_off: flag.prefault(false).describe('Adds a `Signed-off-by` line in your name, as `git commit -s` does.'),
});
export type CommitSettings = z.output<typeof commitSchema>;
