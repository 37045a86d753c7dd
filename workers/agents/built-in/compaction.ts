import type { ConversationSetup, Reply, Turn } from '../../models/adapter.ts';
import { type Conversation, openConversation } from '../../models/conversation.ts';
import { promptTokens } from '../../models/prompt-size.ts';
import { Retries } from '../../models/retries.ts';
import { promptAfterCompaction, summaryRequest } from './prompts.ts';
import type { ToolContext } from './tool-context.ts';
import type { Transcript } from './transcript.ts';

/** Shares of the window. The rest above `full` is for the reply; a conversation that has not `grown` would gain nothing. */
const full = 0.75;
const grown = 0.1;
/** On the safe side for code. */
const charactersPerToken = 3;

interface Open {
  conversation: Conversation;
  /** In tokens, after the latest reply. */
  size: number;
}

/** When the context window is nearly full, asks the model for notes and goes on from them in a new conversation. */
export class CompactingConversation {
  readonly #setup: ConversationSetup;
  readonly #toolContext: ToolContext;
  readonly #transcript: Transcript;
  readonly #retries: Retries;
  #window: number;
  /** `firstSize` is the size after the first reply. */
  #current?: Open & { firstSize: number };

  constructor(setup: ConversationSetup, window: number, toolContext: ToolContext, transcript: Transcript) {
    this.#setup = setup;
    this.#window = window;
    this.#toolContext = toolContext;
    this.#transcript = transcript;
    this.#retries = new Retries(toolContext.context.limits.provider_wait, toolContext.context);
  }

  get hasStarted(): boolean {
    return this.#current !== undefined;
  }

  /** `prompt` opens the next conversation if this one is full. `too_long` means that a new one is too small as well. */
  async send(turn: Turn, prompt: string, signal: AbortSignal): Promise<Reply> {
    if (!this.#current) return this.#begin(turn, signal);
    const { firstSize, size } = this.#current;
    const coming = size + estimate(turn);
    const isFull = coming > this.#window * full && coming - firstSize > this.#window * grown;
    const text = isFull ? [turn.text, summaryRequest].filter(Boolean).join('\n\n') : turn.text;
    const reply = await this.#exchange(this.#current, { ...turn, text }, signal);
    if (reply.stop === 'blocked' || (!isFull && reply.stop !== 'too_long')) return reply;

    // The window is smaller than we were told. Next time, ask for notes while there is still room.
    if (reply.stop === 'too_long') this.#window = Math.min(this.#window, coming, reply.window ?? coming);
    const { outputs, seen, pageSize } = this.#toolContext;
    const record = this.#transcript.text();
    const notes = (isFull && reply.stop === 'done' && reply.text.trim()) || record.slice(-pageSize / 2);
    seen.forget();
    return this.#begin({ results: [], text: promptAfterCompaction(prompt, notes, outputs.keep(record)) }, signal);
  }

  async #begin(turn: Turn, signal: AbortSignal): Promise<Reply> {
    const { spec, system, tools } = this.#setup;
    this.#current = undefined;
    const { limits, meter, clock } = this.#toolContext.context;
    const requestLimits = { idleTime: limits.idle_time, retries: this.#retries, meter, clock };
    const conversation = await openConversation(this.#setup, requestLimits);
    await this.#transcript.record({ type: 'conversation', model: spec.model, system, tools: tools.map((t) => t.name) });
    const fresh = { conversation, size: estimate([system, tools]) };
    const reply = await this.#exchange(fresh, turn, signal);
    if (reply.stop !== 'too_long') this.#current = { ...fresh, firstSize: fresh.size };
    return reply;
  }

  async #exchange(to: Open, turn: Turn, signal: AbortSignal): Promise<Reply> {
    const { redact, remark } = this.#toolContext.context;
    const text = turn.text && redact(turn.text);
    if (text) await this.#transcript.record({ type: 'user', text });
    const reply = await to.conversation.send({ ...turn, text }, signal);
    const { tokens } = reply;
    if (reply.truncation) remark?.(reply.truncation);
    await this.#transcript.record({ type: 'assistant', ...reply });
    const counted = tokens && promptTokens(tokens) + tokens.output;
    to.size = counted || to.size + estimate([turn, reply.text, reply.calls]);
    return reply;
  }
}

function estimate(content: unknown): number {
  return JSON.stringify(content).length / charactersPerToken;
}
