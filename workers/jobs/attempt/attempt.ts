// The worker's part of an attempt: before, then rounds of the agent and the first run, then the score.

import type { RoundEnd } from '../../agents/agent.ts';
import { planIn } from '../../checks/drafts/plan-in-words.ts';
import { describeLeftOut } from '../../checks/guards/left-out.ts';
import { rawPath } from '../../git/paths.ts';
import { Workspace } from '../../git/workspace.ts';
import { Meter } from '../../models/meter.ts';
import { manifestFile } from '../../protocol/drafts.ts';
import { Halt, outcomeOf } from '../../protocol/faults.ts';
import type { AttemptJob, AttemptResult, Hosts, JobControl } from '../../protocol/jobs.ts';
import { resultWithoutWork } from '../../protocol/jobs.ts';
import { excerptOf, type Failure, kindOf, type Outcome, type Reason } from '../../protocol/outcomes.ts';
import type { Spend } from '../../protocol/spend.ts';
import { type WorkerContext, withCheckout } from '../checkout.ts';
import { hostsIfAny } from '../job-gateway.ts';
import { AgentRunner, wordsOf } from './agent-runner.ts';
import { type Before, before } from './before.ts';
import { leftOutForResult } from './check-files.ts';
import type { AttemptContext, FirstRun } from './context.ts';
import { firstRun, summarizeRuns } from './first-run.ts';
import { score } from './score.ts';

/** Resolves also after a fault or an abort, with what was done until then. */
export async function attempt(machine: WorkerContext, job: AttemptJob, control: JobControl): Promise<AttemptResult> {
  const hosts: Hosts = { used: [], blocked: [] };
  const worker = { ...machine, hosts };
  const onChange = (spend: Spend): void => control.onProgress?.({ spend });
  const tell = (note: string): void => control.onProgress?.({ note });
  const meter = new Meter(job.limits, { account: control.account, spent: job.spent, onChange, say: tell });
  const signal = AbortSignal.any([control.signal, meter.signal]);
  let result = resultWithoutWork(job);
  try {
    await withCheckout(
      worker,
      job,
      { commit: job.start.commit, branch: `nightjar/${job.task.id}` },
      async (checkout) => {
        const state = {
          attemptId: job.id,
          base: job.base,
          startTree: job.start.tree,
          fixed: job.task.given.map(rawPath),
          neverIgnored: job.checks.some(({ check }) => check === 'draft') ? manifestFile : undefined,
          copied: job.copied?.files.map(({ path }) => rawPath(path)),
        };
        const workspace = new Workspace(worker.stores, checkout.dir, state);
        workspace.ignore(job.ignore);
        const enter: AttemptContext['enter'] = (phase) => control.onProgress?.({ phase });
        const say = (text: string): void => tell(checkout.redact(text));
        const offer: Offer = async (soFar, canRepair) => control.offer?.({ ...soFar, ...hostsIfAny(hosts) }, canRepair);
        result = await runStages({ worker, job, checkout, workspace, meter, signal, enter, say }, offer);
      },
    );
    return { ...result, ...hostsIfAny(hosts) };
  } catch (error) {
    return { ...result, ...hostsIfAny(hosts), spend: meter.total, outcome: outcomeOf(error) };
  }
}

const unscored: Reason[] = ['gave_up', 'setup_failed', 'oversized'];

type Offer = NonNullable<JobControl['offer']>;

async function runStages(context: AttemptContext, offer: Offer): Promise<AttemptResult> {
  const { job } = context;
  const { unfit, ...atStart } = await before(context);
  if (unfit || (!job.agent && job.carried?.state !== 'finished')) return resultWithoutWork(job, unfit);

  const agent = job.agent && new AgentRunner(context, job.agent, atStart.failure);
  const result = (ended: Ended): Promise<AttemptResult> => resultOf(context, agent, atStart, ended);
  return result(
    await rounds(context, agent, atStart, async (runs, canRepair) => offer(await result({ runs }), canRepair)),
  );
}

interface Ended {
  outcome?: Outcome;
  runs: FirstRun[];
}

async function resultOf(
  context: AttemptContext,
  agent: AgentRunner | undefined,
  atStart: Before,
  { outcome, runs }: Ended,
): Promise<AttemptResult> {
  const { workspace, meter } = context;
  const isScored = !outcome || (kindOf(outcome) === 'failed' && !unscored.includes(outcome.reason));
  const scored =
    isScored && (await score(context, atStart.report, runs.at(-1)).catch((error) => ({ outcome: outcomeOf(error) })));

  const found = summarizeRuns(runs);
  const { ignored, built } = leftOutForResult(context);
  // For work that passed, the harness says what it lacks, with what earlier attempts lost.
  const remarks = [...(agent?.remarks ?? []), ...found.remarks, ...(outcome ? describeLeftOut(ignored) : [])];
  const { rounds: count = 0, escalated = false, report } = agent ?? {};
  return {
    ...found,
    outcome,
    ...scored,
    remarks,
    ignored,
    built,
    passedBefore: atStart.passed,
    rounds: count,
    escalated,
    report,
    work: workspace.work,
    spend: meter.total,
  };
}

