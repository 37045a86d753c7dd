// The tests that the test writer hands over.

import { z } from 'zod';

/** The writer lists its tests in this file. It never lands. */
export const manifestFile = '.nightjar-tests.yaml';

const paths = z.array(z.string());

/** A draft that has passed its checks. The files are in the job's work. */
export const checkedDraftSchema = z.object({
  test: z.string(),
  given: paths,
  hidden: z.object({ files: paths, test: z.string() }).optional(),
  cases: z.array(z.string()),
  /** How `test` fails without the change. */
  failing_lines: z.string(),
});
export type CheckedDraft = z.infer<typeof checkedDraftSchema>;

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
]);
export type DraftFlaw = z.infer<typeof draftFlawSchema>;

/** Where a fault was planted, or a hunk undone, and no test failed. */
export const placeSchema = z.object({ file: z.string(), line: z.number() });
export type Place = z.infer<typeof placeSchema>;
