// What each stage of an attempt adds to its log line.
import type { AttemptJob, AttemptResult } from '../../workers/protocol/jobs.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import type { Proof } from '../land/prover.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Settings } from '../queue/settings.ts';
import type { Task } from '../queue/task.ts';
import type { Assignment } from './decide.ts';
import type { Inheritance } from './inheritance.ts';
import type { Findings } from './record.ts';

/** The reviewer's transcript has the rest. */
const findingsKept = 5;

type Author = Pick<Findings, 'agent' | 'model' | 'assigned'>;

/** An attempt that only lands earlier work takes over who made it and how it was judged. */
export function openingFindings(
  assignment: Assignment | undefined,
  earlier: AttemptLine | undefined,
): Author & Partial<Findings> {
  if (assignment) return { ...author(assignment.agent.spec, assignment.assigned), probability: assignment.probability };
  const { agent = null, model = null, assigned = null, probability, steps, checks, remarks } = earlier ?? {};
  return { agent, model, assigned, probability, steps, checks, remarks };
}

export function findingsOfJob(
  job: AttemptJob,
  result: AttemptResult,
  { assigned }: Assignment,
  { work }: Inheritance,
): Partial<Findings> {
  const { review, credit } = result;
  const source = work?.source;
  const unconfirmed = (review?.unconfirmed ?? [])
    .slice(0, findingsKept)
    .map(({ path, line, claim, scenario }) => `Unconfirmed, ${path}:${line}: ${claim} ${scenario}`);
  const remarks = [...new Set([...result.remarks, ...unconfirmed, ...(review?.partial ? [review.partial] : [])])];
  const worked = [result.rounds > 0 ? job.agent : undefined, result.escalated ? job.escalate : undefined];
  return {
    ...result.spend,
    ...(worked.some((agent) => agent?.kind === 'command') && { unmetered: true }),
    // Finished work that only had to be judged is still its author's.
    ...(job.carried?.state === 'finished' &&
      result.rounds === 0 &&
      source && {
        agent: source.agent,
        model: source.model,
        assigned: source.assigned,
        probability: source.probability,
      }),
    ...(result.escalated &&
      job.escalate && { ...author(job.escalate, 'escalated'), escalated_from: { agent: job.agent.name, assigned } }),
    rounds: result.rounds,
    tests: counts(result.tests),
    credit,
    ratchets: measured(result.ratchets),
    commit: result.work ?? null,
    checks: result.ending ? undefined : { guards: 'passed', review: review ? 'passed' : 'off' },
    remarks: remarks.length > 0 ? remarks : undefined,
  };
}

export function findingsOfProof(
  settings: Settings,
  task: Task,
  { tests, withBaseTests, ratchets = {} }: Proof,
  sofar: Findings,
): Partial<Findings> {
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

function counts(report: TestReport | undefined): Findings['tests'] {
  return report ? { passed: report.passed, total: report.passed + report.failed + report.skipped } : null;
}

function measured(moves: Findings['ratchets'] = {}): Findings['ratchets'] {
  return Object.keys(moves).length > 0 ? moves : undefined;
}

function author(spec: AgentSpec, assigned: Author['assigned']): Author {
  return { agent: spec.name, model: ('model' in spec && spec.model) || null, assigned };
}
