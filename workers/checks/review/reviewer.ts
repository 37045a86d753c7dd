import type { z } from 'zod';
import type { AgentContext } from '../../agents/agent.ts';
import { Loop, type LoopEnd } from '../../agents/built-in/loop.ts';
import type { Tool } from '../../agents/built-in/tools/tool.ts';
import { readOnlyTools } from '../../agents/built-in/tools/tool-sets.ts';
import { type InstructionFile, instructionsPrompt } from '../../agents/instructions.ts';
import { PausableClock } from '../../lib/clock.ts';
import { formatDuration } from '../../lib/text.ts';
import { Fault } from '../../protocol/faults.ts';
import { describeLimit } from '../../protocol/outcome-text.ts';
import type { ModelAgentSpec } from '../../protocol/specs.ts';
import { readAnswer } from './answers.ts';
import { aboutInstructions, correction } from './prompts.ts';
import type { ReviewCheckout, ReviewRequest } from './request.ts';

interface Question<T> {
  system: string;
  prompt: string;
  schema: z.ZodType<T>;
  /** Beside those that only read. */
  tools?: Tool[];
  /** A file name in the evidence folder. */
  transcript: string;
}

/** The reviewing model. Its questions share one allowance and one `agent_time`, and nothing else. */
export class Reviewer {
  readonly #spec: ModelAgentSpec;
  readonly #context: AgentContext;
  readonly #clock = new PausableClock();
  readonly #start = this.#clock.now();

  constructor(request: ReviewRequest, { sandbox, hostWorkspace }: ReviewCheckout, instructions: InstructionFile[]) {
    const { reviewer, limits, evidence, redact, say, signal } = request;
    // Work which took most of the attempt's budget can still be reviewed.
    const meter = request.meter.allowance();
    this.#spec = reviewer;
    this.#context = {
      variables: {},
      instructions,
      sandbox,
      hostWorkspace,
      limits,
      meter,
      clock: this.#clock,
      evidence,
      redact,
      say,
      signal,
    };
  }

  /** Asks in a fresh conversation. Whatever is not an answer is a Fault. */
  async ask<T>({ system, prompt, schema, tools = [], transcript }: Question<T>): Promise<T> {
    const rules = instructionsPrompt(this.#context, []);
    const loop = await Loop.open(this.#spec, this.#context, {
      system: rules ? `${system}\n\n${aboutInstructions}\n\n${rules}` : system,
      tools: [...readOnlyTools, ...tools],
      transcript,
    });
    const first = readAnswer(await this.#words(loop, prompt), schema);
    if ('answer' in first) return first.answer;
    const second = readAnswer(await this.#words(loop, prompt, correction(first.problem)), schema);
    if ('answer' in second) return second.answer;
    throw this.#fault('twice gave an answer that could not be read', second.problem);
  }

  async #words(loop: Loop, prompt: string, followUp?: string): Promise<string> {
    const timeLeft = this.#context.limits.agent_time - (this.#clock.now() - this.#start);
    const end = await loop.run({ number: followUp ? 2 : 1, prompt, followUp, timeLeft });
    if (end.kind === 'finished') return end.words;
    throw this.#failure(end);
  }

  #failure(end: Exclude<LoopEnd, { kind: 'finished' }>): Fault {
    const { limits } = this.#context;
    switch (end.kind) {
      case 'gave_up':
        return this.#fault('declined to answer', end.reason);
      case 'stuck':
        return this.#fault('went in circles', end.detail);
      case 'timeout':
        return this.#fault(`had not finished after ${formatDuration(limits.agent_time)}, which is limits.agent_time`);
      case 'budget':
        return this.#fault(
          end.reached.limit === 'context' ? 'has too small a context window' : 'used up its allowance',
          describeLimit(end.reached),
        );
    }
  }

  #fault(what: string, excerpt?: string): Fault {
    return new Fault('provider', `The reviewer (${this.#spec.name}) ${what}, so the work is not reviewed.`, {
      excerpt,
    });
  }
}
