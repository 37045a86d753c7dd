// Chat Completions, for compatible servers. They leave out fields that the SDK's helper insists on, and add others
// that it drops, so the chunks are put together in chat-deltas.ts.
import OpenAI from 'openai';
import type {
  ChatCompletionChunk,
  ChatCompletionMessageFunctionToolCall,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import { z } from 'zod';
import { parseJson } from '../lib/json.ts';
import type { AdapterSetup, ApiAdapter, Reply, Turn } from './adapter.ts';
import { openaiTokens, withCacheMarker } from './adapter.ts';
import { mergeDelta } from './chat-deltas.ts';
import { sdkClient } from './transport.ts';

const stops: Record<string, Reply['stop']> = { length: 'cut_off', content_filter: 'refused' };

const text = z.string().catch('');
const callSchema = z.looseObject({
  id: text,
  function: z.looseObject({ name: text, arguments: text }).catch({ name: '', arguments: '' }),
});
const messageSchema = z.looseObject({ content: text, refusal: text, tool_calls: z.array(callSchema).default([]) });

/** These describe the stream, not the message, and a strict server would not take them back. */
const ofTheStream = { index: undefined, channel: undefined };

export function chatAdapter(setup: AdapterSetup): ApiAdapter<ChatCompletionMessageParam> {
  return {
    encode,
    async request(history, transport) {
      const client = sdkClient(setup, transport, (options) => new OpenAI(options));
      const stream = await client.chat.completions.create(
        {
          model: setup.spec.model,
          stream: true,
          stream_options: { include_usage: true },
          seed: setup.spec.seed,
          reasoning_effort: setup.spec.effort,
          // Some servers refuse an empty list.
          tools: setup.tools.length ? setup.tools.map((tool) => ({ type: 'function', function: tool })) : undefined,
          messages: marked(setup.spec.model, [{ role: 'system', content: setup.system }, ...history]),
        },
        { signal: transport.signal },
      );
      const chunks: ChatCompletionChunk[] = [];
      for await (const chunk of stream) chunks.push(chunk);
      return decode(chunks, history.length);
    },
  };
}

/** Through OpenRouter or LiteLLM, Claude caches only what is marked. Other servers may refuse the marker. */
function marked(model: string, messages: ChatCompletionMessageParam[]): ChatCompletionMessageParam[] {
  if (!/claude/i.test(model)) return messages;
  return messages.map((each, at) => (at === 0 || at === messages.length - 1 ? withCacheMarker(each) : each));
}

function encode({ results, text }: Turn): ChatCompletionMessageParam[] {
  const messages = results.map(
    (result): ChatCompletionMessageParam => ({ role: 'tool', tool_call_id: result.id, content: result.text }),
  );
  return text ? [...messages, { role: 'user', content: text }] : messages;
}

function decode(
  chunks: ChatCompletionChunk[],
  position: number,
): { reply: Reply; items: ChatCompletionMessageParam[] } {
  const choices = chunks.flatMap((chunk) => chunk.choices ?? []);
  const finish = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
  // OpenRouter reports an upstream error inside the choice.
  const error = choices.map((choice) => 'error' in choice && choice.error).find(Boolean);
  if (error) throw { error };
  if (!finish || String(finish) === 'error') throw new Error('the reply ended early');

  const merged = choices.reduce((whole, { delta }) => mergeDelta(whole, { ...delta }), {});
  const { content, refusal, tool_calls: written, ...others } = messageSchema.parse(merged);
  const calls = written.map((call, index) => ({ ...call, id: call.id || `call_${position}_${index}` }));
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
  const tool_calls = calls.length > 0 ? calls.map(replayable) : undefined;
  return {
    reply: {
      text: content + refusal,
      calls: calls.map(({ id, function: { name, arguments: json } }) => ({ id, name, arguments: json })),
      stop: refusal ? 'refused' : (stops[finish] ?? 'done'),
      tokens: usage ? openaiTokens(usage.prompt_tokens, usage.completion_tokens, usage.prompt_tokens_details) : null,
    },
    items: [{ ...others, ...ofTheStream, role: 'assistant', content: content + refusal, tool_calls }],
  };
}

/** Servers parse the arguments in the history, and would refuse every later request over one broken call. */
function replayable(call: z.infer<typeof callSchema>): ChatCompletionMessageFunctionToolCall {
  const json = parseJson(call.function.arguments) === undefined ? '{}' : call.function.arguments;
  return { ...call, ...ofTheStream, type: 'function', function: { ...call.function, arguments: json } };
}
