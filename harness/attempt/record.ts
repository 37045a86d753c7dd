// An attempt's log line in the making, and what each stage's result adds to it.

import { awakeNow } from '../../workers/lib/clock.ts';
import type { Concern } from '../../workers/protocol/concerns.ts';
import { scoreOf } from '../../workers/protocol/credit.ts';
import type { TestEdit } from '../../workers/protocol/drafts.ts';
import type { AttemptJob, AttemptResult, Phase } from '../../workers/protocol/jobs.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import { isUnmetered } from '../../workers/protocol/specs.ts';
import { unknownSpend } from '../../workers/protocol/spend.ts';
import { type TestReport, wholeRun } from '../../workers/protocol/test-report.ts';
import type { CleanRunResult } from '../land/clean-run.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { outcomeFields } from '../log/facts.ts';
import type { Settings } from '../settings/settings.ts';
import type { Task } from '../tasks/task.ts';
import { leftOutAfter } from './ignored-files.ts';
import type { Assignment } from './job.ts';

/** The legal moves of an attempt. It can end in any phase, but is merged only from `land`. */
const moves: Record<Phase, Phase[]> = {
  write_tests: ['before'],
  // Work that an earlier attempt finished needs no agent.
  before: ['write_tests', 'agent', 'first_run', 'clean_run'],
  agent: ['first_run'],
  // Back to `before` for the next job.
  first_run: ['before', 'agent', 'review', 'clean_run'],
  review: ['agent', 'clean_run'],
  clean_run: ['agent', 'land'],
  // The target moved.
  land: ['clean_run', 'mutation'],
  mutation: [],
};

export type Identity = Pick<AttemptLine, 'id' | 'run' | 'task' | 'revision' | 'attempt' | 'started' | 'branch'>;
type Derived = 'v' | 'outcome' | 'reason' | 'detail' | 'facts' | 'seconds' | 'phases' | 'reached' | 'metered';
export interface LineFields extends Omit<AttemptLine, keyof Identity | Derived> {
  /** A `command` agent has worked, so `tokens` and `cost` are only a part of the whole. */
  unmetered?: true;
  /** How many of the remarks are a reviewer's unconfirmed findings. */
  unconfirmed?: number;
  /** Tests that have both failed and passed with its work. */
  intermittent?: string[];
  /** It comes with a job's spend, and is not logged. */
  resent?: number;
  noWork?: boolean;
  /** The id of the draft that its tests are from. */
  draft?: string;
  /** How many replies the task had. */
  replies?: number;
  /** The given and hidden files in a proposal. */
  placed?: string[];
  /** The task whose proposal it builds on. */
  parent?: string;
  concerns?: Concern[];
  test_edits?: TestEdit[];
  /** What the agent wrote that no commit can hold. */
  left_out?: string[];
  /** Existing tests that its clean run takes as the change has them, since a person is to approve it. */
  opened_tests?: string[];
}
type Author = Pick<LineFields, 'agent' | 'model' | 'assigned' | 'probability'>;

const killed: Outcome = {
  reason: 'interrupted',
  message: 'nightjar was killed, or the machine went down, during this attempt.',
};

export class AttemptRecord {
  readonly identity: Identity;
  fields: LineFields;
  phase: Phase = 'before';
  readonly #began = awakeNow();
  #entered = this.#began;
  readonly #spent: Partial<Record<Phase, number>> = {};

  constructor(identity: Identity, known: Author & Pick<LineFields, 'base'> & Partial<LineFields>) {
    this.identity = identity;
    this.fields = { ...known, rounds: 0, commit: null, tests: null, tokens: null, cost: null };
  }

  note(fields: Partial<LineFields>): void {
    this.fields = { ...this.fields, ...fields };
  }

  enter(phase: Phase): void {
    if (phase === this.phase) return;
    if (!moves[this.phase].includes(phase)) throw new Error(`An attempt cannot go from ${this.phase} to ${phase}.`);
    const now = awakeNow();
    this.#spent[this.phase] = (this.#spent[this.phase] ?? 0) + now - this.#entered;
    this.#entered = now;
    this.phase = phase;
  }

