// What the checks can find wrong with a commit. outcome-text.ts has the words for each.

import { z } from 'zod';
import { draftFlawSchema } from './drafts.ts';

export const checkSchema = z.enum(['setup', 'test', 'hidden', 'suite', 'lint']);
export type Check = z.infer<typeof checkSchema>;

const commandEndSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('exit'), code: z.number() }),
  /** With `usual`, the limit came from how long the checks took before, and not from `check_time`. */
  z.object({ kind: z.literal('timeout'), limit: z.number(), usual: z.number().optional() }),
  // These exited with 0.
  z.object({ kind: z.enum(['unfinished', 'no_tests', 'rewrote']) }),
]);
export type CommandEnd = z.infer<typeof commandEndSchema>;

export const checkFailureSchema = z.object({
  kind: z.literal('check'),
  check: checkSchema,
  /** What to call the check, where its usual name would mislead. */
  name: z.string().optional(),
  end: commandEndSchema,
  /** Which of the lint commands it is. */
  command: z.string().optional(),
  /** All that this lint command holds against a test may be for want of the right code. */
  mayNeedCode: z.boolean().optional(),
  /** The tests that failed. Absent unless they have names and are all that went wrong. */
  tests: z.array(z.string()).optional(),
  /** Its command is the suite's, whichever check it was. */
  ofSuite: z.boolean().optional(),
  /** The test was to pass `of` times in a row, and failed in this `run`. */
  repeated: z.object({ run: z.number(), of: z.number() }).optional(),
  /** Known failures were not excused, since the run may have stopped at them or failed in another way too. */
  unexcused: z.boolean().optional(),
  /** Setup did not run: its output came from the cache. */
  cachedSetup: z.boolean().optional(),
  excerpt: z.string(),
});
export type CheckFailure = z.infer<typeof checkFailureSchema>;

const lostTestsSchema = z.object({
  kind: z.literal('lost_tests'),
  how: z.enum(['no_results', 'stopped_early', 'skipped', 'fewer']),
  /** How many tests ran. */
  before: z.number(),
  after: z.number(),
  moreSkipped: z.number(),
  names: z.array(z.string()),
  excerpt: z.string().optional(),
});
export type LostTests = z.infer<typeof lostTestsSchema>;

const guardSchema = z.enum([
  'protected',
  'build_output',
  'many_files',
  'large_file',
  'large_change',
  'filter',
  'secret',
]);
export type GuardName = z.infer<typeof guardSchema>;

const names = z.array(z.string());
const excerpt = z.string().optional();

/** `paths` are the largest of the files that were deleted. */
const diskFilledSchema = z.object({ kind: z.literal('disk_filled'), bytes: z.number(), paths: names, excerpt });
export type DiskFilled = z.infer<typeof diskFilledSchema>;
/** Files that cannot go through their git filter. With `reassigned`, the paths are the attribute files at fault. */
const filterProblemSchema = z.object({
  kind: z.literal('filter'),
  filter: z.string(),
  obstacle: z.enum(['not_configured', 'in_repository', 'encrypted', 'failed', 'reassigned']),
  paths: names,
  excerpt,
});
export type FilterProblem = z.infer<typeof filterProblemSchema>;
export type FilterObstacle = FilterProblem['obstacle'];

export const problemSchema = z.discriminatedUnion('kind', [
  checkFailureSchema,
  lostTestsSchema,
  diskFilledSchema,
  z.object({ kind: z.literal('flaky_change'), tests: names, failures: z.number(), passes: z.number(), excerpt }),
  filterProblemSchema,
  z.object({ kind: z.literal('no_changes'), excerpt }),
  z.object({ kind: z.literal('not_only_tests'), paths: names, excerpt }),
  /** `names` are the files, tests or symbols in question. `hidden`: it is the hidden test that has the flaw. */
  z.object({ kind: z.literal('bad_draft'), flaw: draftFlawSchema, names, hidden: z.boolean().optional(), excerpt }),
  z.object({ kind: z.literal('writer_gave_up'), words: z.string(), excerpt }),
  /** Of the `planted` faults, the new tests `missed` some, and the others were caught by the old tests too. */
  z.object({ kind: z.literal('weak_tests'), planted: z.number(), missed: z.number(), excerpt }),
  /** `found` has the first few of `count`. */
  z.object({
    kind: z.literal('guard'),
    guard: guardSchema,
    found: names,
    count: z.number(),
    limit: z.number().optional(),
    excerpt,
  }),
  /** The check fails once these files are put back as the base had them. */
  z.object({ kind: z.literal('base_tests'), paths: names, failure: checkFailureSchema, excerpt }),
  z.object({ kind: z.literal('ratchet_script'), ratchet: z.string(), script: z.string(), excerpt }),
  z.object({ kind: z.literal('ratchet_broken'), ratchet: z.string(), error: z.string(), excerpt }),
  z.object({
    kind: z.literal('ratchet_rose'),
    rises: z.array(z.object({ ratchet: z.string(), base: z.number(), change: z.number() })),
    excerpt,
  }),
  z.object({ kind: z.literal('false_citations'), citations: names, excerpt }),
  /** The place and the claim are those of the first. */
  z.object({
    kind: z.literal('defects'),
    count: z.number(),
    path: z.string(),
    line: z.number(),
    claim: z.string(),
    excerpt,
  }),
  z.object({ kind: z.enum(['merge_conflict', 'conflict_markers']), paths: names, excerpt }),
]);
export type Problem = z.infer<typeof problemSchema>;
