// The plan and the tests that the test writer hands over.

import { z } from 'zod';

/** The writer lists its tests in this file. It never lands. */
export const manifestFile = '.nightjar-tests.yaml';

const paths = z.array(z.string());

export const stepsSchema = z.array(z.object({ spec: z.string(), test: z.string().optional() }));

/** `kind`, `covers` and `steps` mean what they do in a task file. Without a `kind` the task is a change. */
const planSchema = z.object({
  kind: z.enum(['chore', 'tests']).optional(),
  covers: paths.optional(),
  steps: stepsSchema.optional(),
  /** For the agent that does the work. */
  notes: z.string().optional(),
});
export type Plan = z.infer<typeof planSchema>;

/** A draft that has passed its checks. The files are in the job's work. One with a `kind` may have no tests. */
export const checkedDraftSchema = planSchema.extend({
  test: z.string().optional(),
  given: paths,
  /** Each was written at `from` and lands at `to`. Where those differ, it is a fuller version of a visible file. */
  hidden: z.object({ files: z.array(z.object({ from: z.string(), to: z.string() })), test: z.string() }).optional(),
  cases: z.array(z.string()),
  /** How `test` fails without the change. */
  failing_lines: z.string(),
});
export type CheckedDraft = z.infer<typeof checkedDraftSchema>;

/** Where the writer left the draft's files. */
export function writtenPaths({ given, hidden }: Pick<CheckedDraft, 'given' | 'hidden'>): string[] {
  return [...given, ...(hidden?.files.map(({ from }) => from) ?? [])];
}

/** What a draft or a change removes from or alters in one existing test file. `diff` has only those hunks. */
export const testEditSchema = z.object({ path: z.string(), hidden: z.literal(true).optional(), diff: z.string() });
export type TestEdit = z.infer<typeof testEditSchema>;

export const draftFlawSchema = z.enum([
  'no_manifest',
  'bad_manifest',
  'unlisted',
  'not_written',
  'passes',
  'no_program',
  'hangs',
  'does_not_load',
  'unknown_names',
  'no_named_test',
  'not_run',
  'unsteady',
  'harms_suite',
  'lint',
  'no_visible_version',
  'not_fuller',
  'not_in_suite',
  'depends_on_date',
  'reads_source',
  'shows_hidden',
]);
export type DraftFlaw = z.infer<typeof draftFlawSchema>;

/** Where a fault was planted, or a hunk undone, and no test failed. */
export const placeSchema = z.object({ file: z.string(), line: z.number() });
export type Place = z.infer<typeof placeSchema>;
