import { z } from 'zod';
import { isRecord, parseJson } from '../../lib/json.ts';
import { shellQuote } from '../../lib/shell.ts';
import { openaiTokens } from '../../models/adapter.ts';
import { classifyError, classifyReply } from '../../models/provider-errors.ts';
import { Fault } from '../../protocol/faults.ts';
import { providers } from '../../protocol/providers.ts';
import type { ProgramAgentSpec } from '../../protocol/specs.ts';
import { noTokens, type Tokens } from '../../protocol/spend.ts';
import { type Invocation, type Program, type RunResult, type RunState, retries, stateFolder } from './program.ts';

const credentialName = 'NIGHTJAR_CODEX_KEY';
const headerPrefix = 'NIGHTJAR_CODEX_HEADER_';
const officialUrls = { key: providers.openai.url, login: 'https://chatgpt.com/backend-api/codex' };

const settings = {
  model_provider: 'nightjar',
  check_for_update_on_startup: false,
  'analytics.enabled': false,
  // A login shell would reset PATH.
  allow_login_shell: false,
  // Their tokens would be counted in other conversations.
  'agents.enabled': false,
  'features.hooks': false,
  // It fetches a catalogue of them from GitHub and chatgpt.com at every start.
  'features.plugins': false,
  'features.unbounded_connection_retries': false,
  // A snapshot is a file with the environment in it.
  'features.shell_snapshot': false,
  'shell_environment_policy.exclude': [credentialName, `${headerPrefix}*`],
  // Only a provider of our own can have its retries limited.
  'model_providers.nightjar.name': 'nightjar',
  'model_providers.nightjar.env_key': credentialName,
  'model_providers.nightjar.request_max_retries': 0,
  'model_providers.nightjar.stream_max_retries': retries,
};

/** Codex gives an MCP server only the variables that are named. */
const proxyNames = ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]);

const sessionRecordTypes = ['token_usage_record', 'token_count', 'task_complete'];

/**
 * Codex prints neither the class of a fault nor its usage before the end: they are in its session file.
 * This passes on that file's new records before each event, from one process, so that no two lines mix.
 */
const relay = String.raw`
  notes() { grep -hsE ${shellQuote(`"type":"(${sessionRecordTypes.join('|')})"`)} "$CODEX_HOME"/sessions/*/*/*/*.jsonl; }
  seen=$(notes | wc -l)
  news() {
    new=$(notes | tail -n "+$((seen + 1))")
    [ -n "$new" ] || return 0
    printf '%s\n' "$new"
    seen=$((seen + $(printf '%s\n' "$new" | wc -l)))
  }
  relay() {
    trap '' INT TERM
    while IFS= read -r event; do news; printf '%s\n' "$event"; done
    news
  }`;

export const codex: Program = {
  title: 'Codex',
  package: '@openai/codex',
  dockerArgument: 'CODEX_VERSION',
  provider: 'openai',
  otherKeyVariables: ['CODEX_API_KEY'],
  reportsCost: false,
  loads: [['AGENTS.override.md', 'AGENTS.md']],
  subscription: {
    title: 'ChatGPT',
    hosts: ['chatgpt.com'],
    variable: 'CHATGPT_TOKEN',
    howToLogIn: 'Run `codex login`, then `export CHATGPT_TOKEN=$(jq -r .tokens.access_token ~/.codex/auth.json)`.',
    isLogin: (spec, credential) => chatGptLogin(spec, credential) !== undefined,
  },
  startConversation(spec, { credential, headers }, mcp) {
    // In variables, so that no value is in the script or in a file.
    const headerRows = Object.entries(headers).map(([name, value], n) => ({ name, value, variable: headerPrefix + n }));
    const servers = Object.entries(mcp).flatMap(([name, { command, env }]) =>
      Object.entries({ command: 'sh', args: ['-c', command], env_vars: [...env, ...proxyNames] }).map(
        ([key, value]) => [`mcp_servers.${name}.${key}`, value],
      ),
    );
    const login = chatGptLogin(spec, credential);
    const config = toml({
      ...settings,
      ...Object.fromEntries(servers),
      ...Object.fromEntries(
        headerRows.map(({ name, variable }) => [`model_providers.nightjar.env_http_headers.${name}`, variable]),
      ),
      model: spec.model ?? undefined,
      model_reasoning_effort: spec.effort,
      'model_providers.nightjar.base_url': spec.base_url ?? officialUrls[login ? 'login' : 'key'],
      'model_providers.nightjar.http_headers.ChatGPT-Account-ID': login?.account,
    });
    const env = {
      [credentialName]: credential,
      ...Object.fromEntries(headerRows.map(({ variable, value }) => [variable, value])),
    };
    const newRun = codexReader(login !== undefined);
    return ({ resume }) => {
      const flags = '--json --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox';
      const script = `
        unset CODEX_API_KEY CODEX_ACCESS_TOKEN
        export CODEX_HOME=${stateFolder}/codex
        mkdir -p "$CODEX_HOME"
        printf %s ${shellQuote(config)} >"$CODEX_HOME/config.toml"
        ${relay}
        { codex exec ${resume ? `resume ${shellQuote(resume)}` : ''} ${flags} -; echo $? >"$CODEX_HOME/status"; } | relay
        exit "$(cat "$CODEX_HOME/status")"`;
      return { script, env, readEvent: newRun() };
    };
  },
};

