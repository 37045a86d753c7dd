import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent, Round, RoundEnd } from '../../agents/agent.ts';
import { createAgent } from '../../agents/create.ts';
import { readInstructions } from '../../agents/instructions.ts';
import { NoReply } from '../../agents/no-reply.ts';
import { chargedByTime, unseenPaidKey } from '../../agents/unseen-spending.ts';
import type { LeftOut } from '../../git/workspace.ts';
import { PausableClock } from '../../lib/clock.ts';
import { clipMiddle, plainText } from '../../lib/text.ts';
import { markedMarkdown } from '../../lib/tool-markers.ts';
import { Fault } from '../../protocol/faults.ts';
import type { Failure, Outcome } from '../../protocol/outcomes.ts';
import type { CheckFailure } from '../../protocol/problems.ts';
import type { AgentSpec } from '../../protocol/specs.ts';
import { filesPrompt, leftOutByAgent, leftOutPrompt, noteLeftOut } from './check-files.ts';
import type { AttemptContext } from './context.ts';
import { setupForAgent, updateAfterRound } from './lockfile.ts';
import { firstPrompt, repairPrompt } from './prompts.ts';

const reportLength = 2000;

interface RoundResult {
  end: RoundEnd;
  changed: boolean;
  /** The provider left a request without a reply. This is how the attempt ends, unless the work passes. */
  outage?: Outcome;
}

/** Runs the rounds of the job's agent, and of the agent that takes the last repair round. They share `agent_time`. */
export class AgentRunner {
  rounds = 0;
  escalated = false;
  /** The last words that any round ended with. */
  report: string | undefined;
  readonly remarks: string[] = [];
  readonly #context: AttemptContext;
  readonly #spec: AgentSpec;
  readonly #failureBefore: CheckFailure | undefined;
  readonly #clock = new PausableClock();
  /** The paths of what it has been told cannot land. */
  readonly #told = new Set<string>();
  #wasAsked = false;
  #agent: Agent | undefined;
  #firstPrompt: string | undefined;
  #timeLeft: number;

  constructor(context: AttemptContext, spec: AgentSpec, failureBefore: CheckFailure | undefined) {
    this.#context = context;
    this.#failureBefore = failureBefore;
    this.#spec = spec;
    this.#timeLeft = context.job.limits.agent_time;
  }

  async round(failure: Failure | undefined, isLast: boolean): Promise<RoundResult> {
    const { checkout, enter } = this.#context;
    this.#firstPrompt ??= checkout.redact(plainText(await firstPrompt(this.#context, this.#failureBefore)));
    enter('agent');
    const leftOut = leftOutPrompt(this.#untold());
    const feedback = failure && [repairPrompt(failure), leftOut && `${leftOut}\n`].filter(Boolean).join('\n');
    return this.#round(feedback, failure && isLast ? this.#context.job.escalate : undefined);
  }

  /** One round in a job at most, which is no repair round. However it ends, the checks judge what it leaves. */
  readonly askAboutFiles = async (unasked: string[]): Promise<boolean> => {
    if (this.#wasAsked) return false;
    const leftOut = this.#untold();
    if (leftOut.length + unasked.length === 0) return false;
    this.#wasAsked = true;
    const { workspace, say } = this.#context;
    const { report } = this;
    say('asking the agent about files that cannot land, or that nothing refers to');
    await workspace.undoCheckOutput();
    const { changed } = await this.#round(filesPrompt(leftOut, unasked), undefined);
    // Its answer is about the files, and the earlier words are about the change.
    if (report && this.report !== report) this.report = clipMiddle(`${report}\n\n${this.report}`, reportLength);
    return changed;
  };

  #untold(): LeftOut[] {
    const untold = leftOutByAgent(this.#context).filter(({ path }) => !this.#told.has(path));
    for (const { path } of untold) this.#told.add(path);
    return untold;
  }

  /** The work is saved also when a fault or an abort ends the round. */
  async #round(feedback: string | undefined, stronger: AgentSpec | undefined): Promise<RoundResult> {
    const { job, checkout, workspace } = this.#context;
    this.rounds += 1;
    const followUp = feedback && checkout.redact(plainText(feedback));
    const prompt = [this.#firstPrompt, followUp].filter(Boolean).join('\n');
    writeFileSync(join(checkout.evidence, `prompt-${this.rounds}.md`), markedMarkdown(prompt));

    const began = this.#clock.now();
    const before = workspace.work ?? job.carried?.commit ?? job.start.commit;
    workspace.expectWork();
    const round = { number: this.rounds, prompt, followUp, timeLeft: Math.max(0, this.#timeLeft) };
    const working = this.#work(round, stronger);
    await Promise.allSettled([working]);
    this.#timeLeft -= this.#clock.now() - began;
    const changed = await workspace.snapshot();
    await noteLeftOut(this.#context);
    let outage: Outcome | undefined;
    const end = await working.catch((error: unknown): RoundEnd => {
      // Where no test failed before, half of the work would pass too.
      const isWorthChecking = error instanceof NoReply && changed && (error.isAside || this.#failureBefore);
      if (!isWorthChecking) throw error;
      outage = error.outcome;
      return { kind: 'finished', words: error.words };
    });
    this.report = clipMiddle(checkout.redact(wordsOf(end)).trim(), reportLength) || this.report;
    const remark = await updateAfterRound(this.#context, before);
    if (remark) this.remarks.push(remark);
    return { end, changed, outage };
  }

  async #work(round: Round, stronger: AgentSpec | undefined): Promise<RoundEnd> {
    let { timeLeft } = round;
    if (stronger) {
      const began = this.#clock.now();
      const end = await this.#create(stronger)
        .then((agent) => agent.work(round))
        .catch((error: unknown) => {
          if (error instanceof Fault) return { kind: 'crashed', message: error.message } as const;
          throw error;
        });
      if (end.kind !== 'crashed') {
        this.escalated = true;
        return end;
      }
      // The attempt need not wait for an agent that is only a help.
      const remark = `${stronger.name} could not take the last repair round. ${end.message}`;
      timeLeft -= this.#clock.now() - began;
      if (timeLeft <= 0) throw new Fault('provider', remark);
      this.remarks.push(remark);
    }
    this.#agent ??= await this.#create(this.#spec);
    return this.#agent.work({ ...round, timeLeft });
  }

  async #create(spec: AgentSpec): Promise<Agent> {
    const { worker, job, checkout, meter, signal, say } = this.#context;
    const { variables, limits, mcp } = job;
    const { sandbox, gateway, openBeside, hostWorkspace, evidence, redact } = checkout;
    const runSetup = setupForAgent(this.#context);
    const remark = (text: string): void => void this.remarks.push(redact(text));
    const place = { variables, mcp, sandbox, gateway, openBeside, hostWorkspace, runSetup, evidence, redact };
    const instructions = await readInstructions(worker.stores.private, job.start.commit, job.copied?.files);
    const agent = await createAgent(spec, {
      ...place,
      instructions,
      limits,
      meter,
      clock: this.#clock,
      say,
      remark,
      signal,
    });
    return chargedByTime(agent, unseenPaidKey(spec, job.sandbox), meter);
  }
}

export function wordsOf(end: RoundEnd): string {
  if (end.kind === 'finished') return end.words;
  return end.kind === 'gave_up' ? end.reason : end.kind === 'crashed' ? end.excerpt : '';
}