  /** The line as it would be if the attempt ended now, by default with a kill. */
  line(outcome: Outcome = killed, instead: Partial<LineFields> = {}): AttemptLine {
    const now = awakeNow();
    const spent = { ...this.#spent, [this.phase]: (this.#spent[this.phase] ?? 0) + now - this.#entered };
    const phases = Object.fromEntries(Object.entries(spent).map(([phase, time]) => [phase, seconds(time)]));
    const timing = { seconds: seconds(now - this.#began), phases, reached: this.phase };
    const end = outcomeFields(outcome);
    // The clean run can find tampering in work whose tests had passed. No retry should build on that.
    const credit = end.outcome === 'failed' && end.reason !== 'tampered' ? this.fields.credit : undefined;
    const {
      unmetered,
      unconfirmed,
      intermittent,
      noWork,
      draft,
      replies,
      placed,
      parent = null,
      concerns,
      test_edits,
      left_out,
      opened_tests,
      resent: _,
      ...found
    } = {
      ...this.fields,
      credit,
      score: credit && scoreOf(credit),
      ...instead,
    };
    const { tokens, cost } = found;
    const inPart = unmetered && tokens && { ...unknownSpend, metered: { tokens, cost } };
    const facts = {
      ...end.facts,
      unconfirmed,
      draft,
      replies,
      placed: end.outcome === 'proposed' && placed?.length ? placed : undefined,
      parent: end.outcome === 'proposed' ? parent : undefined,
      concerns,
      test_edits,
      left_out,
      opened_tests,
      intermittent: intermittent?.length ? intermittent : undefined,
      no_work: (noWork && end.outcome === 'failed') || undefined,
    };
    return { v: 1, ...this.identity, ...end, facts, ...timing, ...found, ...inPart };
  }
}

function seconds(milliseconds: number): number {
  return Math.floor(milliseconds) / 1000;
}

/** An attempt that only lands earlier work takes over who made it and how it was checked. */
export function openingFields(
  assignment: Assignment | undefined,
  earlier: AttemptLine | undefined,
): Author & Partial<LineFields> {
  if (assignment) return { ...author(assignment.agent.spec, assignment.assigned), probability: assignment.probability };
  const {
    agent = null,
    model = null,
    assigned = null,
    probability,
    steps,
    checks,
    remarks,
    report,
    untested,
  } = earlier ?? {};
  const { unconfirmed, left_out } = earlier?.facts ?? {};
  return { agent, model, assigned, probability, steps, checks, remarks, report, untested, left_out, unconfirmed };
}

/** The reviewer's transcript has the rest. */
const findingsKept = 5;

const passedBefore = "The task's test passed before the change too, so it does not show that the task is done.";

/** `source` is the attempt whose work the job was given. */
export function fieldsAfterJob(
  soFar: LineFields,
  job: AttemptJob,
  result: AttemptResult,
  { assigned, source }: { assigned: Assignment['assigned']; source?: AttemptLine },
): Partial<LineFields> {
  const { review, credit, rounds } = result;
  const findings = (review?.unconfirmed ?? [])
    .slice(0, findingsKept)
    .map(({ path, line, claim, scenario }) => `Unconfirmed, ${path}:${line}: ${claim} ${scenario}`);
  const unproven =
    result.passedBefore && !result.outcome && !job.task.testName && !result.untested ? [passedBefore] : [];
  const remarks = [
    ...new Set([...unproven, ...result.remarks, ...findings, ...(review?.partial ? [review.partial] : [])]),
  ];
  const escalatedTo = result.escalated ? job.escalate : undefined;
  const worked = [rounds > 0 ? job.agent : undefined, escalatedTo];
  // Finished work that only had to be checked is still its author's.
  const earlier = job.carried?.state === 'finished' && rounds === 0 ? source : undefined;
  return {
    ...result.spend,
    ...(worked.some(isUnmetered) && { unmetered: true }),
    ...(earlier && {
      agent: earlier.agent,
      model: earlier.model,
      assigned: earlier.assigned,
      probability: earlier.probability,
    }),
    ...(escalatedTo &&
      job.agent && { ...author(escalatedTo, 'escalated'), escalated_from: { agent: job.agent.name, assigned } }),
    rounds: soFar.rounds + rounds,
    tests: counts(result.tests),
    intermittent: result.excusedTests,
    report: result.report ?? soFar.report,
    credit,
    untested: result.untested,
    left_out: leftOutAfter(soFar.left_out ?? source?.facts?.left_out, result.ignored),
    ratchets: measured(result.ratchets),
    commit: result.work ?? soFar.commit,
    checks: result.outcome ? undefined : { guards: 'passed', review: review ? 'passed' : 'off' },
    remarks: remarks.length > 0 ? remarks : undefined,
    unconfirmed: new Set(findings).size || undefined,
  };
}

export function fieldsAfterCleanRun(
  soFar: LineFields,
  settings: Settings,
  task: Task,
  { tests, withBaseTests, flaky, batch, lint, ratchets = {} }: CleanRunResult,
  flakyTests: string[],
): Partial<LineFields> {
  const named = flakyTests.filter((name) => name !== wholeRun);
  return {
    tests: counts(tests),
    batch,
    // A batch's numbers are those of all its changes.
    ratchets: batch ? soFar.ratchets : measured(ratchets),
    flaky: flaky || flakyTests.length > 0 || undefined,
    flaky_tests: named.length > 0 ? named : undefined,
    intermittent: undefined,
    checks: {
      test: task.test === undefined ? 'none' : 'passed',
      suite: 'passed',
      ...soFar.checks,
      count: tests ? 'passed' : 'unreadable',
      base_tests: withBaseTests ? 'passed' : 'untouched',
      hidden: task.hidden ? 'passed' : 'none',
      ...(settings.lint?.length && { lint: lint?.isWhole && lint.failures.length === 0 ? 'passed' : 'broken_base' }),
      ...(settings.ratchets && {
        ratchets: settings.ratchets.every(({ name }) => ratchets[name]) ? 'passed' : 'broken_base',
      }),
      sandbox: settings.sandbox.kind === 'none' ? 'off' : 'passed',
    },
  };
}

function counts(report: TestReport | undefined): LineFields['tests'] {
  return report ? { passed: report.passed, total: report.passed + report.failed + report.skipped } : null;
}

function measured(moves: LineFields['ratchets'] = {}): LineFields['ratchets'] {
  return Object.keys(moves).length > 0 ? moves : undefined;
}

function author(spec: AgentSpec, assigned: Author['assigned']): Author {
  return { agent: spec.name, model: ('model' in spec && spec.model) || null, assigned };
}
