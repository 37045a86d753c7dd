import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../lib/text.ts';
import { Fault } from '../protocol/outcomes.ts';
import type { ModelAgentSpec } from '../protocol/specs.ts';
import { inBrackets, keyRefused, noCredit, shortened, unavailable } from './faults.ts';
import { overLine, Stalled } from './line.ts';
import { costOf, windowOf } from './prices.ts';
import { type ProviderError, troubleOf } from './provider-errors.ts';
import type { Opening, Reply, Turn, Wire, WireSetup } from './wire.ts';

/** Pauses before the second and third try. A longer outage is the scheduler's, which holds back every task at once. */
const retryPauses = [500, 1000];
/** The longest `retry-after` that is waited out here, in milliseconds. */
const longestPause = 2000;
/** Room for a large file and the thinking before it. */
const maxOutput = 32_000;

export interface Conversation {
  /**
   * Appends the turn and its reply to the history, which never changes otherwise.
   * Rejects with a Fault or the signal's reason, and has then appended nothing.
   */
  send(turn: Turn, signal: AbortSignal): Promise<Reply & { cost: number | null }>;
}

export async function openConversation(opening: Opening, idleTime: number): Promise<Conversation> {
  const { spec } = opening;
  const key = process.env[spec.key_env]?.trim() || undefined;
  if (!key && !spec.base_url) throw new Fault('auth', `Agent ${spec.name} has no key: set ${spec.key_env}.`);
  const window = await windowOf(spec);
  const setup: WireSetup = {
    ...opening,
    system: wellFormed(opening.system),
    key,
    maxOutput: Math.min(maxOutput, Math.floor(window / 5)),
  };
  const over = <Item>(wire: Wire<Item>): Conversation => ({ send: sender(wire, setup, idleTime) });
  switch (spec.api) {
    case 'messages':
      return over((await import('./messages.ts')).messagesWire(setup));
    case 'responses':
      return over((await import('./responses.ts')).responsesWire(setup));
    case 'chat':
      return over((await import('./chat.ts')).chatWire(setup));
  }
}

function sender<Item>(wire: Wire<Item>, { spec, key }: WireSetup, idleTime: number): Conversation['send'] {
  let history: Item[] = [];
  return async ({ results, text }, signal) => {
    const turn = {
      results: results.map((result) => ({ ...result, text: wellFormed(result.text) })),
      text: text && wellFormed(text),
    };
    const asked = [...history, ...wire.encode(turn)];
    for (let tries = 0; ; tries++) {
      try {
        const { reply, said } = await overLine(idleTime, signal, (line) => wire.exchange(asked, line));
        history = [...asked, ...said];
        return { ...reply, cost: reply.tokens && (await costOf(spec, reply.tokens)) };
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof Stalled) {
          throw new Fault(
            'provider',
            `The provider of agent ${spec.name} sent nothing for ${formatDuration(idleTime)}.`,
          );
        }
        const trouble = troubleOf(error, Date.now());
        const nothing = { calls: [], tokens: null, cost: null };
        if (trouble.kind === 'too_long') return { ...nothing, text: '', stop: 'too_long' };
        if (trouble.kind === 'refused') return { ...nothing, text: shortened(wordsOf(trouble, key)), stop: 'refused' };
        const pause = pauseAfter(trouble, tries);
        if (pause === undefined) throw faultFrom(trouble, spec, key);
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
  if (usual === undefined || (kind !== 'blip' && kind !== 'rate_limit')) return undefined;
  return (wait ?? usual) <= longestPause ? (wait ?? usual) : undefined;
}

function wordsOf({ words }: ProviderError, key: string | undefined): string {
  return key ? words.replaceAll(key, '[redacted]') : words;
}

function faultFrom(trouble: ProviderError, spec: ModelAgentSpec, key: string | undefined): Fault {
  const { kind, wait } = trouble;
  const words = wordsOf(trouble, key);
  const said = inBrackets(words);
  const agent = `agent ${spec.name}`;
  const retryAt = wait !== undefined && wait > longestPause ? Date.now() + wait : undefined;
  switch (kind) {
    case 'money':
      return noCredit(spec.name, words);
    case 'key':
      return keyRefused(spec.name, words, `${key ? 'check' : 'set'} ${spec.key_env}`);
    case 'model':
      return new Fault('auth', `Model ${spec.model} was not found ${said}: check model and base_url of ${agent}.`);
    case 'rate_limit':
      return new Fault(retryAt ? 'usage_limit' : 'provider', `The provider is limiting ${agent} ${said}.`, { retryAt });
    case 'blip':
      return unavailable(spec.name, words, retryAt);
    default:
      return new Fault('provider', `The provider rejected a request of ${agent} ${said}.`);
  }
}
