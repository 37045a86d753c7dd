import { shellQuote } from '../../lib/shell.ts';
import { claudeReader } from './claude-events.ts';
import { type Program, retries, stateFolder } from './program.ts';

/** `sandbox.env` may hold one of these for the project's own use, and it could win over ours. */
const credentialNames = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];

const flags = [
  '--print --output-format stream-json --verbose',
  // Bypassing permissions is refused to root.
  '--permission-mode acceptEdits --permission-prompts none --allowedTools Bash,Read,Edit,Write,WebFetch,WebSearch',
  // These would move the work out of the workspace, or put it off until after the result.
  '--disallowedTools EnterWorktree,ExitWorktree,CronCreate,CronDelete,CronList,ScheduleWakeup,Monitor,Workflow',
  `--setting-sources '' --strict-mcp-config --settings '{"disableAllHooks":true}'`,
  // Without the project's settings, this is what still loads CLAUDE.md.
  '--add-dir "$PWD"',
];

const variables = {
  CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_MAX_RETRIES: String(retries),
  DISABLE_AUTOUPDATER: '1',
};

export const claude: Program = {
  title: 'Claude Code',
  package: '@anthropic-ai/claude-code',
  converse({ spec, credential }) {
    const subscription = spec.key_env === 'CLAUDE_CODE_OAUTH_TOKEN' || credential.startsWith('sk-ant-oat');
    const ours = subscription ? 'CLAUDE_CODE_OAUTH_TOKEN' : 'ANTHROPIC_API_KEY';
    return ({ resume, costLeft }) => {
      const options = [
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
        echo 'unset ${ours}' >"$CLAUDE_ENV_FILE"
        if [ -f AGENTS.md ] && [ ! -f CLAUDE.md ]; then set -- --append-system-prompt-file AGENTS.md; fi
        claude ${[...flags, ...options].filter(Boolean).join(' ')} "$@"`;
      return { script, env: { ...variables, [ours]: credential }, read: claudeReader() };
    };
  },
};
