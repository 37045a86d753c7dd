import { SpendMeter } from '../../agents/spend-meter.ts';
import { rawPath } from '../../git/paths.ts';
import { Workspace } from '../../git/workspace.ts';
import type { AttemptJob, AttemptResult, JobControl, Phase } from '../../protocol/jobs.ts';
import { type Ending, endingOf } from '../../protocol/outcomes.ts';
import { type Spend, unknownSpend } from '../../protocol/spend.ts';
import { type WorkerContext, withCheckout } from '../checkout.ts';
import { before } from './before.ts';
import { Judge } from './judge.ts';
import { rounds } from './rounds.ts';
import type { Scene } from './scene.ts';
import { score } from './score.ts';

/** From the before-check to the review, repair rounds included. */
export async function attempt(worker: WorkerContext, job: AttemptJob, control: JobControl): Promise<AttemptResult> {
  const result: AttemptResult = { rounds: 0, spend: job.plan?.spent ?? unknownSpend, escalated: false, remarks: [] };
  const onSpend = (spend: Spend): void => {
    result.spend = spend;
    control.onProgress?.({ spend });
  };
  const meter = new SpendMeter(job.limits, onSpend, result.spend);
  const enter = (phase: Phase): void => control.onProgress?.({ phase });
  const head = { commit: job.start.commit, branch: `nightjar/${job.task.id}` };
  result.ending = await withCheckout(worker, job, head, async (checkout) => {
    const workspace = new Workspace(worker.stores, checkout.dir, {
      attemptId: job.id,
      base: job.base,
      startTree: job.start.tree,
      fixed: job.task.given.map(rawPath),
    });
    workspace.ignore(job.ignore);
    try {
      return await work({ worker, job, checkout, workspace, meter, result, signal: control.signal, enter });
    } finally {
      result.work = workspace.work;
    }
  }).catch(endingOf);
  return result;
}

async function work(scene: Scene): Promise<Ending | undefined> {
  const { unfit, report } = await before(scene);
  if (unfit || scene.job.beforeOnly) return unfit;

  const judge = new Judge(scene, report);
  const { verdict, cutShort } = await rounds(scene, judge);
  const end = cutShort ?? verdict;
  const isJudged = !end || (end.outcome === 'failed' && end.reason !== 'gave_up');
  if (isJudged) scene.result.credit = await score(scene, report, verdict, judge.reports);
  return end;
}
