// What an error from a provider means. It has no side effects.

import { z } from 'zod';
import { clip } from '../lib/text.ts';
import { Fault } from '../protocol/faults.ts';

/** `transient` and `rate_limit` may pass in a second. A `rejected` request would only be rejected again. */
type Kind = 'too_long' | 'refused' | 'money' | 'key' | 'model' | 'rate_limit' | 'rejected' | 'transient';

export interface ProviderError {
  kind: Kind;
  /** What the provider, or the network, said. */
  message: string;
  /** How long the provider asks us to wait, in milliseconds. */
  wait?: number;
}

interface Rule {
  kind: Kind;
  statuses?: number[];
  /** Matches the error's type, code or class. An error in mid-stream has these but no status. */
  label?: RegExp;
  /** For a 400, 413 or 422, where nothing else tells the causes apart. */
  message?: RegExp;
}

/** The first match wins. Money comes before rate limits because both providers report it as a 429. */
const rules: Rule[] = [
  {
    kind: 'money',
    statuses: [402],
    label: /^(billing_error|insufficient_quota|credit_balance_exhausted)$|spend_?limit|_usage_limit_exceeded$/i,
    message: /credit balance is too low|You have reached your specified/i,
  },
  // OpenAI's safety checks report as an error what Anthropic's report as a stop reason.
  { kind: 'refused', label: /^(invalid_prompt|bio_policy|cyber_policy)$/ },
  { kind: 'key', statuses: [401, 403], label: /^(authentication_error|permission_error|invalid_api_key)$/ },
  { kind: 'model', statuses: [404], label: /^(not_found_error|model_not_found)$/ },
  { kind: 'rate_limit', statuses: [429], label: /^(rate_limit_error|rate_limit_exceeded|slow_down)$/ },
  {
    kind: 'too_long',
    statuses: [413],
    label: /^(context_length_exceeded|exceed_context_size_error|request_too_large)$/,
    message: /prompt is too long|context (length|size|window|limit)/i,
  },
  { kind: 'transient', statuses: [408, 409] },
];

const text = z.string().optional().catch(undefined);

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
    headers: z.instanceof(Headers).optional().catch(undefined),
    cause: z.unknown().optional(),
  })
  .catch({});

export function classifyError(error: unknown, now: number): ProviderError {
  const { status = 0, name, type, code, errorCode, message = '', headers } = errorFieldsSchema.parse(error);
  const labels = [name, type, code, errorCode].filter((label) => label !== undefined);
  const ourMistake = status >= 400 && status < 500;
  const rule = rules.find(
    (rule) =>
      rule.statuses?.includes(status) ||
      labels.some((label) => rule.label?.test(label)) ||
      ([400, 413, 422].includes(status) && rule.message?.test(message)),
  );
  return {
    kind: rule?.kind ?? (ourMistake ? 'rejected' : 'transient'),
    message: innermostMessage(error),
    wait: retryAfter(headers, now),
  };
}

/** The innermost cause is the one that names the refused connection or the bad certificate. */
function innermostMessage(error: unknown): string {
  const { status, apiMessage, message, code, cause } = errorFieldsSchema.parse(error);
  if (cause) return innermostMessage(cause);
  return apiMessage ? `${status ?? ''} ${apiMessage}`.trim() : message || code || 'no reason given';
}

function retryAfter(headers: Headers | undefined, now: number): number | undefined {
  const after = headers?.get('retry-after') || undefined;
  const readings = [
    Number(headers?.get('retry-after-ms') || undefined),
    Number(after) * 1000,
    Date.parse(after ?? '') - now,
  ];
  return readings.find((wait) => Number.isFinite(wait) && wait >= 0);
}

// Faults that read the same whether nightjar met them itself or an agent program reported them.

/** Enough for a provider's sentence, and not for a proxy's error page. */
const longestQuote = 300;

/** A provider's message on one short line. Redact it first, or the cut could leave half a key. */
export function shortMessage(message: string): string {
  return clip(message.replace(/\s+/g, ' '), longestQuote);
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
