// Reads the output of `claude --output-format stream-json`.
import { z } from 'zod';
import type { Account, Run, Trouble, Usage, Verdict } from './program.ts';

const count = z.number().nonnegative().catch(0);
const blocks = z
  .array(z.object({ type: z.string(), id: z.string().optional(), tool_use_id: z.string().optional() }))
  .catch([]);

const reply = z.object({
  type: z.literal('assistant'),
  error: z.string().nullish(),
  message: z.object({
    id: z.string(),
    model: z.string(),
    content: blocks,
    usage: z.object({
      input_tokens: count,
      output_tokens: count,
      cache_read_input_tokens: count,
      cache_creation_input_tokens: count,
    }),
  }),
});

const modelUsage = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  costUSD: z.number().optional(),
  costBasis: z.string().optional(),
});

const result = z.object({
  type: z.literal('result'),
  session_id: z.string(),
  is_error: z.boolean(),
  result: z.string().catch(''),
  stop_reason: z.string().nullish(),
  terminal_reason: z.string().nullish(),
  api_error: z.string().nullish(),
  // `modelUsage` and `total_cost_usd` include the earlier runs of a resumed conversation.
  model_usage_since_last_result: z.record(z.string(), modelUsage).optional(),
});

const eventSchema = z.discriminatedUnion('type', [
  reply,
  result,
  z.object({ type: z.literal('user'), message: z.object({ content: blocks }) }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('api_retry'),
    error: z.string(),
    error_status: z.number().nullish(),
  }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: z.string(), resetsAt: z.number().optional() }),
  }),
]);

/** By the `error` of the last reply. Any other is the provider's. */
const troubles: Record<string, Trouble['kind']> = {
  authentication_failed: 'key',
  billing_error: 'money',
  model_not_found: 'model',
};

export function claudeReader(): Run['read'] {
  const replies = new Set<string>();
  let confirmed: Usage[] = [];
  let error: string | undefined;
  let resetsAt: number | undefined;

  function readReply({ message, ...event }: z.infer<typeof reply>, account: Account): void {
    error = event.error ?? undefined;
    if (error) return;
    account.retrying = undefined;
    for (const { type, id } of message.content) if (type === 'tool_use' && id) account.tools.add(id);
    // Each block of a reply is an event of its own, with the same usage. Its output is counted only in the result.
    if (replies.has(message.id)) return;
    replies.add(message.id);
    const { model, usage } = message;
    const tokens = {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cache_read: usage.cache_read_input_tokens,
      cache_write: usage.cache_creation_input_tokens,
    };
    account.usage.push({ model, tokens });
  }

  function verdictOf(event: z.infer<typeof result>): Verdict {
    const words = event.result;
    if (event.stop_reason === 'refusal') return { kind: 'refused' };
    if (!event.is_error) return { kind: 'answer', words };
    if (event.terminal_reason === 'prompt_too_long') return { kind: 'too_long' };
    if (event.terminal_reason === 'budget_exhausted') return { kind: 'over_budget' };
    if (event.terminal_reason !== 'api_error') return { kind: 'cut_short' };
    if (event.api_error === 'usage_limit_reached') {
      return { kind: 'trouble', trouble: { kind: 'usage_limit', words, retryAt: resetsAt && resetsAt * 1000 } };
    }
    return { kind: 'trouble', trouble: { kind: troubles[error ?? ''] ?? 'provider', words } };
  }

  return (json, account) => {
    const event = eventSchema.safeParse(json).data;
    switch (event?.type) {
      case 'assistant':
        return readReply(event, account);
      case 'user':
        for (const { tool_use_id } of event.message.content) account.tools.delete(tool_use_id ?? '');
        return;
      case 'system':
        account.retrying = `${event.error_status ?? ''} ${event.error}`.trim();
        return;
      case 'rate_limit_event':
        resetsAt = event.rate_limit_info.status === 'rejected' ? event.rate_limit_info.resetsAt : undefined;
        return;
      case 'result': {
        const exact = Object.entries(event.model_usage_since_last_result ?? {}).map(usageOf);
        confirmed = exact.length > 0 ? [...confirmed, ...exact] : account.usage;
        account.usage = [...confirmed];
        account.session = event.session_id;
        account.verdict = verdictOf(event);
      }
    }
  };
}

function usageOf([model, usage]: [string, z.infer<typeof modelUsage>]): Usage {
  const tokens = {
    input: usage.inputTokens,
    output: usage.outputTokens,
    cache_read: usage.cacheReadInputTokens,
    cache_write: usage.cacheCreationInputTokens,
  };
  // It makes up a price for a model that it does not know.
  const cost = usage.costBasis === 'unknown' ? undefined : usage.costUSD;
  return { model, tokens, cost };
}
