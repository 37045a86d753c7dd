import { z } from 'zod';
import { shellQuote } from '../../lib/shell.ts';
import { classifyError } from '../../models/provider-errors.ts';
import { providers } from '../../protocol/providers.ts';
import {
  type Invocation,
  type Program,
  type RunResult,
  type RunState,
  retries,
  stateFolder,
  type Usage,
} from './program.ts';

const keyVariable = providers.anthropic.keyVariable;
const otherKeyVariables = ['ANTHROPIC_AUTH_TOKEN'];
const headersVariable = 'ANTHROPIC_CUSTOM_HEADERS';

const subscription: Program['subscription'] = {
  title: 'Claude',
  hosts: ['api.anthropic.com'],
  variable: 'CLAUDE_CODE_OAUTH_TOKEN',
  howToLogIn: 'Run `claude setup-token`, and export what it prints as CLAUDE_CODE_OAUTH_TOKEN.',
  isLogin: ({ key_env }, credential) => key_env === subscription.variable || credential.startsWith('sk-ant-oat'),
};

/** `sandbox.env` may hold one of these for the project's own use, and it could win over ours. */
const credentialNames = [keyVariable, ...otherKeyVariables, subscription.variable];

const flags = [
  // Without partial messages it prints nothing until a block is whole, which can take longer than `idle_time`.
  '--print --output-format stream-json --verbose --include-partial-messages',
  // Bypassing permissions is refused to root.
  '--permission-mode acceptEdits --permission-prompts none --allowedTools Bash,Read,Edit,Write,WebFetch,WebSearch',
  // These would move the work out of the workspace, or put it off until after the result.
  '--disallowedTools EnterWorktree,ExitWorktree,CronCreate,CronDelete,CronList,ScheduleWakeup,Monitor,Workflow',
  "--setting-sources '' --strict-mcp-config",
  // Without the project's settings, this is what still loads CLAUDE.md.
  '--add-dir "$PWD"',
];

const allow = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };

/**
 * In every mode it asks before some commands, such as `rm -rf $d/*`, and before writing files such as .npmrc.
 * In a sandbox the answer is yes. Without one, its own caution is all that protects the machine.
 */
const settings = {
  sandboxed: {
    hooks: {
      PermissionRequest: [{ hooks: [{ type: 'command', command: `echo ${shellQuote(JSON.stringify(allow))}` }] }],
    },
  },
  bare: { disableAllHooks: true },
};

