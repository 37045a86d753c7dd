// The server's side of OpenAI Responses.
import { z } from 'zod';
import {
  type Answer,
  type Format,
  halves,
  type Part,
  type StreamEvent,
} from '../../harness/demo/scripted-model/script.ts';

const sent = { id: z.string(), status: z.string() };

const item = z.union([
  z
    .strictObject({ role: z.literal('user'), content: z.string() })
    .transform(({ content }): Part => ({ kind: 'user', text: content })),
  z
    .object({ type: z.literal('message'), role: z.literal('assistant') })
    .transform((): Part => ({ kind: 'assistant', text: '' })),
  z
    .object({ type: z.literal('reasoning'), encrypted_content: z.string() })
    .transform((): Part => ({ kind: 'assistant', text: '' })),
  z
    .strictObject({
      ...sent,
      type: z.literal('function_call'),
      call_id: z.string(),
      name: z.string(),
      arguments: z.string(),
    })
    .transform(({ call_id }): Part => ({ kind: 'call', id: call_id })),
  z
    .strictObject({ type: z.literal('function_call_output'), call_id: z.string(), output: z.string() })
    .transform(({ call_id, output }): Part => ({ kind: 'result', id: call_id, text: output })),
]);

const request = z.object({
  model: z.string(),
  stream: z.literal(true),
  temperature: z.never().optional(),
  seed: z.never().optional(),
  instructions: z.string(),
  tools: z.array(z.object({ type: z.literal('function'), name: z.string(), parameters: z.looseObject({}) })),
  input: z.array(item).min(1),
});

export const responses: Format = {
  read(body) {
    const { model, instructions, tools, input } = request.parse(body);
    return { model, system: instructions, tools: tools.map(({ name }) => name), parts: input };
  },

  stream(answer) {
    const { id, model, usage, stop } = answer;
    const items = itemsOf(answer);
    const begun = { id, object: 'response', model, status: 'in_progress', output: [] };
    const status = stop ? 'incomplete' : 'completed';
    const response = {
      ...begun,
      status,
      incomplete_details: stop ? { reason: { cut_off: 'max_output_tokens', refused: 'content_filter' }[stop] } : null,
      output: items.map(({ item }) => item),
      usage: {
        input_tokens: usage.input + usage.cache_read + usage.cache_write,
        input_tokens_details: { cached_tokens: usage.cache_read, cache_write_tokens: usage.cache_write },
        output_tokens: usage.output,
        total_tokens: usage.input + usage.cache_read + usage.cache_write + usage.output,
      },
    };
    return {
      opening: [
        { type: 'response.created', response: begun },
        ...items.flatMap(({ item, empty, deltas }, output_index): StreamEvent[] => [
          { type: 'response.output_item.added', output_index, item: { ...item, ...empty } },
          ...deltas.map((delta) => ({ ...delta, output_index })),
          { type: 'response.output_item.done', output_index, item },
        ]),
      ],
      closing: [{ type: `response.${status}`, response }],
    };
  },

  errorBody: ({ type = 'error', code = null, message }) => ({ error: { type, code, message } }),

  errorEvent({ broken, code = 'server_error' }) {
    const error = { code, message: 'A scripted error.' };
    if (broken === 'failed') return { type: 'response.failed', response: { status: 'failed', error } };
    return broken === 'flat_error' ? { type: 'error', ...error } : { type: 'error', error };
  },
};

/** Each output item, the fields that are empty when it starts, and the events that fill them. */
function itemsOf({ id, thinking, text, calls }: Answer): { item: object; empty: object; deltas: object[] }[] {
  const items: ReturnType<typeof itemsOf> = [];
  const status = 'completed';
  if (thinking) {
    const item = { type: 'reasoning', id: `rs_${id}`, summary: [], encrypted_content: thinking };
    items.push({ item, empty: {}, deltas: [] });
  }
  if (text) {
    const part = { type: 'output_text', text, annotations: [] };
    items.push({
      item: { type: 'message', id: `msg_${id}`, role: 'assistant', status, content: [part] },
      empty: { content: [] },
      deltas: [
        { type: 'response.content_part.added', content_index: 0, part: { ...part, text: '' } },
        ...halves(text).map((delta) => ({ type: 'response.output_text.delta', content_index: 0, delta })),
      ],
    });
  }
  for (const { isFreeform, ...call } of calls) {
    if (isFreeform) {
      const { id, name, arguments: input } = call;
      const item = { type: 'custom_tool_call', id: `ctc_${id}`, call_id: id, name, input, status };
      items.push({ item, empty: { input: '' }, deltas: [] });
      continue;
    }
    items.push({
      item: { ...call, type: 'function_call', id: `fc_${call.id}`, call_id: call.id, status },
      empty: { arguments: '' },
      deltas: halves(call.arguments).map((delta) => ({ type: 'response.function_call_arguments.delta', delta })),
    });
  }
  return items;
}
