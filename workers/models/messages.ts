// Anthropic Messages.
import Anthropic from '@anthropic-ai/sdk';
import type { AdapterSetup, ApiAdapter, Reply, Turn } from './adapter.ts';
import { cacheMarker, withCacheMarker } from './adapter.ts';
import { sdkClient } from './transport.ts';

const stops: Record<string, Reply['stop']> = {
  max_tokens: 'cut_off',
  schema_enforcement_failed: 'cut_off',
  pause_turn: 'paused',
  refusal: 'refused',
  model_context_window_exceeded: 'too_long',
};

export function messagesAdapter(setup: AdapterSetup): ApiAdapter<Anthropic.MessageParam> {
  return {
    encode,
    async request(messages, transport) {
      const client = sdkClient(setup, transport, (options) => new Anthropic({ ...options, streamIdleTimeout: null }));
      const stream = client.messages.stream(
        {
          model: setup.spec.model,
          max_tokens: setup.maxOutput,
          ...thinkingFor(setup.spec.effort),
          tools: setup.tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })),
          // This marker serves every task of the night. The other follows the end of the history.
          system: [{ type: 'text', text: setup.system, ...cacheMarker }],
          messages: messages.map((each, at) => (at === messages.length - 1 ? withCacheMarker(each) : each)),
        },
        { signal: transport.signal },
      );
      // The SDK completes arguments that were cut off, so keep them as they came.
      const written: string[] = [];
      stream.on('streamEvent', (event) => {
        if (event.type !== 'content_block_delta' || event.delta.type !== 'input_json_delta') return;
        written[event.index] = (written[event.index] ?? '') + event.delta.partial_json;
      });
      const message = await stream.finalMessage();
      // The API sends empty text, and empty messages, but does not take them back.
      const content = message.content.filter((block) => block.type !== 'text' || block.text.trim());
      // Nor a message that ends in thinking, as one does that was cut off there.
      while (content.at(-1)?.type.endsWith('thinking')) content.pop();
      return { reply: decode(message, written), items: content.length ? [{ role: 'assistant', content }] : [] };
    },
  };
}

/** Some models think only when asked. The settings refuse the levels that this API lacks. */
function thinkingFor(
  effort: AdapterSetup['spec']['effort'],
): Pick<Anthropic.MessageCreateParams, 'thinking' | 'output_config'> {
  if (!effort || effort === 'none' || effort === 'minimal') return {};
  return { thinking: { type: 'adaptive' }, output_config: { effort } };
}

function encode({ results, text }: Turn): Anthropic.MessageParam[] {
  const content: Anthropic.ContentBlockParam[] = results.map((result) => ({
    type: 'tool_result',
    tool_use_id: result.id,
    content: result.text,
    ...(result.failed && { is_error: true }),
  }));
  if (text) content.push({ type: 'text', text });
  return content.length ? [{ role: 'user', content }] : [];
}

function decode({ content, stop_reason, usage }: Anthropic.Message, written: string[]): Reply {
  if (!stop_reason) throw new Error('the reply ended early');
  return {
    text: content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n'),
    calls: content.flatMap((block, index) =>
      block.type === 'tool_use'
        ? [{ id: block.id, name: block.name, arguments: written[index] || JSON.stringify(block.input) }]
        : [],
    ),
    stop: stops[stop_reason] ?? 'done',
    tokens: {
      input: usage.input_tokens ?? 0,
      output: usage.output_tokens,
      cache_read: usage.cache_read_input_tokens ?? 0,
      cache_write: usage.cache_creation_input_tokens ?? 0,
    },
  };
}
