import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, Round, RoundEnd } from '../../agents/agent.ts';
import { createAgent } from '../../agents/create.ts';
import { awakeNow } from '../../lib/clock.ts';
import { type Ending, Fault } from '../../protocol/outcomes.ts';
import type { AgentSpec } from '../../protocol/specs.ts';
import { repairPrompt, type Survey, taskPrompt } from './prompt.ts';
import type { Scene } from './scene.ts';
import { survey } from './survey.ts';

/** The attempt's agent, and the one that takes its last repair round. They share `agent_time`. */
export class Crew {
  readonly #scene: Scene;
  #agent: Agent | undefined;
  #timeLeft: number;
  #survey: Survey | undefined;

  constructor(scene: Scene) {
    this.#scene = scene;
    this.#timeLeft = scene.job.limits.agent_time;
  }

  /** The work is saved also when a fault or an abort ends the round. */
  async round(failure: Ending | undefined, isLast: boolean): Promise<{ end: RoundEnd; changed: boolean }> {
    const { job, workspace, result, enter } = this.#scene;
    this.#survey ??= await survey(this.#scene);
    result.rounds += 1;
    enter('agent');
    const began = awakeNow();
    workspace.expectWork();
    const working = this.#work(this.#briefing(this.#survey, failure), failure && isLast ? job.escalate : undefined);
    await Promise.allSettled([working]);
    this.#timeLeft -= awakeNow() - began;
    const changed = await workspace.snapshot();
    return { end: await working, changed };
  }

  async #work(round: Round, stronger: AgentSpec | undefined): Promise<RoundEnd> {
    const { job, result } = this.#scene;
    let { timeLeft } = round;
    if (stronger) {
      const began = awakeNow();
      const end = await this.#hire(stronger)
        .then((agent) => agent.work(round))
        .catch((error: unknown) => {
          if (error instanceof Fault) return { kind: 'crashed', detail: error.message } as const;
          throw error;
        });
      if (end.kind !== 'crashed') {
        result.escalated = true;
        return end;
      }
      // The attempt need not wait for an agent that is only a help.
      const remark = `${stronger.name} could not take the last repair round. ${end.detail}`;
      timeLeft -= awakeNow() - began;
      if (timeLeft <= 0) throw new Fault('provider', remark);
      result.remarks.push(remark);
    }
    this.#agent ??= await this.#hire(job.agent);
    return this.#agent.work({ ...round, timeLeft });
  }

  #hire(spec: AgentSpec): Promise<Agent> {
    const { job, checkout, meter, signal } = this.#scene;
    const { setup } = job;
    return createAgent(spec, {
      task: job.task.id,
      attempt: job.attempt,
      step: job.plan && job.plan.done + 1,
      sandbox: checkout.sandbox,
      hostWorkspace: checkout.hostWorkspace,
      runSetup: setup === undefined ? undefined : () => checkout.checks('agent-setup', signal).run('setup', setup),
      limits: job.limits,
      meter,
      evidence: checkout.evidence,
      redact: checkout.redact,
      signal,
    });
  }

  #briefing(found: Survey, failure: Ending | undefined): Round {
    const { job, checkout, result } = this.#scene;
    const followUp = failure && checkout.redact(repairPrompt(failure));
    const prompt = [checkout.redact(taskPrompt(job, found)), followUp].filter(Boolean).join('\n');
    writeFileSync(join(checkout.evidence, `prompt-${result.rounds}.md`), prompt);
    return { number: result.rounds, prompt, followUp, timeLeft: Math.max(0, this.#timeLeft) };
  }
}
