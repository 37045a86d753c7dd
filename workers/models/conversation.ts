import type { PausableClock } from '../lib/clock.ts';
import { formatDuration, visibleEscape } from '../lib/text.ts';
import { Fault, Halt } from '../protocol/faults.ts';
import { keyToSend } from '../protocol/keys.ts';
import type { ApiName } from '../protocol/providers.ts';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import type { Spend } from '../protocol/spend.ts';
import type { AdapterSetup, ApiAdapter, ConversationSetup, Reply, Transport, Turn } from './adapter.ts';
import { headersOf } from './headers.ts';
import { AttemptSpent, type Meter } from './meter.ts';
import { windowOf } from './prices.ts';
import { promptTokens, ResentTokens, TruncationDetector } from './prompt-size.ts';
import { classifyError, faultOfProvider, quoteOf } from './provider-errors.ts';
import type { Retries } from './retries.ts';
import { meteredRequest, StallTimeout } from './transport.ts';

/** Room for a large file and the thinking before it. For the two highest efforts, Anthropic advises 64,000. */
const maxOutput = { usual: 32_000, highestEfforts: 64_000 };
/** A reply may take this share of the window. */
const outputShare = 1 / 5;
/** In tokens. With less, the prompt and a file or two leave an agent no room to work. */
export const leastUsefulWindow = 8192;

/** Each loads its SDK when first used. */
const adapters: Partial<Record<ApiName, (setup: AdapterSetup) => Promise<ApiAdapter<unknown>>>> = {
  messages: async (setup) => (await import('./messages.ts')).messagesAdapter(setup),
  responses: async (setup) => (await import('./responses.ts')).responsesAdapter(setup),
  chat: async (setup) => (await import('./chat.ts')).chatAdapter(setup),
};

export interface Conversation {
  /**
   * Appends the turn and its reply to the history, which never changes otherwise.
   * Rejects with a Fault, the meter's refusal or the signal's reason, and has then appended nothing.
   */
  send(turn: Turn, signal: AbortSignal): Promise<Reply & { cost: number | null }>;
}

interface RequestLimits {
  meter: Meter;
  /** Stands still while a request waits for room in the budget. */
  clock?: PausableClock;
  /** How long the provider may send nothing, in milliseconds. */
  idleTime: number;
  retries: Retries;
}

export async function openConversation(start: ConversationSetup, limits: RequestLimits): Promise<Conversation> {
  const { spec } = start;
  const key = keyToSend(spec);
  const window = await windowOf(spec);
  const room = spec.effort === 'xhigh' || spec.effort === 'max' ? maxOutput.highestEfforts : maxOutput.usual;
  const setup: AdapterSetup = {
    ...start,
    system: sendable(start.system),
    key,
    headers: headersOf(spec),
    maxOutput: Math.min(room, Math.floor(window * outputShare)),
  };
  const openAdapter = adapters[spec.api];
  if (!openAdapter) throw new Error(`Only the gateway serves api: ${spec.api}.`);
  const adapter = await openAdapter(setup);
  const detector = new TruncationDetector();
  detector.add(setup.system, ...setup.tools.map(({ description }) => description));
  const resent = new ResentTokens();
  let history: unknown[] = [];

  async function send(turn: Turn, signal: AbortSignal): ReturnType<Conversation['send']> {
    const results = turn.results.map((result) => ({ ...result, text: sendable(result.text) }));
    const text = turn.text && sendable(turn.text);
    const asked = [...history, ...adapter.encode({ results, text })];
    const ask = (transport: Transport): ReturnType<typeof adapter.request> => adapter.request(asked, transport);
    const { reply, items, spend } = await request(ask, setup, { ...limits, resent }, signal);
    const cost = spend?.cost ?? null;
    if (!items) return { ...reply, cost };

    history = [...asked, ...items];
    detector.add(text, ...results.map((result) => result.text));
    if (spec.base_url && reply.tokens && detector.isTruncated(promptTokens(reply.tokens)))
      return { ...reply, ...afterTruncation(spec, detector, window), cost };
    detector.add(reply.text, ...reply.calls.map((call) => call.arguments.replace(/\\./g, ' ')));
    return { ...reply, cost };
  }

  return { send };
}

/** Tries until there is a reply, or an error that stands for one. Only a real reply has `items`. */
async function request(
  ask: (transport: Transport) => Promise<{ reply: Reply; items: unknown[] }>,
  setup: AdapterSetup,
  { idleTime, retries, meter, clock, resent }: RequestLimits & { resent: ResentTokens },
  signal: AbortSignal,
): Promise<{ reply: Reply; items?: unknown[]; spend?: Spend }> {
  const { spec, key } = setup;
  let fault: Fault | undefined;
  for (;;) {
    try {
      const answer = await meteredRequest(
        { idleTime, signal, reserve: (sent) => meter.reserve({ ...sent, spec, key, clock, resent }) },
        ask,
      );
      retries.noteReply();
      return answer;
    } catch (error) {
      signal.throwIfAborted();
      // Replies that broke off have used up the attempt's budget, which is not the task's doing.
      if (error instanceof AttemptSpent) throw fault ?? error;
      if (error instanceof Halt) throw error;
      if (error instanceof StallTimeout)
        throw new Fault('provider', `The provider of agent ${spec.name} sent nothing for ${formatDuration(idleTime)}.`);
      const failure = classifyError(error, Date.now());
      const { kind, limit, wait } = failure;
      const nothing = { text: '', calls: [], tokens: null };
      if (kind === 'blocked') return { reply: { ...nothing, text: quoteOf(failure, spec), stop: 'blocked' } };
      if (kind === 'too_long') {
        if (!limit || limit > setup.maxOutput) return { reply: { ...nothing, stop: 'too_long', window: limit } };
        // The room that was asked for the reply counts too, and here it alone is over the limit.
        setup.maxOutput = Math.floor(limit * outputShare);
        continue;
      }
      fault = faultOfProvider(failure, spec, retries);
      if (kind !== 'transient' && kind !== 'rate_limit') throw fault;
      await retries.pauseAfter(fault, signal, wait);
    }
  }
}

/** The model saw only a part of the conversation, so its reply is dropped. A window too small for any task is a Fault. */
function afterTruncation(spec: ModelAgentSpec, { least, largest }: TruncationDetector, window: number): Partial<Reply> {
  const truncation =
    `The server of agent ${spec.name} cut the prompt to fit its context window: it read at most ${largest} of ` +
    `${least} or more tokens. Give it a larger window (for Ollama, OLLAMA_CONTEXT_LENGTH=32768), and set the ` +
    "agent's `context` to the same number.";
  if (largest < leastUsefulWindow && least <= window) throw new Fault('auth', truncation);
  return { text: '', calls: [], stop: 'too_long', window: largest, truncation };
}

/**
 * Text that was cut through an emoji ends in half a character, over which Anthropic rejects the whole request.
 * Colours are taken out of a command's output earlier. An escape that is left belongs to a file, and is made visible.
 */
function sendable(text: string): string {
  return Buffer.from(text).toString().replaceAll('\x1b', visibleEscape);
}
