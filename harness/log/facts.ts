// The facts of an outcome that its log line keeps for programs, beside the sentence for people.
import { z } from 'zod';
import { concernSchema } from '../../workers/protocol/concerns.ts';
import { testEditSchema } from '../../workers/protocol/drafts.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import {
  checkFailureOf,
  failureOf,
  kindOf,
  type Outcome,
  type OutcomeKind,
  type Reason,
} from '../../workers/protocol/outcomes.ts';

export const factsSchema = z.object({
  limit: z.string().optional(),
  check: z.string().optional(),
  tests: z.array(z.string()).optional(),
  intermittent: z.array(z.string()).optional(),
  no_work: z.literal(true).optional(),
  no_tests: z.literal(true).optional(),
  refused: z.literal(true).optional(),
  paths: z.array(z.string()).optional(),
  hidden_files: z.literal(true).optional(),
  blocked: z.literal(true).optional(),
  unconfirmed: z.number().optional(),
  draft: z.string().optional(),
  replies: z.number().optional(),
  parent: z.string().nullable().optional(),
  placed: z.array(z.string()).optional(),
  waits_for_needs: z.literal(true).optional(),
  concerns: z.array(concernSchema).optional(),
  opened_tests: z.array(z.string()).optional(),
  test_edits: z.array(testEditSchema).optional(),
  left_out: z.array(z.string()).optional(),
});
export type Facts = z.infer<typeof factsSchema>;

const namesKept = 20;

export function outcomeFields(outcome: Outcome): {
  outcome: OutcomeKind;
  reason: Reason;
  detail: string;
  facts: Facts;
} {
  const failure = failureOf(outcome);
  const problem = 'problem' in outcome ? outcome.problem : failure?.problem;
  const check = checkFailureOf(outcome);
  const paths = problem && 'paths' in problem ? problem.paths : 'paths' in outcome ? outcome.paths : undefined;
  const facts: Facts = {
    limit: 'reached' in outcome ? outcome.reached.limit : check?.end.kind === 'timeout' ? 'check_time' : undefined,
    check: check?.check,
    tests: check?.tests?.slice(0, namesKept),
    no_tests: check?.end.kind === 'no_tests' || undefined,
    refused: ('refused' in outcome && outcome.refused) || undefined,
    paths: paths?.slice(0, namesKept),
    hidden_files: failure?.cleanRun?.hiddenFiles || undefined,
    waits_for_needs: ('what' in outcome && outcome.what === 'needs') || undefined,
    blocked: outcome.reason === 'gave_up' ? outcome.blocked : undefined,
  };
  return { outcome: kindOf(outcome), reason: outcome.reason, detail: describeOutcome(outcome), facts };
}
