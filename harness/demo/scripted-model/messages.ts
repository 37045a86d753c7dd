// The server's side of Anthropic Messages.
import { z } from 'zod';
import { type Answer, type Format, halves, type Part, type StreamEvent } from './script.ts';

const textBlock = z.object({ type: z.literal('text'), text: z.string().regex(/\S/) });

const block = z.discriminatedUnion('type', [
  textBlock,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.literal('signed') }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: z.looseObject({}) }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), content: z.string() }),
]);

const request = z.object({
  model: z.string(),
  stream: z.literal(true),
  max_tokens: z.int().positive(),
  temperature: z.never().optional(),
  seed: z.never().optional(),
  // Bedrock refuses it.
  cache_control: z.never().optional(),
  system: z.array(textBlock),
  tools: z.array(z.object({ name: z.string(), input_schema: z.object({ type: z.literal('object') }) })),
  messages: z.array(z.object({ role: z.enum(['user', 'assistant']), content: z.array(block).min(1) })).min(1),
});

const errorTypes: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

export const messages: Format = {
  read(body) {
    const { model, system, tools, messages } = request.parse(body);
    if (messages.some(({ content }) => content.at(-1)?.type === 'thinking'))
      throw new Error('A message must not end in thinking.');
    if (JSON.stringify(body).split('"cache_control":').length > 5) throw new Error('At most 4 blocks may be marked.');
    if (/(?<!\\)(\\\\)*\\ud[89a-f]/.test(JSON.stringify(body))) throw new Error('A string holds half a character.');
    return {
      model,
      system: system.map(({ text }) => text).join('\n'),
      tools: tools.map(({ name }) => name),
      parts: messages.flatMap(({ role, content }) => content.map((each) => partOf(role, each))),
    };
  },

  stream(answer) {
    const { id, model, usage, calls, stop } = answer;
    const input = {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cache_read,
      cache_creation_input_tokens: usage.cache_write,
    };
    const message = { id, type: 'message', role: 'assistant', model, content: [], stop_reason: null };
    const natural = calls.length ? 'tool_use' : 'end_turn';
    const stop_reason = stop ? { cut_off: 'max_tokens', refused: 'refusal' }[stop] : natural;
    return {
      opening: [
        { type: 'message_start', message: { ...message, usage: { ...input, output_tokens: 1 } } },
        ...blocksOf(answer).flatMap(([content_block, ...deltas], index): StreamEvent[] => [
          { type: 'content_block_start', index, content_block },
          ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
          { type: 'content_block_stop', index },
        ]),
      ],
      closing: [
        { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: usage.output } },
        { type: 'message_stop' },
      ],
    };
  },

  errorBody: ({ status, type = errorTypes[status] ?? 'api_error', code, message }) => ({
    type: 'error',
    error: { type, message, ...(code && { details: { error_code: code } }) },
  }),

  errorEvent: () => ({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }),
};

function partOf(role: 'user' | 'assistant', each: z.infer<typeof block>): Part {
  if (each.type === 'tool_use') return { kind: 'call', id: each.id };
  if (each.type === 'tool_result') return { kind: 'result', id: each.tool_use_id, text: each.content };
  return { kind: role, text: each.type === 'text' ? each.text : '' };
}

/** Each block's start, then its deltas. */
function blocksOf({ thinking, text, calls }: Answer): object[][] {
  const blocks: object[][] = [];
  if (thinking) {
    blocks.push([
      { type: 'thinking', thinking: '', signature: '' },
      { type: 'thinking_delta', thinking },
      { type: 'signature_delta', signature: 'signed' },
    ]);
  }
  if (text) blocks.push([{ type: 'text', text: '' }, ...halves(text).map((text) => ({ type: 'text_delta', text }))]);
  for (const { id, name, arguments: json } of calls) {
    const deltas = halves(json).map((partial_json) => ({ type: 'input_json_delta', partial_json }));
    blocks.push([{ type: 'tool_use', id, name, input: {} }, ...deltas]);
  }
  return blocks;
}