/** The agent works and its work is checked, until that passes or the repair rounds are used up. */
async function rounds(
  context: AttemptContext,
  agent: AgentRunner | undefined,
  { report: testBefore, setupIsPending }: Before,
  cleanRun: (runs: FirstRun[], canRepair: boolean) => Promise<Failure | undefined>,
): Promise<Ended> {
  const { job, workspace } = context;
  const runs: FirstRun[] = [];
  let canRepair = agent !== undefined;
  const check = async (words: string, mayCorrect: boolean, mayAsk = false): Promise<Failure | undefined> => {
    const afterRound = { round: agent?.rounds ?? 0, words, mayCorrect, testBefore, setupIsPending, earlier: runs };
    const run = await firstRun(context, { ...afterRound, ask: mayAsk ? agent?.askAboutFiles : undefined });
    runs.push(run);
    if (run.ending) throw new Halt(run.ending);
    if (run.failure) return run.failure;
    const failure = await cleanRun(runs, canRepair);
    const suite = failure?.cleanRun?.suite;
    if (failure) Object.assign(run, { failure, tests: suite, reports: { ...run.reports, suite } });
    return failure;
  };

  try {
    let failure: Failure | undefined;
    if (job.carried?.state === 'finished') {
      await workspace.snapshot();
      failure = await check('', false);
      if (!failure) return { runs };
    }
    for (let repairsLeft = job.limits.repairs; agent && repairsLeft >= 0; repairsLeft -= 1) {
      canRepair = repairsLeft > 0;
      const toCorrect = runs.at(-1)?.wordsToCorrect;
      const round = await agent.round(failure, repairsLeft === 0 && toCorrect === undefined);
      // Work that has passed is not lost over a round that was only to correct its description.
      const end: RoundEnd =
        toCorrect !== undefined && round.end.kind !== 'finished' ? { kind: 'finished', words: toCorrect } : round.end;
      const dispute = job.task.isDrafted ? disputeIn(end) : undefined;
      if (dispute)
        return { runs, outcome: { reason: 'test_disputed', words: dispute, excerpt: failure && excerptOf(failure) } };
      const plan = job.task.mayPlan && planOf(end, workspace.work !== undefined);
      if (plan) return { runs, outcome: { reason: 'task_changed', plan } };
      if (end.kind === 'gave_up')
        return {
          runs,
          outcome: {
            reason: 'gave_up',
            words: end.reason,
            blocked: end.blocked,
            excerpt: failure && excerptOf(failure),
          },
        };
      const crash = end.kind === 'crashed' && !round.changed ? faultOf(end) : undefined;
      // Carried work that nobody has checked may have left the agent nothing to do.
      if (crash && (failure || job.carried?.state !== 'cut_off')) return { runs, outcome: crash };

      // However the round ended, only the checks can say whether the work is done. But they may pass on what the job
      // builds on, and then say nothing of an agent that never got to its own part.
      const finished = end.kind === 'finished';
      const neverBegan =
        !finished && !failure && !round.changed && job.buildsOn && job.buildsOn.tree === job.carried?.tree;
      failure = neverBegan
        ? { reason: 'no_changes', problem: { kind: 'no_changes' } }
        : await check(finished ? end.words : '', finished && canRepair, finished && !round.outage);
      if (!failure) return { runs };
      if (crash || round.outage) return { runs, outcome: crash ?? round.outage };
      // Half-written work would otherwise read as the agent's best.
      if (end.kind === 'crashed') failure = { ...failure, crash: end.message };
      if ('reached' in end) return { runs, outcome: { reason: end.kind, reached: end.reached, failure } };
    }
    return { runs, outcome: failure };
  } catch (error) {
    return { runs, outcome: outcomeOf(error) };
  }
}

/** Only the last line counts, so that a message may quote the form. */
function disputeIn(end: RoundEnd): string | undefined {
  const last = wordsOf(end).trimEnd().split('\n').at(-1) ?? '';
  return /(?:^|\.\s)[*_`\s]*DISPUTE:[*_\s]*(.+?)[*\s]*$/.exec(last)?.[1];
}

function planOf(end: RoundEnd, hasWork: boolean): ReturnType<typeof planIn> {
  if (end.kind === 'finished') return planIn(end.words, !hasWork);
  return end.kind === 'gave_up' && !end.blocked ? planIn(end.reason, true) : undefined;
}

function faultOf({ missing, message, excerpt }: Extract<RoundEnd, { kind: 'crashed' }>): Outcome {
  if (missing) return { reason: 'agent_missing', message, excerpt };
  return { reason: 'agent_crashed', message: `${message} It changed nothing.`, excerpt };
}
