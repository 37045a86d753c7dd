import { rmSync } from 'node:fs';
import { isNamedIn } from '../../workers/checks/missing-names.ts';
import { fileRole } from '../../workers/checks/test-files.ts';
import { groupBy, takeTurns } from '../../workers/lib/collections.ts';
import { mapLimit } from '../../workers/lib/concurrency.ts';
import { namesIn } from '../../workers/lib/files.ts';
import { Halt, outcomeOf } from '../../workers/protocol/faults.ts';
import type { Commit, TestToTry, TriedTest } from '../../workers/protocol/jobs.ts';
import { describeOutcome, describeProblem } from '../../workers/protocol/outcome-text.ts';
import type { Outcome, Reason } from '../../workers/protocol/outcomes.ts';
import { checkFailureOf, excerptOf } from '../../workers/protocol/outcomes.ts';
import { refuseEmptyCovers } from '../attempt/covers-nothing.ts';
import { hiddenFiles, refuseUnrunHidden } from '../attempt/given-files.ts';
import { startingPoint } from '../attempt/job.ts';
import { inStep } from '../attempt/steps.ts';
import { describeFailingLint } from '../land/base-lint.ts';
import { CheckRunner } from '../land/check-runner.ts';
import type { Logs } from '../log/logs.ts';
import { counted } from '../report/format.ts';
import { emptySuiteRemedy, redBaseRemedy } from '../report/remedies.ts';
import { sandboxCauses } from '../report/sandbox-causes.ts';
import type { RunContext } from '../run/context.ts';
import { diskFault } from '../run/disk-space.ts';
import type { Task } from '../tasks/task.ts';
import { testMustFail } from '../tasks/task.ts';
import { testsOf } from '../tasks/task-schema.ts';
import type { Finding } from './finding.ts';
import { finding } from './finding.ts';
import { unfitSuite, watching } from './unfit-commands.ts';

/** No attempt's id begins so. */
const folderPrefix = 'check-';
/** Results that may change once the tasks that it needs have merged. */
const provisional: Reason[] = ['test_already_passes', 'test_cannot_run'];

/** As `nightjar check --json` prints it. */
export interface TestFailure {
  task: string;
  detail: string;
  failing_lines: string;
}

interface DryRunResult {
  findings: Finding[];
  failures: TestFailure[];
  tried: readonly Task[];
}

/** The test of a task, or of one of its steps. */
interface Planned extends TestToTry {
  task: Task;
  step?: number;
}

/** Takes tasks through all that comes before the agent, on the target as it stands. */
export class DryRun {
  readonly #context: RunContext;
  readonly #tip: Commit;
  readonly #signal: AbortSignal;
  readonly #open: readonly Task[];

  /** `open` holds the tasks that have not merged. */
  constructor(context: RunContext, tip: Commit, open: readonly Task[], signal: AbortSignal) {
    this.#context = context;
    this.#tip = tip;
    this.#open = open;
    this.#signal = signal;
  }

