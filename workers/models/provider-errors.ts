// What an error from a provider means, whether an SDK threw it, the gateway saw it or an agent program reported it.

import { z } from 'zod';
import { isRecord, parseJson } from '../lib/json.ts';
import { type Redact, redactorOfVariables } from '../lib/redact.ts';
import { oneLine } from '../lib/text.ts';
import { Fault } from '../protocol/faults.ts';
import { keyOf } from '../protocol/keys.ts';
import type { AgentSpec } from '../protocol/specs.ts';
import { headerVariables } from './headers.ts';
import type { Retries } from './retries.ts';

/** `plan` is a subscription's limit. */
type Kind =
  'too_long' | 'blocked' | 'money' | 'plan' | 'key' | 'proxy' | 'model' | 'rate_limit' | 'rejected' | 'transient';

export interface ProviderError {
  kind: Kind;
  /** What the provider, or the network, said. */
  message: string;
  /** How long the provider asks us to wait, in milliseconds. */
  wait?: number;
  /** When a plan's limit ends, in epoch milliseconds. */
  resetsAt?: number;
  /** The most tokens that it takes in one request, if it says. */
  limit?: number;
}

/** Whether it is worth asking again within minutes. */
export function mayPass({ kind }: ProviderError): boolean {
  return kind === 'transient' || kind === 'rate_limit';
}

interface Rule {
  kind: Kind;
  statuses?: number[];
  /** Matches the error's type, code or class, or an agent program's name for it. An error in mid-stream has these but no status. */
  label?: RegExp;
  /** Where nothing else tells the causes of these statuses apart. 0 stands for no status. */
  message?: [statuses: number[], RegExp];
}

const badRequest = [400, 413, 422];

/** The first match wins. A 403 or a 429 has its usual meaning only if no earlier rule knows better. */
const rules: Rule[] = [
  {
    kind: 'money',
    statuses: [402],
    label: /^(billing_error|insufficient_quota|credit_balance_exhausted)$|spend_?limit|_usage_limit_exceeded$/i,
    message: [badRequest, /credit balance is too low|You have reached your specified/i],
  },
  { kind: 'plan', label: /^usage_limit_reached$/ },
  // Safety checks stop one conversation, and would let another task's through.
  {
    kind: 'blocked',
    label: /^(invalid_prompt|bio_policy|cyber_policy|(misalignment|content)_policy_violation|content_filter)$/,
    message: [[403], /requires moderation|input was flagged/i],
  },
  { kind: 'proxy', label: /^bad_proxy$/, message: [[0], /^Proxy (response \(40[37]\)|Authentication Required)/] },
  {
    kind: 'key',
    statuses: [401, 403],
    label: /^(authentication_(error|failed)|permission_error|invalid_api_key|unauthorized)$/,
    message: [badRequest, /API key (not valid|expired)|pass a valid API key/i],
  },
  { kind: 'model', statuses: [404], label: /^(not_found_error|model_not_found)$/ },
  // One request is larger than a whole minute's allowance, so no wait is long enough.
  { kind: 'too_long', message: [[0, 429], /\bRequest too large\b/i] },
  { kind: 'rate_limit', statuses: [429], label: /^(rate_limit_error|rate_limit_exceeded|slow_down)$/ },
  {
    kind: 'too_long',
    statuses: [413],
    label: /^(context_(length|window)_exceeded|exceed_context_size_error|request_too_large|prompt_too_long)$/,
    message: [badRequest, /(prompt|input) is too long|context (length|size|window|limit)|input token count.* exceeds/i],
  },
  { kind: 'transient', statuses: [408, 409] },
  { kind: 'rejected', label: /^bad_request$/ },
];

