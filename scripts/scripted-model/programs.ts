// The formats as agent programs speak them. They send far more kinds of item than nightjar's own clients,
// so only what a script looks at is read.

import { z } from 'zod';
import { messages } from '../../harness/demo/scripted-model/messages.ts';
import type { Format, Part } from '../../harness/demo/scripted-model/script.ts';
import type { ApiName } from '../../workers/protocol/providers.ts';
import { chat } from './chat.ts';
import { responses } from './responses.ts';

const text = z.union([
  z.string(),
  z.array(z.object({ text: z.string().default('') })).transform((blocks) => blocks.map((each) => each.text).join('\n')),
]);

const block = z.object({
  type: z.string(),
  text: z.string().default(''),
  id: z.string().default(''),
  tool_use_id: z.string().default(''),
  content: text.default(''),
});
const blocks = z.preprocess(
  (given) => (typeof given === 'string' ? [{ type: 'text', text: given }] : given),
  z.array(block),
);

const fromClaude = z.object({
  model: z.string(),
  system: text.default(''),
  tools: z.array(z.object({ name: z.string() })).default([]),
  messages: z.array(z.object({ role: z.string(), content: blocks })),
});

const fromCodex = z.object({
  model: z.string(),
  instructions: z.string().default(''),
  input: z.array(
    z.object({
      type: z.string(),
      role: z.string().optional(),
      call_id: z.string().default(''),
      content: text.catch(''),
      output: text.default(''),
    }),
  ),
});

const fromChatProgram = z.object({
  model: z.string(),
  messages: z.array(
    z.object({
      role: z.string(),
      content: text.catch(''),
      tool_call_id: z.string().default(''),
      tool_calls: z.array(z.object({ id: z.string() })).default([]),
    }),
  ),
});

function said(role: string | undefined, words: string): Part[] {
  return role === 'user' || role === 'assistant' ? [{ kind: role, text: words }] : [];
}

export const programFormats: Partial<Record<ApiName, Format>> = {
  messages: {
    ...messages,
    read(body) {
      const request = fromClaude.parse(body);
      const parts = request.messages.flatMap(({ role, content }) =>
        content.flatMap((each): Part[] => {
          if (each.type === 'tool_use') return [{ kind: 'call', id: each.id }];
          if (each.type === 'tool_result') return [{ kind: 'result', id: each.tool_use_id, text: each.content }];
          return said(role, each.text);
        }),
      );
      return { model: request.model, system: request.system, tools: request.tools.map(({ name }) => name), parts };
    },
  },
  chat: {
    ...chat,
    read(body) {
      const { model, messages } = fromChatProgram.parse(body);
      const parts = messages.flatMap(({ role, content, tool_call_id: id, tool_calls: calls }): Part[] =>
        role === 'tool'
          ? [{ kind: 'result', id, text: content }]
          : [...said(role, content), ...calls.map(({ id }) => ({ kind: 'call' as const, id }))],
      );
      return { model, system: '', tools: [], parts };
    },
  },
  responses: {
    ...responses,
    read(body) {
      const { model, instructions, input } = fromCodex.parse(body);
      const parts = input.flatMap(({ type, role, call_id: id, content, output }): Part[] => {
        if (type === 'function_call' || type === 'custom_tool_call') return [{ kind: 'call', id }];
        if (type.endsWith('_call_output')) return [{ kind: 'result', id, text: output }];
        return said(role, content);
      });
      return { model, system: instructions, tools: [], parts };
    },
  },
};
