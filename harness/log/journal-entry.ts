import { z } from 'zod';
import { checkedDraftSchema, stepsSchema } from '../../workers/protocol/drafts.ts';
import { provenDefectSchema, refutedClaimSchema } from '../../workers/protocol/review.ts';
import { spendSchema } from '../../workers/protocol/spend.ts';
import { attemptLineSchema } from './attempt-line.ts';

const runEndSchema = z.object({
  /** `drained`: nothing more could start. `stopped`: by a limit or a signal. `fault` and `base_red` mean exit 1. */
  kind: z.enum(['drained', 'stopped', 'fault', 'base_red']),
  detail: z.string(),
});
export type RunEnd = z.infer<typeof runEndSchema>;

/** The command that started a run. Only `run` makes a night, which has a summary. Up to 0.2.0 none was recorded. */
const purposeSchema = z.enum(['run', 'approve', 'draft', 'revert', 'check', 'bench']);
export type Purpose = z.infer<typeof purposeSchema>;

/** `name` is that of the file under logs/drafts. `from` is where the fuller, hidden version of a visible file was written. */
const draftedFiles = z.array(z.object({ path: z.string(), name: z.string(), from: z.string().optional() }));

const draftSchema = checkedDraftSchema.extend({
  /** A hash of its commands and files. */
  id: z.string(),
  /** The commit that it was written on. */
  base: z.string(),
  agent: z.string(),
  /** How many of the task's replies its writer had read. */
  replies: z.number().optional(),
  /** It conflicts with what has landed since, and the writer is to carry it over. */
  outdated: z.literal(true).optional(),
  /** Or else it is outdated since lint found this in it, once the code was there. */
  finding: z.object({ text: z.string(), excerpt: z.string() }).optional(),
  given: draftedFiles,
  hidden: z.object({ files: draftedFiles, test: z.string() }).optional(),
});
export type Draft = z.infer<typeof draftSchema>;

const replySchema = z.object({
  text: z.string(),
  /** What an agent had asked. */
  question: z.string().optional(),
  /** The change that it is about, if one had passed. */
  head: z.string().optional(),
  base: z.string().optional(),
  /** Names the comment, review or run of CI that it came from, so that none is taken twice. */
  source: z.string().optional(),
  /** Its author's login on the forge. */
  by: z.string().optional(),
  /** Present if it is red CI and no person's: what the failed jobs printed. */
  log: z.string().optional(),
});
export type Reply = z.infer<typeof replySchema> & { at: string };

const issueSchema = z.object({
  number: z.number(),
  url: z.string(),
  /** What someone who may steer has seen of it. `labelledAt` is by the forge's clock. */
  text: z
    .object({ title: z.string(), body: z.string(), comments: z.array(z.string()), labelledAt: z.number() })
    .optional(),
  /** Why its present text is not taken. */
  leftOut: z.string().optional(),
});
export type IssueRecord = z.infer<typeof issueSchema>;

/** `excused`: the failed `jobs` fail without the change too. `spent`: `limits.ci_rounds` is used up. */
const ciSchema = z.object({
  commit: z.string(),
  verdict: z.enum(['passed', 'excused', 'spent']),
  jobs: z.array(z.string()),
});
export type CiRecord = z.infer<typeof ciSchema>;

const eventSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('run_started'), run: z.string(), pid: z.number(), purpose: purposeSchema.optional() }),
  z.object({ event: z.literal('run_ended'), run: z.string(), end: runEndSchema }),
  /** What a killed run left behind has been cleared. */
  z.object({ event: z.literal('run_recovered'), run: z.string() }),
  // Each of these holds the line that the log gets should the run die next.
  z.object({ event: z.literal('started'), line: attemptLineSchema }),
  z.object({ event: z.literal('worked'), line: attemptLineSchema }),
  z.object({ event: z.literal('judged'), line: attemptLineSchema }),
  /** Its line holds only if the branch did move from `line.base` to `line.commit`. */
  z.object({ event: z.literal('landing'), line: attemptLineSchema }),
  z.object({ event: z.literal('base_checked'), run: z.string(), commit: z.string(), green: z.boolean() }),
  /** Each of these tests failed once by chance. */
  z.object({ event: z.literal('tests_flaked'), run: z.string(), tests: z.array(z.string()) }),
  /** This lint command fails on the target branch itself. */
  z.object({
    event: z.literal('lint_failing'),
    run: z.string(),
    command: z.string(),
    detail: z.string(),
    excerpt: z.string(),
  }),
  z.object({ event: z.literal('worker_left_out'), run: z.string(), worker: z.string(), detail: z.string() }),
  /** The hosts that setup uses on the target. `added` were never seen before. */
  z.object({
    event: z.literal('hosts_learnt'),
    run: z.string(),
    key: z.string(),
    hosts: z.array(z.string()),
    added: z.array(z.string()),
  }),
  /** These were waiting to be done during the run, and their files are gone at its end. */
  z.object({ event: z.literal('tasks_vanished'), run: z.string(), tasks: z.array(z.string()) }),
  /** The task's attempts up to number `after` no longer count against it. */
  z.object({ event: z.literal('requeued'), task: z.string(), after: z.number() }),
  /** Replaces any earlier draft for this revision. Without one, that is void. */
  z.object({ event: z.literal('drafted'), task: z.string(), revision: z.string(), draft: draftSchema.optional() }),
  /** The agent at work found the task too large, and gave these steps. */
  z.object({
    event: z.literal('planned'),
    task: z.string(),
    revision: z.string(),
    agent: z.string(),
    steps: stepsSchema,
  }),
  /** By their ids: the task's draft, and the attempt whose change waited. */
  z.object({
    event: z.literal('approved'),
    task: z.string(),
    draft: z.string().optional(),
    attempt: z.string().optional(),
  }),
  /** A person has taken back their approvals of the task. */
  z.object({ event: z.literal('withdrawn'), task: z.string() }),
  replySchema.extend({ event: z.literal('replied'), task: z.string() }),
  /** `after` is the number of its latest attempt, and `commit` its latest work. */
  z.object({
    event: z.literal('closed'),
    task: z.string(),
    after: z.number(),
    why: z.string().optional(),
    commit: z.string().optional(),
  }),
  /** A person has committed to this attempt's proposal, and changed `paths`. */
  z.object({
    event: z.literal('adopted'),
    task: z.string(),
    attempt: z.string(),
    head: z.string(),
    base: z.string(),
    paths: z.array(z.string()),
    copies: z.record(z.string(), z.string()).optional(),
    /** Later attempts up to this number lack those commits, and no longer count. */
    after: z.number().optional(),
  }),
  /** Replaces what was known of an issue that has `forge.label`. */
  issueSchema.extend({ event: z.literal('issue_read'), task: z.string() }),
  /** CI has finished on the task's pull request, and nothing goes back to an agent. */
  ciSchema.extend({ event: z.literal('ci_read'), task: z.string() }),
  /** The comment with this marker, on the issue or pull request at `url`, has the text of this hash. */
  z.object({ event: z.literal('posted'), url: z.string(), marker: z.string(), hash: z.string() }),
  /** nightjar is about to close this attempt's pull request, which is then no person's answer. */
  z.object({ event: z.literal('retracted'), task: z.string(), attempt: z.string() }),
  z.object({
    event: z.literal('defects_proven'),
    task: z.string(),
    revision: z.string(),
    defects: z.array(provenDefectSchema),
  }),
  /** The user has read these merged attempts. */
  z.object({ event: z.literal('read'), attempts: z.array(z.string()) }),
  /** A proposal is about to be pushed. */
  z.object({ event: z.literal('offered'), branch: z.string(), commit: z.string() }),
  /** A person has merged or declined this attempt's proposal, with git or on the forge. */
  z.object({
    event: z.literal('answered'),
    task: z.string(),
    attempt: z.string(),
    answer: z.enum(['accepted', 'declined']),
  }),
  z.object({ event: z.literal('reverted'), task: z.string(), commit: z.string() }),
  z.object({ event: z.literal('refuted'), claims: z.array(refutedClaimSchema) }),
  /** Outside any attempt, by `nightjar draft` or by the adviser. */
  spendSchema.extend({ event: z.literal('spent'), on: z.enum(['draft', 'advice']), agent: z.string() }),
  z.object({ event: z.literal('notice_sent'), notice: z.string(), channel: z.enum(['email', 'webhook']) }),
]);
export type JournalEvent = z.infer<typeof eventSchema>;

export const journalEntrySchema = z.intersection(z.object({ v: z.literal(1), at: z.iso.datetime() }), eventSchema);
export type JournalEntry = z.infer<typeof journalEntrySchema>;

export type SpentEntry = Extract<JournalEntry, { event: 'spent' }>;

/** Undefined for what belongs to no run, such as a requeue. */
export function runOf(entry: JournalEntry): string | undefined {
  if ('line' in entry) return entry.line.run;
  return 'run' in entry ? entry.run : undefined;
}