/** In the words of OpenAI's rate limit, of llama-server, and of vLLM. */
const statedLimit = /(?<=\bLimit:? )\d+(?=, Requested)|(?<=available context size \(|maximum context length is )\d+/;

const text = z.string().optional().catch(undefined);

/** The error's JSON, for what only some servers send. */
const bodySchema = z
  .object({
    /** OpenRouter and Google put the status here, and in mid-stream there is no other. */
    code: z.int().min(400).max(599).optional().catch(undefined),
    message: text,
    /** OpenRouter's. `raw` is what the provider behind it said. */
    metadata: z.object({ error_type: text, raw: text, flagged_input: text }).optional().catch(undefined),
    /** Google's is a list, with a delay such as `17s`. Anthropic's is one object, with the exact cause. */
    details: z
      .preprocess((given) => [given].flat(), z.array(z.object({ retryDelay: text, error_code: text })))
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
  labels.push(...details.map(({ error_code }) => error_code));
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
    limit: Number(statedLimit.exec(message)?.[0]) || undefined,
  };
}

/** For an error that no SDK has read: the body of a reply, as text or JSON, or an event of a stream. */
export function classifyReply(body: unknown, status?: number, headers?: Headers): ProviderError {
  const written = typeof body === 'string' ? body : JSON.stringify(body);
  const json = parseJson(inUsualShape(written));
  const fields = isRecord(json) && isRecord(json.error) ? json.error : { message: written };
  const message = [status, fields.message].filter(Boolean).join(' ');
  return classifyError({ ...fields, message, status, headers, error: fields }, Date.now());
}

/**
 * The SDKs read only `{ error: { message } }`, and drop any other JSON. Google puts that in a list, vLLM and Mistral
 * leave out the outer object, and FastAPI says `detail`.
 */
export function inUsualShape(body: string): string {
  const [json] = [parseJson(body)].flat();
  if (!isRecord(json)) return body;
  if (isRecord(json.error)) return JSON.stringify(json);
  const said = json.message ?? json.error ?? json.detail ?? json;
  return JSON.stringify({ error: { ...json, message: typeof said === 'string' ? said : JSON.stringify(said) } });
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

/** A shorter `retry-after` is over before the scheduler's own pause is. In milliseconds. */
const shortestReset = 2000;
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

/** Some providers quote the key or the header that they refuse. */
export function redactorOfAgent(spec: AgentSpec, key = ''): Redact {
  return redactorOfVariables([...(spec.key_env ? [spec.key_env] : []), ...headerVariables(spec)], [key]);
}

export function quoteOf({ message }: ProviderError, spec: AgentSpec): string {
  return shortMessage(redactorOfAgent(spec)(message));
}

export function faultOfProvider(
  error: ProviderError,
  spec: AgentSpec,
  { hasHadReply }: Pick<Retries, 'hasHadReply'>,
): Fault {
  const { kind, wait } = error;
  const quote = inBrackets(quoteOf(error, spec));
  const agent = `agent ${spec.name}`;
  const retryAt = wait !== undefined && wait > shortestReset ? Date.now() + wait : undefined;
  switch (kind) {
    case 'money':
      return new Fault('auth', `The account of ${agent} has no credit left, or has reached its spend cap ${quote}.`);
    case 'plan':
      return new Fault('usage_limit', `The plan of ${agent} is used up for now ${quote}.`, {
        retryAt: error.resetsAt ?? retryAt,
      });
    case 'key': {
      const remedy = spec.key_env
        ? `${keyOf(spec) ? 'check' : 'set'} ${spec.key_env}`
        : 'it was sent no key, so name one in key_env';
      return new Fault('auth', `The provider refused ${agent} ${quote}: ${remedy}.`);
    }
    case 'proxy':
      return new Fault(
        'auth',
        `The proxy did not let ${agent} through ${quote}: check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.`,
      );
    case 'model': {
      const model = 'model' in spec && spec.model ? `Model ${spec.model}` : 'The model';
      return new Fault('auth', `${model} was not found ${quote}: check model and base_url of ${agent}.`);
    }
    case 'rate_limit':
      return new Fault(retryAt ? 'usage_limit' : 'provider', `The provider is limiting ${agent} ${quote}.`, {
        retryAt,
      });
    case 'transient':
      return new Fault('provider', `The provider of ${agent} is unavailable ${quote}.`, { retryAt });
    default: {
      if (hasHadReply) return new Fault('provider', `The provider rejected a request of ${agent} ${quote}.`);
      const remedy = 'check its model, effort, headers and base_url';
      return new Fault('provider', `The provider rejected the first request of ${agent} ${quote}: ${remedy}.`, {
        rejectedAtOnce: true,
      });
    }
  }
}
