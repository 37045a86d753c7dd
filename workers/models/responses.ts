// OpenAI Responses.
import { createHash } from 'node:crypto';
import OpenAI from 'openai';
import { toResponseInputItems } from 'openai/lib/responses/ResponseInputItems';
import type { Response, ResponseInputItem } from 'openai/resources/responses/responses';
import type { AdapterSetup, ApiAdapter, Reply, Turn } from './adapter.ts';
import { openaiTokens } from './adapter.ts';
import { sdkClient } from './transport.ts';

export function responsesAdapter(setup: AdapterSetup): ApiAdapter<ResponseInputItem> {
  return {
    encode,
    async request(input, transport) {
      const client = sdkClient(setup, transport, (options) => new OpenAI(options));
      // The raw stream, because the SDK's helper adds fields to the items that the API does not take back.
      const events = await client.responses.create(
        {
          model: setup.spec.model,
          stream: true,
          store: false,
          include: ['reasoning.encrypted_content'],
          max_output_tokens: setup.maxOutput,
          reasoning: setup.spec.effort && { effort: setup.spec.effort },
          // Requests with one key go to one cache.
          prompt_cache_key: createHash('sha256').update(setup.system).digest('hex').slice(0, 32),
          tools: setup.tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
          instructions: setup.system,
          input,
        },
        { signal: transport.signal },
      );
      for await (const event of events) {
        if (event.type === 'error') throw event;
        if (event.type === 'response.failed') throw event.response.error ?? new Error('the response failed');
        if (event.type !== 'response.completed' && event.type !== 'response.incomplete') continue;
        const items = toResponseInputItems(event.response.output);
        // Reasoning is only taken back together with the item that it led to.
        while (items.at(-1)?.type === 'reasoning') items.pop();
        return { reply: decode(event.response, setup.maxOutput), items };
      }
      throw new Error('the reply ended early');
    },
  };
}

function encode({ results, text }: Turn): ResponseInputItem[] {
  const items = results.map(
    (result): ResponseInputItem => ({ type: 'function_call_output', call_id: result.id, output: result.text }),
  );
  return text ? [...items, { role: 'user', content: text }] : items;
}

function decode({ output, status, incomplete_details, usage }: Response, maxOutput: number): Reply {
  const parts = output.flatMap((item) => (item.type === 'message' ? item.content : []));
  const refused = incomplete_details?.reason === 'content_filter' || parts.some((part) => part.type === 'refusal');
  // llama-server calls a reply completed that it has cut off.
  const stop = status === 'incomplete' || usage?.output_tokens === maxOutput ? 'cut_off' : 'done';
  return {
    text: parts.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('\n'),
    calls: output.flatMap((item) =>
      item.type === 'function_call' ? [{ id: item.call_id, name: item.name, arguments: item.arguments }] : [],
    ),
    stop: refused ? 'refused' : stop,
    tokens: usage ? openaiTokens(usage.input_tokens, usage.output_tokens, usage.input_tokens_details) : null,
  };
}
