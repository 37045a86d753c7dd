import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, Round, RoundEnd } from '../agents/agent.ts';
import { createAgent } from '../agents/create.ts';
import { Meter } from '../agents/meter.ts';
import { workspaceIn } from '../git/checkout.ts';
import { rawPath } from '../git/paths.ts';
import { Workspace } from '../git/workspace.ts';
import type { AttemptJob, AttemptResult, JobControl } from '../protocol/jobs.ts';
import { type Ending, ending, endingOf } from '../protocol/outcomes.ts';
import { awakeNow } from '../sandbox/awake.ts';
import { before } from './before.ts';
import { atSite, type Bench, type Site } from './bench.ts';
import { firstRun } from './first-run.ts';
import { repairPrompt, taskPrompt } from './prompt.ts';

/** From the before-check to the end of the first run, repair rounds included. */
export async function attempt(bench: Bench, job: AttemptJob, control: JobControl): Promise<AttemptResult> {
  const meter = new Meter(job.limits, (spend) => control.onProgress?.({ spend }));
  let workspace: Workspace | undefined;
  let rounds = 0;

  async function run(site: Site): Promise<Ending | undefined> {
    const fixed = job.task.given.map(rawPath);
    workspace = new Workspace(bench.stores, site.dir, {
      attemptId: job.id,
      base: job.base,
      startTree: job.start.tree,
      fixed,
    });
    const unfit = await before(job, site, workspace, control.signal);
    if (unfit) return unfit;

    const agent = await hire(job, site, meter, control.signal);
    let timeLeft = job.limits.agent_time;
    let failure: Ending | undefined;
    do {
      rounds += 1;
      control.onProgress?.({ phase: 'agent' });
      const began = awakeNow();
      const { end, changed } = await workRound(agent, briefing(job, site, rounds, timeLeft, failure), workspace);
      timeLeft -= awakeNow() - began;
      if (end.kind === 'gave_up')
        return ending('failed', 'gave_up', `The agent gave up: ${end.reason}`, failure?.excerpt);
      if (end.kind === 'crashed' && !changed) return ending('fault', 'agent_crashed', end.detail, end.excerpt);

      // However the round ended, only the checks can say whether the work is done.
      control.onProgress?.({ phase: 'first_run' });
      failure = await firstRun(job, site, workspace, rounds, control.signal);
      if (failure && (end.kind === 'timeout' || end.kind === 'budget')) {
        return ending('failed', end.kind, `${end.detail} ${failure.detail}`, failure.excerpt);
      }
    } while (failure && rounds <= job.limits.repairs);
    return failure;
  }

  const end = await atSite(bench, job, { commit: job.start.commit, branch: `nightjar/${job.task.id}` }, run).catch(
    endingOf,
  );
  return { ending: end, work: workspace?.work, rounds, spend: meter.total };
}

function hire(job: AttemptJob, site: Site, meter: Meter, signal: AbortSignal): Promise<Agent> {
  const { setup } = job;
  return createAgent(job.agent, {
    task: job.task.id,
    attempt: job.attempt,
    sandbox: site.sandbox,
    hostWorkspace: workspaceIn(site.dir),
    runSetup: setup === undefined ? undefined : () => site.checks('agent-setup', signal).run('setup', setup),
    limits: job.limits,
    meter,
    evidence: site.evidence,
    redact: site.redact,
    signal,
  });
}

function briefing(job: AttemptJob, site: Site, number: number, timeLeft: number, failure?: Ending): Round {
  const followUp = failure && site.redact(repairPrompt(failure));
  const prompt = [site.redact(taskPrompt(job)), followUp].filter(Boolean).join('\n');
  writeFileSync(join(site.evidence, `prompt-${number}.md`), prompt);
  return { number, prompt, followUp, timeLeft: Math.max(0, timeLeft) };
}

/** The work is saved also when a fault or an abort ends the round. */
async function workRound(
  agent: Agent,
  round: Round,
  workspace: Workspace,
): Promise<{ end: RoundEnd; changed: boolean }> {
  workspace.expectWork();
  const working = agent.work(round);
  await Promise.allSettled([working]);
  const changed = await workspace.snapshot();
  return { end: await working, changed };
}
