// The server's side of Chat Completions.
import { z } from 'zod';
import { type Format, halves, type Part, type StreamEvent } from '../../harness/demo/scripted-model/script.ts';

const call = z.object({
  id: z.string(),
  function: z.object({ name: z.string(), arguments: z.string().transform((json): unknown => JSON.parse(json)) }),
});

const content = z.union([
  z.string(),
  z.tuple([z.object({ type: z.literal('text'), text: z.string().min(1) })]).transform(([{ text }]) => text),
]);

const message = z.discriminatedUnion('role', [
  z.object({ role: z.literal('user'), content }),
  z.object({ role: z.literal('assistant'), content, tool_calls: z.array(call).min(1).optional() }),
  z.object({ role: z.literal('tool'), tool_call_id: z.string(), content }),
]);

const request = z.object({
  model: z.string(),
  stream: z.literal(true),
  tools: z
    .array(z.object({ type: z.literal('function'), function: z.object({ name: z.string() }) }))
    .min(1)
    .optional(),
  messages: z.tuple([z.object({ role: z.literal('system'), content })], message),
});

export const chat: Format = {
  read(body) {
    const { model, tools = [], messages } = request.parse(body);
    const [system, ...history] = messages;
    const names = tools.map((tool) => tool.function.name);
    return { model, system: system.content, tools: names, parts: history.flatMap(partsOf) };
  },

  stream({ id, model, thinking, text, calls, usage, stop }) {
    const head = { id, object: 'chat.completion.chunk', model };
    const chunk = (delta: object, finish_reason: string | null = null): StreamEvent => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const natural = calls.length ? 'tool_calls' : 'stop';
    const counts = {
      prompt_tokens: usage.input + usage.cache_read + usage.cache_write,
      prompt_tokens_details: { cached_tokens: usage.cache_read, cache_write_tokens: usage.cache_write },
      completion_tokens: usage.output,
    };
    return {
      opening: [
        chunk({ role: 'assistant', reasoning_content: thinking }),
        ...halves(text ?? '').map((content) => chunk({ content })),
        ...calls.flatMap(({ id, name, arguments: json }, index) => [
          chunk({ tool_calls: [{ index, id, type: 'function', function: { name, arguments: '' } }] }),
          ...halves(json).map((half) => chunk({ tool_calls: [{ index, function: { arguments: half } }] })),
        ]),
      ],
      closing: [
        chunk({}, stop ? { cut_off: 'length', refused: 'content_filter' }[stop] : natural),
        { ...head, choices: [], usage: counts },
        '[DONE]',
      ],
    };
  },

  errorBody: ({ type = 'error', code = null, message }) => ({ error: { type, code, message } }),

  errorEvent: () => ({ error: { code: 'server_error', message: 'The server had an error.' } }),
};

function partsOf(each: z.infer<typeof message>): Part[] {
  if (each.role === 'tool') return [{ kind: 'result', id: each.tool_call_id, text: each.content }];
  const calls = each.role === 'assistant' ? (each.tool_calls ?? []) : [];
  return [{ kind: each.role, text: each.content }, ...calls.map(({ id }): Part => ({ kind: 'call', id }))];
}
