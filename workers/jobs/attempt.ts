import type { RoundEnd } from '../agents/agent.ts';
import { Meter } from '../agents/meter.ts';
import { rawPath } from '../git/paths.ts';
import { Workspace } from '../git/workspace.ts';
import type { AttemptJob, AttemptResult, JobControl } from '../protocol/jobs.ts';
import { type Ending, ending, endingOf } from '../protocol/outcomes.ts';
import { unknownSpend } from '../protocol/spend.ts';
import { before } from './before.ts';
import { atSite, type Bench } from './bench.ts';
import { Crew } from './crew.ts';
import { Judge } from './judge.ts';
import type { Scene } from './scene.ts';
import { score } from './score.ts';

/** From the before-check to the review, repair rounds included. */
export async function attempt(bench: Bench, job: AttemptJob, control: JobControl): Promise<AttemptResult> {
  const result: AttemptResult = { rounds: 0, spend: job.plan?.spent ?? unknownSpend, escalated: false, remarks: [] };
  const meter = new Meter(
    job.limits,
    (spend) => {
      result.spend = spend;
      control.onProgress?.({ spend });
    },
    result.spend,
  );
  const head = { commit: job.start.commit, branch: `nightjar/${job.task.id}` };
  result.ending = await atSite(bench, job, head, async (site) => {
    const fixed = job.task.given.map(rawPath);
    const workspace = new Workspace(bench.stores, site.dir, {
      attemptId: job.id,
      base: job.base,
      startTree: job.start.tree,
      fixed,
    });
    workspace.ignore(job.ignore);
    try {
      return await work({
        bench,
        job,
        site,
        workspace,
        meter,
        result,
        signal: control.signal,
        enter: (phase) => control.onProgress?.({ phase }),
      });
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

/** The agent and the judge take turns. `verdict` is the judge's last, and `cutShort` is why no repair followed it. */
async function rounds(scene: Scene, judge: Judge): Promise<{ verdict?: Ending; cutShort?: Ending }> {
  const { job } = scene;
  const crew = new Crew(scene);
  let verdict: Ending | undefined;
  if (job.carried?.state === 'finished') {
    await scene.workspace.snapshot();
    verdict = await judge.verdict({ words: '', mayAsk: false });
    if (!verdict) return {};
  }
  for (let repairsLeft = job.limits.repairs; repairsLeft >= 0; repairsLeft -= 1) {
    const { queried } = judge;
    const round = await crew.round(verdict, repairsLeft === 0 && queried === undefined);
    // Work that has passed is not lost over a round that was only to correct its description.
    const end: RoundEnd =
      queried !== undefined && round.end.kind !== 'finished' ? { kind: 'finished', words: queried } : round.end;
    if (end.kind === 'gave_up')
      return { cutShort: ending('failed', 'gave_up', `The agent gave up: ${end.reason}`, verdict?.excerpt) };
    const crash = end.kind === 'crashed' && !round.changed ? faultOf(end) : undefined;
    // Carried work that nobody has judged may have left the agent nothing to do.
    if (crash && (verdict || job.carried?.state !== 'cut_off')) return { cutShort: crash };

    // However the round ended, only the checks can say whether the work is done. But a step's test may be green
    // from the start, and then says nothing of a step that the agent never got to.
    const finished = end.kind === 'finished';
    verdict =
      !finished && !verdict && !round.changed && startsAStep(job)
        ? ending('failed', 'no_changes', 'It changed nothing in this step.')
        : await judge.verdict({ words: finished ? end.words : '', mayAsk: finished && repairsLeft > 0 });
    if (!verdict) return {};
    if (crash) return { cutShort: crash };
    // Half-written work would otherwise read as the agent's best.
    if (end.kind === 'crashed') verdict = { ...verdict, detail: `${end.detail} ${verdict.detail}` };
    if (end.kind === 'timeout' || end.kind === 'budget')
      return { verdict, cutShort: ending('failed', end.kind, `${end.detail} ${verdict.detail}`, verdict.excerpt) };
  }
  return { verdict };
}

function faultOf({ missing, detail, excerpt }: Extract<RoundEnd, { kind: 'crashed' }>): Ending {
  if (missing) return ending('fault', 'agent_missing', detail, excerpt);
  return ending('fault', 'agent_crashed', `${detail} It changed nothing.`, excerpt);
}

/** Whether the work that the job was handed is that of earlier steps alone. */
function startsAStep({ plan, carried }: AttemptJob): boolean {
  return plan?.from !== undefined && plan.from.tree === carried?.tree;
}
