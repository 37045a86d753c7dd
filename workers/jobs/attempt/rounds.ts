import type { RoundEnd } from '../../agents/agent.ts';
import { type Ending, ending } from '../../protocol/outcomes.ts';
import { Crew } from './crew.ts';
import type { Judge } from './judge.ts';
import type { Scene } from './scene.ts';
import { startsAStep } from './step.ts';

/** The agent and the judge take turns. `verdict` is the judge's last, and `cutShort` is why no repair followed it. */
export async function rounds(scene: Scene, judge: Judge): Promise<{ verdict?: Ending; cutShort?: Ending }> {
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
