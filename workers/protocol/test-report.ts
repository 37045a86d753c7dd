import { z } from 'zod';

const count = z.number().int().nonnegative();
const names = z.array(z.string());

/** What a command's output, or the files that it wrote, say about the tests that it ran. */
export const testReportSchema = z.object({
  passed: count,
  failed: count,
  /** Skipped, to do, or expected to fail: nothing that such a test does can fail the run. */
  skipped: count,
  /** Failures that are no tests, such as a file that did not load or a broken hook. They are in no other count. */
  errors: count,
  /** False if a runner began and never gave its closing counts. The counts are then of what was seen. */
  finished: z.boolean(),
  /** A bounded number for each status. Two tests may have the same name. */
  names: z.object({ passed: names, failed: names, skipped: names }),
  /** Whether every test that is counted is in `names`. */
  allNamed: z.boolean(),
});
export type TestReport = z.infer<typeof testReportSchema>;
