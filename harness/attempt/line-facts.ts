// What each stage of an attempt adds to its log line.
import type { AttemptJob, AttemptResult } from '../../workers/protocol/jobs.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { CleanRunResult } from '../land/clean-run.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Settings } from '../settings/settings.ts';
import type { Task } from '../tasks/task.ts';
import type { Assignment } from './job.ts';
import type { LineFacts } from './record.ts';
import type { Inheritance } from './resume-point.ts';

/** The reviewer's transcript has the rest. */
const findingsKept = 5;

type Author = Pick<LineFacts, 'agent' | 'model' | 'assigned'>;

/** An attempt that only lands earlier work takes over who made it and how it was judged. */
export function openingFacts(
  assignment: Assignment | undefined,
  earlier: AttemptLine | undefined,
): Author & Partial<LineFacts> {
  if (assignment) return { ...author(assignment.agent.spec, assignment.assigned), probability: assignment.probability };
  const { agent = null, model = null, assigned = null, probability, steps, checks, remarks } = earlier ?? {};
  return { agent, model, assigned, probability, steps, checks, remarks };
}

export function factsOfJob(
  job: AttemptJob,
  result: AttemptResult,
  { assigned }: Assignment,
  { work }: Inheritance,
): Partial<LineFacts> {
  const { review, credit } = result;
  const remarks = remarksOn(result);
  const escalatedTo = result.escalated ? job.escalate : undefined;
  const worked = [result.rounds > 0 ? job.agent : undefined, escalatedTo];
  // Finished work that only had to be judged is still its author's.
  const earlier = job.carried?.state === 'finished' && result.rounds === 0 ? work?.source : undefined;
  return {
    ...result.spend,
    ...(worked.some((agent) => agent?.kind === 'command') && { unmetered: true }),
    ...(earlier && authorOfLine(earlier)),
    ...(escalatedTo && { ...author(escalatedTo, 'escalated'), escalated_from: { agent: job.agent.name, assigned } }),
    rounds: result.rounds,
    tests: counts(result.tests),
    credit,
    ratchets: measured(result.ratchets),
    commit: result.work ?? null,
    checks: result.ending ? undefined : { guards: 'passed', review: review ? 'passed' : 'off' },
    remarks: remarks.length > 0 ? remarks : undefined,
  };
}

export function factsOfProof(
  settings: Settings,
  task: Task,
  { tests, withBaseTests, ratchets = {} }: CleanRunResult,
  sofar: LineFacts,
): Partial<LineFacts> {
  return {
    tests: counts(tests),
    ratchets: measured(ratchets),
    checks: {
      test: 'passed',
      suite: 'passed',
      ...sofar.checks,
      count: tests ? 'passed' : 'unreadable',
      base_tests: withBaseTests ? 'passed' : 'untouched',
      hidden: task.hidden?.test ? 'passed' : task.hidden ? 'in_suite' : 'none',
      ...(settings.ratchets && {
        ratchets: settings.ratchets.every(({ name }) => ratchets[name]) ? 'passed' : 'broken_base',
      }),
      sandbox: settings.sandbox.kind === 'none' ? 'off' : 'passed',
    },
  };
}

function remarksOn({ remarks, review }: AttemptResult): string[] {
  const unconfirmed = (review?.unconfirmed ?? [])
    .slice(0, findingsKept)
    .map(({ path, line, claim, scenario }) => `Unconfirmed, ${path}:${line}: ${claim} ${scenario}`);
  return [...new Set([...remarks, ...unconfirmed, ...(review?.partial ? [review.partial] : [])])];
}

function counts(report: TestReport | undefined): LineFacts['tests'] {
  return report ? { passed: report.passed, total: report.passed + report.failed + report.skipped } : null;
}

function measured(moves: LineFacts['ratchets'] = {}): LineFacts['ratchets'] {
  return Object.keys(moves).length > 0 ? moves : undefined;
}

function author(spec: AgentSpec, assigned: Author['assigned']): Author {
  return { agent: spec.name, model: ('model' in spec && spec.model) || null, assigned };
}

function authorOfLine({ agent, model, assigned, probability }: AttemptLine): Partial<LineFacts> {
  return { agent, model, assigned, probability };
}
