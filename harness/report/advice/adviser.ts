import type { z } from 'zod';
import { readAnswer } from '../../../workers/checks/review/answers.ts';
import { redactorOfVariables } from '../../../workers/lib/redact.ts';
import { openConversation } from '../../../workers/models/conversation.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { Retries } from '../../../workers/models/retries.ts';
import type { ModelAgentSpec } from '../../../workers/protocol/specs.ts';
import type { Account, Spend } from '../../../workers/protocol/spend.ts';
import type { Settings } from '../../settings/settings.ts';
import { correction } from './prompts.ts';

interface Question<T> {
  system: string;
  prompt: string;
  schema: z.ZodType<T>;
}

/** The model of `roles.advise`. It has no tools, so it knows only what a prompt holds. */
export class Adviser {
  readonly redact: (text: string) => string;
  readonly #spec: ModelAgentSpec;
  readonly #limits: Settings['limits'];
  readonly #meter: Meter;

  constructor(spec: ModelAgentSpec, { secrets, limits }: Settings, account: Account) {
    this.#meter = new Meter({}, { account });
    this.#spec = spec;
    this.#limits = limits;
    this.redact = redactorOfVariables(secrets);
  }

  /** Of all its questions, the unanswered ones too. */
  get spend(): Spend {
    const { resent: _, ...spend } = this.#meter.total;
    return spend;
  }

  /** Asks in a fresh conversation, and corrects once. Rejects with a Halt if the provider or the budget is the cause. */
  async ask<T>({ system, prompt, schema }: Question<T>, signal: AbortSignal): Promise<T> {
    const { idle_time, provider_wait } = this.#limits;
    const limits = { idleTime: idle_time, retries: new Retries(provider_wait), meter: this.#meter };
    const conversation = await openConversation({ spec: this.#spec, system, tools: [] }, limits);
    const exchange = async (text: string): Promise<{ answer: T } | { problem: string }> => {
      const reply = await conversation.send({ results: [], text: this.redact(text) }, signal);
      if (reply.stop === 'too_long') throw new Error(`The task is too long for agent ${this.#spec.name}.`);
      if (reply.stop === 'refused' || reply.stop === 'blocked')
        throw new Error(`Agent ${this.#spec.name} declined to answer.`);
      return readAnswer(this.redact(reply.text), schema);
    };
    const first = await exchange(prompt);
    const last = 'answer' in first ? first : await exchange(correction(first.problem));
    if ('answer' in last) return last.answer;
    throw new Error(`Agent ${this.#spec.name} twice gave an answer that could not be read.`);
  }
}