/** These also hold secrets in pieces too small to redact. */
const partialMessages = /^\{"type":"stream_event".*\n?/gm;

const variables = {
  CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_MAX_RETRIES: String(retries),
  DISABLE_AUTOUPDATER: '1',
  // It passes a command's colour codes on to the model.
  NO_COLOR: '1',
};

export const claude: Program = {
  title: 'Claude Code',
  package: '@anthropic-ai/claude-code',
  oldestVersion: '2.1.330',
  dockerArgument: 'CLAUDE_CODE_VERSION',
  provider: 'anthropic',
  otherKeyVariables,
  reportsCost: true,
  loads: [['CLAUDE.md', 'AGENTS.md'], ['.claude/CLAUDE.md']],
  subscription,
  startConversation(spec, { credential, headers }, mcp) {
    const headerLines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
    const servers = Object.entries(mcp).map(([name, { command }]) => [
      name,
      { command: 'sh', args: ['-c', `unset ${credentialNames.join(' ')} ${headersVariable}; ${command}`] },
    ]);
    const ours = subscription.isLogin(spec, credential) ? subscription.variable : keyVariable;
    return ({ resume, costLeft, isSandboxed }) => {
      const options = [
        `--settings ${shellQuote(JSON.stringify(isSandboxed ? settings.sandboxed : settings.bare))}`,
        servers.length > 0 && `--mcp-config=${shellQuote(JSON.stringify({ mcpServers: Object.fromEntries(servers) }))}`,
        ...servers.map(([name]) => `--allowedTools=mcp__${name}`),
        spec.effort && `--effort=${spec.effort}`,
        spec.model && `--model=${shellQuote(spec.model)}`,
        resume && `--resume=${shellQuote(resume)}`,
        // It counts at list prices, which `price` overrules.
        costLeft !== undefined && !spec.price && `--max-budget-usd=${costLeft}`,
      ];
      const script = `
        unset ${credentialNames.filter((name) => name !== ours).join(' ')}
        ${spec.base_url ? `export ANTHROPIC_BASE_URL=${shellQuote(spec.base_url)}` : 'unset ANTHROPIC_BASE_URL'}
        export CLAUDE_CONFIG_DIR=${stateFolder}/claude CLAUDE_ENV_FILE=${stateFolder}/claude/before-each-command
        mkdir -p "$CLAUDE_CONFIG_DIR"
        echo 'unset ${ours} ${headersVariable}' >"$CLAUDE_ENV_FILE"
        if [ -f AGENTS.md ] && [ ! -f CLAUDE.md ]; then set -- --append-system-prompt-file AGENTS.md; fi
        claude ${[...flags, ...options].filter(Boolean).join(' ')} "$@"`;
      const env = { ...variables, [ours]: credential, [headersVariable]: headerLines.join('\n') };
      return { script, env, omit: partialMessages, readEvent: claudeReader() };
    };
  },
};

// The events of `claude --output-format stream-json`.

const count = z.number().nonnegative().catch(0);
const optionalText = z.string().optional().catch(undefined);
const blocks = z
  .array(z.object({ type: z.string(), id: z.string().optional(), tool_use_id: z.string().optional() }))
  .catch([]);

const replyEvent = z.object({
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

const resultEvent = z.object({
  type: z.literal('result'),
  session_id: z.string(),
  is_error: z.boolean(),
  result: z.string().catch(''),
  stop_reason: z.string().nullish(),
  terminal_reason: z.string().nullish(),
  api_error: z.string().nullish(),
  api_error_status: z.number().nullish(),
  permission_denials: z
    .array(
      z.object({ tool_name: z.string(), tool_input: z.object({ command: optionalText, file_path: optionalText }) }),
    )
    .catch([]),
  // `modelUsage` and `total_cost_usd` include the earlier runs of a resumed conversation.
  model_usage_since_last_result: z.record(z.string(), modelUsage).optional(),
});

const eventSchema = z.discriminatedUnion('type', [
  replyEvent,
  resultEvent,
  z.object({ type: z.literal('stream_event') }),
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

function claudeReader(): Invocation['readEvent'] {
  const replies = new Set<string>();
  let confirmed: Usage[] = [];
  let error: string | undefined;
  let resetsAt: number | undefined;

  function readReply({ message, ...event }: z.infer<typeof replyEvent>, state: RunState): void {
    error = event.error ?? undefined;
    if (error) return;
    state.retrying = undefined;
    for (const { type, id } of message.content) if (type === 'tool_use' && id) state.runningTools.add(id);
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
    state.usage.push({ model, tokens });
  }

  function resultOf(event: z.infer<typeof resultEvent>): RunResult {
    const message = event.result;
    if (event.stop_reason === 'refusal') return { kind: 'refused' };
    if (!event.is_error) return { kind: 'answer', words: message };
    if (event.terminal_reason === 'budget_exhausted') return { kind: 'over_budget' };
    const { terminal_reason: type, api_error: code, api_error_status: status } = event;
    if (type !== 'api_error' && type !== 'prompt_too_long') return { kind: 'cut_short' };
    const classed = classifyError({ status, name: error, type, code, message }, Date.now());
    return { kind: 'error', error: { ...classed, resetsAt: resetsAt && resetsAt * 1000 } };
  }

  return (json, state) => {
    const event = eventSchema.safeParse(json).data;
    switch (event?.type) {
      case 'assistant':
        return readReply(event, state);
      case 'stream_event':
        state.retrying = undefined;
        return;
      case 'user':
        for (const { tool_use_id } of event.message.content) state.runningTools.delete(tool_use_id ?? '');
        return;
      case 'system':
        state.retrying = `${event.error_status ?? ''} ${event.error}`.trim();
        return;
      case 'rate_limit_event':
        resetsAt = event.rate_limit_info.status === 'rejected' ? event.rate_limit_info.resetsAt : undefined;
        return;
      case 'result': {
        const exact = Object.entries(event.model_usage_since_last_result ?? {}).map(usageOf);
        confirmed = exact.length > 0 ? [...confirmed, ...exact] : state.usage;
        state.usage = [...confirmed];
        state.session = event.session_id;
        state.denied = event.permission_denials.map(
          ({ tool_name, tool_input: { command, file_path } }) => `${tool_name} ${command ?? file_path ?? ''}`,
        );
        state.result = resultOf(event);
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
  return { model, tokens, cost, isTotal: true };
}
