import { z } from 'zod';

const count = z.number().int().nonnegative();
const names = z.array(z.string());

/** What a command's output, or the files that it wrote, say about the tests that it ran. */
export const testReportSchema = z.object({
  passed: count,
  failed: count,
  /** Skipped, to do, or expected to fail: nothing that such a test does can fail the run. */
  skipped: count,
  /** Failures that are no tests: a file that did not load, a broken hook, a build, a run that stopped early. */
  errors: count,
  /** False if a runner began and never gave its closing counts. The counts are then of what was seen. */
  finished: z.boolean(),
  /** A bounded number for each status, the same from run to run: `file > group > test`. Two tests may share one. */
  names: z.object({ passed: names, failed: names, skipped: names }),
  /** Whether every test that is counted is in `names`. */
  allNamed: z.boolean(),
  /** Files passed that declare no test case. They are not counted, but may assert something as they load. */
  ranScripts: z.literal(true).optional(),
});
export type TestReport = z.infer<typeof testReportSchema>;

/** Stands for a test's name where a failure has none. */
export const wholeRun = '(the whole run)';
