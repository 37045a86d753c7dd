import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../lib/text.ts';
import { Fault } from '../protocol/faults.ts';
import type { ApiName } from '../protocol/providers.ts';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import type { AdapterSetup, ApiAdapter, ConversationSetup, Reply, Turn } from './adapter.ts';
import { costOf, windowOf } from './prices.ts';
import {
  classifyError,
  inBrackets,
  keyRefused,
  noCredit,
  type ProviderError,
  shortMessage,
  unavailable,
} from './provider-errors.ts';
import { StallTimeout, withStallTimeout } from './transport.ts';

/** Pauses before the second and third try. The scheduler handles a longer outage, by pausing every task. */
const retryPauses = [500, 1000];
/** The longest `retry-after` that is waited out here, in milliseconds. */
const longestPause = 2000;
/** Room for a large file and the thinking before it. */
const maxOutput = 32_000;

/** Each loads its SDK when first used. */
const adapters: Record<ApiName, (setup: AdapterSetup) => Promise<ApiAdapter<unknown>>> = {
  messages: async (setup) => (await import('./messages.ts')).messagesAdapter(setup),
  responses: async (setup) => (await import('./responses.ts')).responsesAdapter(setup),
  chat: async (setup) => (await import('./chat.ts')).chatAdapter(setup),
};

export interface Conversation {
  /**
   * Appends the turn and its reply to the history, which never changes otherwise.
   * Rejects with a Fault or the signal's reason, and has then appended nothing.
   */
  send(turn: Turn, signal: AbortSignal): Promise<Reply & { cost: number | null }>;
}

export async function openConversation(start: ConversationSetup, idleTime: number): Promise<Conversation> {
  const { spec } = start;
  const key = process.env[spec.key_env]?.trim() || undefined;
  if (!key && !spec.base_url) throw new Fault('auth', `Agent ${spec.name} has no key: set ${spec.key_env}.`);
  const window = await windowOf(spec);
  const setup: AdapterSetup = {
    ...start,
    system: wellFormed(start.system),
    key,
    maxOutput: Math.min(maxOutput, Math.floor(window / 5)),
  };
  return { send: sender(await adapters[spec.api](setup), setup, idleTime) };
}

function sender<Item>(adapter: ApiAdapter<Item>, { spec, key }: AdapterSetup, idleTime: number): Conversation['send'] {
  let history: Item[] = [];
  return async ({ results, text }, signal) => {
    const turn = {
      results: results.map((result) => ({ ...result, text: wellFormed(result.text) })),
      text: text && wellFormed(text),
    };
    const asked = [...history, ...adapter.encode(turn)];
    for (let tries = 0; ; tries++) {
      try {
        const { reply, items } = await withStallTimeout(idleTime, signal, (transport) =>
          adapter.request(asked, transport),
        );
        history = [...asked, ...items];
        return { ...reply, cost: reply.tokens && (await costOf(spec, reply.tokens)) };
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof StallTimeout) {
          throw new Fault(
            'provider',
            `The provider of agent ${spec.name} sent nothing for ${formatDuration(idleTime)}.`,
          );
        }
        const failure = classifyError(error, Date.now());
        const nothing = { calls: [], tokens: null, cost: null };
        if (failure.kind === 'too_long') return { ...nothing, text: '', stop: 'too_long' };
        if (failure.kind === 'refused')
          return { ...nothing, text: shortMessage(redactedMessage(failure, key)), stop: 'refused' };
        const pause = pauseAfter(failure, tries);
        if (pause === undefined) throw faultFrom(failure, spec, key);
        await sleep(pause, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  };
}

/** Text that was cut through an emoji ends in half a character, over which Anthropic rejects the whole request. */
function wellFormed(text: string): string {
  return Buffer.from(text).toString();
}

function pauseAfter({ kind, wait }: ProviderError, tries: number): number | undefined {
  const usual = retryPauses[tries];
  if (usual === undefined || (kind !== 'transient' && kind !== 'rate_limit')) return undefined;
  return (wait ?? usual) <= longestPause ? (wait ?? usual) : undefined;
}

function redactedMessage({ message }: ProviderError, key: string | undefined): string {
  return key ? message.replaceAll(key, '[redacted]') : message;
}

function faultFrom(failure: ProviderError, spec: ModelAgentSpec, key: string | undefined): Fault {
  const { kind, wait } = failure;
  const message = redactedMessage(failure, key);
  const quote = inBrackets(message);
  const agent = `agent ${spec.name}`;
  const retryAt = wait !== undefined && wait > longestPause ? Date.now() + wait : undefined;
  switch (kind) {
    case 'money':
      return noCredit(spec.name, message);
    case 'key':
      return keyRefused(spec.name, message, `${key ? 'check' : 'set'} ${spec.key_env}`);
    case 'model':
      return new Fault('auth', `Model ${spec.model} was not found ${quote}: check model and base_url of ${agent}.`);
    case 'rate_limit':
      return new Fault(retryAt ? 'usage_limit' : 'provider', `The provider is limiting ${agent} ${quote}.`, {
        retryAt,
      });
    case 'transient':
      return unavailable(spec.name, message, retryAt);
    default:
      return new Fault('provider', `The provider rejected a request of ${agent} ${quote}.`);
  }
}
