// What an error from a provider means. It has no side effects.

import { z } from 'zod';
import { oneLine } from '../lib/text.ts';
import { Fault } from '../protocol/faults.ts';

/** `transient` and `rate_limit` may pass. Any other would only come again. */
type Kind = 'too_long' | 'blocked' | 'money' | 'key' | 'proxy' | 'model' | 'rate_limit' | 'rejected' | 'transient';

export interface ProviderError {
  kind: Kind;
  /** What the provider, or the network, said. */
  message: string;
  /** How long the provider asks us to wait, in milliseconds. */
  wait?: number;
  /** The most tokens that it takes in one request, if it says. */
  limit?: number;
}

interface Rule {
  kind: Kind;
  statuses?: number[];
  /** Matches the error's type, code or class. An error in mid-stream has these but no status. */
  label?: RegExp;
  /** Where nothing else tells the causes of these statuses apart. 0 stands for no status. */
  message?: [statuses: number[], RegExp];
}

const badRequest = [400, 413, 422];

/** The codes with which safety checks stop one conversation, and would let another task's through. */
export const blockedCodes =
  /^(invalid_prompt|bio_policy|cyber_policy|(misalignment|content)_policy_violation|content_filter)$/;

/** The first match wins. A 403 or a 429 has its usual meaning only if no earlier rule knows better. */
const rules: Rule[] = [
  {
    kind: 'money',
    statuses: [402],
    label: /^(billing_error|insufficient_quota|credit_balance_exhausted)$|spend_?limit|_usage_limit_exceeded$/i,
    message: [badRequest, /credit balance is too low|You have reached your specified/i],
  },
  { kind: 'blocked', label: blockedCodes, message: [[403], /requires moderation|input was flagged/i] },
  { kind: 'proxy', label: /^bad_proxy$/, message: [[0], /^Proxy (response \(40[37]\)|Authentication Required)/] },
  {
    kind: 'key',
    statuses: [401, 403],
    label: /^(authentication_error|permission_error|invalid_api_key)$/,
    message: [badRequest, /API key (not valid|expired)|pass a valid API key/i],
  },
  { kind: 'model', statuses: [404], label: /^(not_found_error|model_not_found)$/ },
  // One request is larger than a whole minute's allowance, so no wait is long enough.
  { kind: 'too_long', message: [[0, 429], /\bRequest too large\b/i] },
  { kind: 'rate_limit', statuses: [429], label: /^(rate_limit_error|rate_limit_exceeded|slow_down)$/ },
  {
    kind: 'too_long',
    statuses: [413],
    label: /^(context_length_exceeded|exceed_context_size_error|request_too_large)$/,
    message: [badRequest, /prompt is too long|context (length|size|window|limit)|input token count.* exceeds/i],
  },
  { kind: 'transient', statuses: [408, 409] },
];

const text = z.string().optional().catch(undefined);

/** The error's JSON, for what only some servers send. */
const bodySchema = z
  .object({
    /** OpenRouter and Google put the status here, and in mid-stream there is no other. */
    code: z.int().min(400).max(599).optional().catch(undefined),
    message: text,
    /** OpenRouter's. `raw` is what the provider behind it said. */
    metadata: z.object({ error_type: text, raw: text, flagged_input: text }).optional().catch(undefined),
    /** Google's, with a delay such as `17s`. */
    details: z
      .array(z.object({ retryDelay: text }))
      .optional()
      .catch(undefined),
  })
  .catch({});

/** The fields that the two SDKs' errors, and the error events of a stream, have among them. */
const errorFieldsSchema = z
  .object({
    status: z.number().optional().catch(undefined),
    name: text,
    type: text,
    code: text,
    errorCode: text,
    message: text,
    apiMessage: text,
    // Not z.instanceof: naming `Headers` at start-up loads Node's whole HTTP client.
    headers: z
      .custom<Headers>((value) => value instanceof Headers)
      .optional()
      .catch(undefined),
    cause: z.unknown().optional(),
    error: bodySchema,
  })
  .catch({ error: {} });

export function classifyError(error: unknown, now: number): ProviderError {
  const { name, type, code, errorCode, headers, error: body, ...outer } = innermost(error);
  const { metadata, details = [] } = body;
  const status = outer.status ?? body.code ?? 0;
  const said = outer.apiMessage ? `${outer.status ?? ''} ${outer.apiMessage}`.trim() : outer.message || body.message;
  const message = [said || code || 'no reason given', metadata?.raw].filter(Boolean).join(': ');
  const labels = [name, type, code, errorCode, metadata?.error_type, metadata?.flagged_input && 'content_filter'];
  const rule = rules.find(
    (rule) =>
      rule.statuses?.includes(status) ||
      labels.some((label) => label && rule.label?.test(label)) ||
      (rule.message?.[0].includes(status) && rule.message[1].test(message)),
  );
  const ourMistake = status >= 400 && status < 500;
  return {
    kind: rule?.kind ?? (ourMistake ? 'rejected' : 'transient'),
    message,
    wait: retryAfter(headers, details.find(({ retryDelay }) => retryDelay)?.retryDelay, now),
    limit: Number(/\bLimit:? (\d+), Requested/.exec(message)?.[1]) || undefined,
  };
}

/** The innermost cause is the one that names the refused connection or the bad certificate. */
function innermost(error: unknown): z.infer<typeof errorFieldsSchema> {
  const fields = errorFieldsSchema.parse(error);
  return fields.cause ? innermost(fields.cause) : fields;
}

function retryAfter(headers: Headers | undefined, delay: string | undefined, now: number): number | undefined {
  const after = headers?.get('retry-after') || undefined;
  const readings = [
    Number(headers?.get('retry-after-ms') || undefined),
    Number(after) * 1000,
    Date.parse(after ?? '') - now,
    Number.parseFloat(delay ?? '') * 1000,
  ];
  return readings.find((wait) => Number.isFinite(wait) && wait >= 0);
}

// Faults that read the same whether nightjar met them itself or an agent program reported them.

/** Enough for a provider's sentence, and not for a proxy's error page. */
const longestQuote = 300;

/** A provider's message on one short line. Redact it first, or the cut could leave half a key. */
export function shortMessage(message: string): string {
  return oneLine(message, longestQuote);
}

/** The same, to stand inside a sentence of ours. */
export function inBrackets(message: string): string {
  return `(${shortMessage(message).replace(/\.$/, '')})`;
}

export function noCredit(agent: string, message: string): Fault {
  return new Fault(
    'auth',
    `The account of agent ${agent} has no credit left, or has reached its spend cap ${inBrackets(message)}.`,
  );
}

export function keyRefused(agent: string, message: string, remedy: string): Fault {
  return new Fault('auth', `The provider refused agent ${agent} ${inBrackets(message)}: ${remedy}.`);
}

export function unavailable(agent: string, message: string, retryAt?: number): Fault {
  return new Fault('provider', `The provider of agent ${agent} is unavailable ${inBrackets(message)}.`, { retryAt });
}

export function rejected(agent: string, message: string): Fault {
  return new Fault('provider', `The provider rejected a request of agent ${agent} ${inBrackets(message)}.`);
}