/** These values are spelt in TOML as they are in JSON. */
function toml(values: Record<string, string | number | boolean | string[] | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`).join('');
}

// Of a ChatGPT login, Codex gets the access token alone. A refresh token works once, so a copy that was used in a
// sandbox would sign the user out.

const claimsSchema = z.object({
  exp: z.number(),
  'https://api.openai.com/auth': z.object({ chatgpt_account_id: z.string() }),
});

/** The account of an access token, or undefined for an API key. */
function chatGptLogin({ name, key_env }: ProgramAgentSpec, credential: string): { account: string } | undefined {
  if (credential.startsWith('{')) {
    throw new Fault('auth', `${key_env} holds a whole login. Give agent ${name} only its tokens.access_token.`);
  }
  const payload = Buffer.from(credential.split('.')[1] ?? '', 'base64url');
  const claims = claimsSchema.safeParse(parseJson(payload.toString())).data;
  if (!claims) return undefined;
  if (claims.exp * 1000 <= Date.now()) {
    throw new Fault(
      'auth',
      `The ChatGPT login of agent ${name} has expired: run codex login, and set ${key_env} anew.`,
    );
  }
  return { account: claims['https://api.openai.com/auth'].chatgpt_account_id };
}

// The events of `codex exec --json`, and the records from its session file that are passed on with them.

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

/** Gives a reader for each run of one conversation. */
function codexReader(subscription: boolean): () => Invocation['readEvent'] {
  const counted: Tokens = { ...noTokens };
  let model: string | undefined;

  function countUpTo(sum: Tokens, state: RunState): void {
    const tokens = { ...counted };
    for (const kind of Object.keys(counted) as (keyof Tokens)[]) {
      tokens[kind] = Math.max(sum[kind] - counted[kind], 0);
      counted[kind] += tokens[kind];
    }
    if (Object.values(tokens).some(Boolean)) state.usage.push({ model, tokens });
  }

  return () => {
    let answer = '';
    const failure: Failure = {};
    return (json, state) => {
      const event = eventSchema.safeParse(json).data;
      switch (event?.type) {
        case 'thread.started':
          state.session = event.thread_id;
          break;
        case 'item.started':
          state.retrying = undefined;
          if (event.item.type !== 'todo_list') state.runningTools.add(event.item.id);
          break;
        case 'item.completed':
          state.retrying = undefined;
          state.runningTools.delete(event.item.id);
          if (event.item.type === 'agent_message') answer = event.item.text ?? '';
          break;
        case 'error':
          state.retrying = event.message;
          break;
        case 'token_usage_record':
          model = event.payload.model;
          countUpTo(event.payload.thread_token_usage, state);
          break;
        case 'event_msg': {
          const { error, rate_limits: limits } = event.payload;
          if (error) failure.kind = error.codex_error_info;
          if (limits) failure.retryAt = lastReset([limits.primary, limits.secondary]);
          break;
        }
        case 'turn.completed':
          countUpTo(event.usage, state);
          state.result = { kind: 'answer', words: answer };
          break;
        case 'turn.failed':
          failure.message = event.error.message;
      }
      // The session's records may come before or after the event. Without the event they count for nothing.
      if (failure.message !== undefined) state.result = resultOf(failure, subscription);
    };
  };
}

interface Failure {
  message?: string;
  kind?: string;
  retryAt?: number;
}

function lastReset(windows: z.infer<typeof limitWindow>[]): number | undefined {
  const resets = windows.flatMap((each) => (each?.resets_at && each.used_percent >= 100 ? each.resets_at * 1000 : []));
  return resets.length > 0 ? Math.max(...resets) : undefined;
}

function resultOf({ message = '', kind = '', retryAt }: Failure, subscription: boolean): RunResult {
  // A key's spent credit has the same class as a plan's limit, but does not come back by itself.
  if (kind === 'usage_limit_exceeded')
    return { kind: 'error', error: { kind: subscription || retryAt ? 'plan' : 'money', message, resetsAt: retryAt } };
  // Of a 400 it keeps only the body.
  if (isRecord(parseJson(message))) return { kind: 'error', error: classifyReply(message, 400) };
  return {
    kind: 'error',
    error: classifyError({ status: Number(kind) || undefined, code: kind, message }, Date.now()),
  };
}