  async of(tasks: readonly Task[]): Promise<DryRunResult> {
    const { project } = this.#context;
    const untried = (findings: Finding[]): DryRunResult => ({ findings, failures: [], tried: [] });
    const unfit = await unfitSuite(project);
    if (unfit) return untried([finding('problem', unfit)]);
    try {
      const plans = await mapLimit(tasks, 1, (task) => this.#plan(task));
      const planned = plans.flatMap(({ tests }) => tests);
      const { fault, tried } = await this.#run(planned).catch((error) => ({ fault: outcomeOf(error), tried: [] }));
      this.#signal.throwIfAborted();
      const baseFindings = fault ? [await this.#baseFinding(fault)] : [];
      if (fault && fault.reason !== 'base_red') return untried(baseFindings);
      const results = planned.map((each, at) => ({ ...each, ...tried[at] }));
      return {
        findings: [
          ...baseFindings,
          ...(await this.#lintFindings()),
          ...plans.flatMap(({ findings }) => findings),
          ...[...groupBy(results, ({ task }) => task).values()].flatMap((own) =>
            own.flatMap((result) => this.#findingsOf(result)).slice(0, 1),
          ),
        ],
        failures: results.flatMap(({ task, step, failure }) =>
          failure && step === undefined
            ? { task: task.id, detail: `As it stands, ${describeProblem(failure)}.`, failing_lines: failure.excerpt }
            : [],
        ),
        tried: tasks,
      };
    } finally {
      clearEvidence(project.logs);
    }
  }

  async #plan(task: Task): Promise<{ tests: Planned[]; findings: Finding[] }> {
    const context = this.#context;
    const { project } = context;
    try {
      for (const test of testsOf(task)) {
        const endless = await watching(project, 'Its test', test);
        if (endless) return { tests: [], findings: [finding('problem', endless, task)] };
      }
      // What it needs may bring that code.
      if (task.needs.length === 0) await refuseEmptyCovers(project, task, this.#tip.commit);
      const hidden = await hiddenFiles(context, task, this.#tip.commit);
      const attempt = { task, attemptId: `${folderPrefix}${context.run}-${task.id}`, signal: this.#signal };
      await refuseUnrunHidden(context, new CheckRunner(context, attempt), hidden, this.#tip.commit);
      const { start } = await startingPoint(context, task, this.#tip, undefined);
      const timeLimit = task.limits.check_time ?? project.settings.limits.check_time;
      const changesSetup = task.given.some(({ to }) => !fileRole.testCase(to) && !fileRole.support(to));
      const common = { task, commit: start.commit, timeLimit, changesSetup };
      const own = task.test ? [{ ...common, test: task.test, mustFail: testMustFail(task), repeat: task.repeat }] : [];
      const steps = task.steps.flatMap(({ test }, step) => (test ? { ...common, test, step, mustFail: false } : []));
      return { tests: [...own, ...steps], findings: [] };
    } catch (error) {
      return { tests: [], findings: [finding('problem', worded(outcomeOf(error)), task)] };
    }
  }

  /** The tests share one setup. Where that costs nothing, or the cache holds it, they are spread over the workers. */
  async #run(planned: Planned[]): Promise<{ fault?: Outcome; tried: TriedTest[] }> {
    const { project, baseline, say, run } = this.#context;
    const { setup, cache, workers, suite } = project.settings;
    const tip = this.#tip;
    const full = diskFault(project);
    if (full) return { fault: full, tried: [] };

    const isKnown = baseline.recall(tip.tree);
    const target = `${project.branch} (${tip.commit.slice(0, 7)})`;
    say(isKnown ? `The suite has passed on ${target} lately, and is not run again` : `Running the suite on ${target}`);
    if (planned.length > 0) say(`Trying ${counted(planned.length, 'test')}`);
    const count = Math.max(Math.min(planned.length, setup && !cache ? 1 : workers), Number(!isKnown));
    const groups = Array.from({ length: count }, (_, at) => at);
    const attempt = { task: {}, attemptId: `${folderPrefix}${run}`, signal: this.#signal };
    const checkRunner = new CheckRunner(this.#context, attempt);
    const results = await mapLimit(groups, workers, async (at) => {
      const testsToTry = planned.filter((_, index) => index % count === at).map(({ task, step, ...test }) => test);
      const hasSuite = at === 0 && !isKnown;
      const request = { commit: tip.commit, base: tip.commit, suite: hasSuite ? suite : 'true', testsToTry };
      let result = await checkRunner.send('tests', { does: 'try_tests', ...request });
      // Setup that fails once has met a bad network.
      if (!result.tried) result = await checkRunner.send('tests', { does: 'try_tests', ...request });
      if (result.failure && !result.tried)
        throw new Halt({ reason: 'setup', problem: result.failure, commit: tip.commit });
      if (hasSuite && !result.failure) baseline.notePassed(tip, { tests: result.reports.suite }, true);
      return result.tried ?? [];
    });
    return { fault: await baseline.fault(tip, checkRunner), tried: takeTurns(results) };
  }

  async #lintFindings(): Promise<Finding[]> {
    const context = this.#context;
    const attempt = { task: {}, attemptId: `${folderPrefix}${context.run}`, signal: this.#signal };
    try {
      const failures = await context.baseline.lint.failuresOn(this.#tip, new CheckRunner(context, attempt));
      return failures.map((each) =>
        finding('warning', {
          reason: 'lint_failing',
          detail: describeFailingLint(each, this.#tip.commit),
          excerpt: each.excerpt,
        }),
      );
    } catch (error) {
      this.#signal.throwIfAborted();
      return [finding('problem', worded(outcomeOf(error)))];
    }
  }

  async #baseFinding(fault: Outcome): Promise<Finding> {
    const { project } = this.#context;
    const causes = await sandboxCauses(project, excerptOf(fault));
    if (fault.reason !== 'base_red') {
      const more = `No task's test could be tried.${fault.reason === 'setup' ? ` ${causes}` : ''}`;
      return finding('problem', worded(fault, more));
    }
    const fixer = this.#open.find(({ fixes_suite, hold }) => fixes_suite && !hold);
    if (fixer) return finding('warning', worded(fault, `Other tasks wait until ${fixer.id} has fixed it.`));
    if (checkFailureOf(fault)?.end.kind === 'no_tests') return finding('problem', worded(fault, emptySuiteRemedy));
    return finding(
      'problem',
      worded(fault, `${causes} ${redBaseRemedy(project.branch, checkFailureOf(fault)?.tests)}`),
    );
  }

  #findingsOf({ task, step, mustFail, unfit, didNotLoad, missingNames = [] }: Planned & TriedTest): Finding[] {
    const pending = task.needs.filter((need) => this.#open.some(({ id }) => id === need));
    if (!unfit) {
      const lacksWhatSpecNames = missingNames.some((name) => isNamedIn(task.spec, name));
      if (!didNotLoad || lacksWhatSpecNames || pending.length > 0 || !mustFail) return [];
      const detail =
        'Its test did not even load, so none of its cases ran. Check that it fails only for want of the change.';
      return [finding('warning', { reason: 'test_does_not_load', detail }, task)];
    }
    const outcome = step === undefined ? unfit : inStep(task, step, unfit);
    if (pending.length === 0 || !provisional.includes(unfit.reason)) return [finding('problem', worded(outcome), task)];
    const more = `This may change once the tasks that it needs have merged: ${pending.join(', ')}.`;
    return [finding('warning', worded(outcome, more), task)];
  }
}

function worded(outcome: Outcome, more = ''): { reason: string; detail: string; excerpt?: string } {
  return { reason: outcome.reason, detail: `${describeOutcome(outcome)} ${more}`.trim(), excerpt: excerptOf(outcome) };
}

/** Also removes what a killed check left. */
function clearEvidence(logs: Logs): void {
  for (const name of namesIn(logs.path('attempts')).filter((each) => each.startsWith(folderPrefix)))
    rmSync(logs.path('attempts', name), { recursive: true, force: true });
}
