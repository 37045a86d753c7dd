// Chat Completions, for compatible servers. They leave out fields that the SDK's helper insists on, and add reasoning
// that it drops, so the chunks are put together here.
import OpenAI from 'openai';
import type { ChatCompletionChunk, ChatCompletionMessageParam } from 'openai/resources/chat/completions';
import { parseJson } from '../lib/json.ts';
import type { AdapterSetup, ApiAdapter, Reply, ToolCall, Turn } from './adapter.ts';
import { openaiTokens } from './adapter.ts';
import { sdkClient } from './transport.ts';

const stops: Record<string, Reply['stop']> = { length: 'cut_off', content_filter: 'refused' };

/** Where servers put a model's reasoning. It goes back under the name it came by. */
const reasoningFields = ['reasoning_content', 'reasoning'] as const;
type Reasoning = Partial<Record<(typeof reasoningFields)[number], string>>;
type Delta = ChatCompletionChunk.Choice.Delta & Reasoning;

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
          tools: setup.tools.map((tool) => ({ type: 'function', function: tool })),
          messages: [{ role: 'system', content: setup.system }, ...history],
        },
        { signal: transport.signal },
      );
      const chunks: ChatCompletionChunk[] = [];
      for await (const chunk of stream) chunks.push(chunk);
      return decode(chunks, history.length);
    },
  };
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
  if (!finish || String(finish) === 'error') throw new Error('the reply ended early');

  const deltas = choices.map((choice): Delta => choice.delta ?? {});
  const joined = (field: 'content' | 'refusal' | keyof Reasoning): string =>
    deltas.map((delta) => delta[field] ?? '').join('');
  const text = joined('content') + joined('refusal');
  const calls = joinCalls(deltas, position);
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
  const tool_calls = calls.map(({ id, ...call }) => ({ id, type: 'function' as const, function: replayable(call) }));
  const reasoning: Reasoning = Object.fromEntries(reasoningFields.map((field) => [field, joined(field) || undefined]));
  return {
    reply: {
      text,
      calls,
      stop: joined('refusal') ? 'refused' : (stops[finish] ?? 'done'),
      tokens: usage ? openaiTokens(usage.prompt_tokens, usage.completion_tokens, usage.prompt_tokens_details) : null,
    },
    items: [{ role: 'assistant', content: text, ...reasoning, ...(calls.length > 0 && { tool_calls }) }],
  };
}

/** Some servers give no ids, and some give every call the same index. */
function joinCalls(deltas: Delta[], position: number): ToolCall[] {
  const calls: ToolCall[] = [];
  const open = new Map<number, ToolCall>();
  for (const part of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
    let call = open.get(part.index);
    if (!call || (part.id && part.function?.name && part.id !== call.id)) {
      call = { id: part.id || `call_${position}_${calls.length}`, name: '', arguments: '' };
      open.set(part.index, call);
      calls.push(call);
    }
    call.name ||= part.function?.name ?? '';
    call.arguments += part.function?.arguments ?? '';
  }
  return calls;
}

/** Servers parse the arguments in the history, and would refuse every later request over one broken call. */
function replayable(call: Omit<ToolCall, 'id'>): Omit<ToolCall, 'id'> {
  return parseJson(call.arguments) === undefined ? { ...call, arguments: '{}' } : call;
}
