// Reads the output of `codex exec --json`, and the notes from its session file that are passed on with it.
import { z } from 'zod';
import { openaiTokens } from '../../models/openai-tokens.ts';
import { noTokens, type Tokens } from '../../protocol/spend.ts';
import type { Account, Run, Trouble, Verdict } from './program.ts';

export const sessionNotes = ['token_usage_record', 'token_count', 'task_complete'];

const count = z.number().nonnegative().catch(0);
/** Of the whole conversation so far. */
const total = z
  .object({ input_tokens: count, cached_input_tokens: count, cache_write_input_tokens: count, output_tokens: count })
  .transform((usage) =>
    openaiTokens(usage.input_tokens, usage.output_tokens, {
      cached_tokens: usage.cached_input_tokens,
      cache_write_tokens: usage.cache_write_input_tokens,
    }),
  );

/** A name, or a name with an HTTP status under it. */
const errorClass = z.union([
  z.string(),
  z
    .record(z.string(), z.object({ http_status_code: z.number().nullish() }))
    .transform((named) => String(Object.values(named)[0]?.http_status_code)),
]);
const limitWindow = z.object({ used_percent: z.number(), resets_at: z.number().nullish() }).nullish();
const item = z.object({ id: z.string(), type: z.string(), text: z.string().optional() });

const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.completed'), usage: total }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({
    type: z.literal('token_usage_record'),
    payload: z.object({ model: z.string().optional(), thread_token_usage: total }),
  }),
  z.object({
    type: z.literal('event_msg'),
    payload: z.object({
      error: z.object({ codex_error_info: errorClass }).nullish(),
      rate_limits: z.object({ primary: limitWindow, secondary: limitWindow }).nullish(),
    }),
  }),
]);

/** By the class of a failed turn. Any other is the provider's. */
const troubles: Record<string, Trouble['kind']> = {
  401: 'key',
  402: 'money',
  403: 'key',
  404: 'model',
  unauthorized: 'key',
  model_not_found: 'model',
  api_key_spend_limit_exceeded: 'money',
  project_spend_limit_exceeded: 'money',
  organization_spend_limit_exceeded: 'money',
};

/** The provider's safety checks have stopped this conversation, and would let another task's through. */
const refusals = ['invalid_prompt', 'bio_policy', 'cyber_policy'];

/** Gives a reader for each run of one conversation. */
export function codexReader(subscription: boolean): () => Run['read'] {
  const counted: Tokens = { ...noTokens };
  let model: string | undefined;

  function countUpTo(sum: Tokens, account: Account): void {
    const tokens = { ...counted };
    for (const kind of Object.keys(counted) as (keyof Tokens)[]) {
      tokens[kind] = Math.max(sum[kind] - counted[kind], 0);
      counted[kind] += tokens[kind];
    }
    if (Object.values(tokens).some(Boolean)) account.usage.push({ model, tokens });
  }

  return () => {
    let answer = '';
    const failure: Failure = {};
    return (json, account) => {
      const event = eventSchema.safeParse(json).data;
      switch (event?.type) {
        case 'thread.started':
          account.session = event.thread_id;
          break;
        case 'item.started':
          account.retrying = undefined;
          if (event.item.type !== 'todo_list') account.tools.add(event.item.id);
          break;
        case 'item.completed':
          account.retrying = undefined;
          account.tools.delete(event.item.id);
          if (event.item.type === 'agent_message') answer = event.item.text ?? '';
          break;
        case 'error':
          account.retrying = event.message;
          break;
        case 'token_usage_record':
          model = event.payload.model;
          countUpTo(event.payload.thread_token_usage, account);
          break;
        case 'event_msg': {
          const { error, rate_limits: limits } = event.payload;
          if (error) failure.kind = error.codex_error_info;
          if (limits) failure.retryAt = lastReset([limits.primary, limits.secondary]);
          break;
        }
        case 'turn.completed':
          countUpTo(event.usage, account);
          account.verdict = { kind: 'answer', words: answer };
          break;
        case 'turn.failed':
          failure.words = event.error.message;
      }
      // The notes may come before or after the event. Without the event they count for nothing.
      if (failure.words !== undefined) account.verdict = verdictOf(failure, subscription);
    };
  };
}

interface Failure {
  words?: string;
  kind?: string;
  retryAt?: number;
}

function lastReset(windows: z.infer<typeof limitWindow>[]): number | undefined {
  const resets = windows.flatMap((each) => (each?.resets_at && each.used_percent >= 100 ? each.resets_at * 1000 : []));
  return resets.length > 0 ? Math.max(...resets) : undefined;
}

function verdictOf({ words = '', kind = '', retryAt }: Failure, subscription: boolean): Verdict {
  if (kind === 'context_window_exceeded') return { kind: 'too_long' };
  if (refusals.includes(kind)) return { kind: 'refused' };
  if (kind !== 'usage_limit_exceeded')
    return { kind: 'trouble', trouble: { kind: troubles[kind] ?? 'provider', words } };
  // A key's spent credit has the same class as a plan's limit, but does not come back by itself.
  return { kind: 'trouble', trouble: { kind: subscription || retryAt ? 'usage_limit' : 'money', words, retryAt } };
}
