import { isOnPath } from '../on-path.ts';

export interface KnownAgent {
  name: string;
  /** Its value in nightjar.yaml. */
  keys: string;
  /** The variable that it pays with. */
  variable: string;
  /** How to come by that, as a step for the user. */
  step: string;
  program?: { name: string; versionArgument: string };
}

const sonnet: KnownAgent = {
  name: 'sonnet',
  keys: '{ provider: anthropic, model: claude-sonnet-5-6 }',
  variable: 'ANTHROPIC_API_KEY',
  step: 'Export ANTHROPIC_API_KEY, or choose another agent in nightjar.yaml.',
};

/** Subscriptions first: of two credentials, the one that is not billed by the token. */
const known: KnownAgent[] = [
  {
    name: 'claude',
    keys: '{ cli: claude, key_env: CLAUDE_CODE_OAUTH_TOKEN }',
    variable: 'CLAUDE_CODE_OAUTH_TOKEN',
    step: 'Run `claude setup-token`, and export what it prints as CLAUDE_CODE_OAUTH_TOKEN.',
    program: { name: 'claude', versionArgument: 'CLAUDE_CODE_VERSION' },
  },
  {
    name: 'codex',
    keys: '{ cli: codex, key_env: CHATGPT_TOKEN }',
    variable: 'CHATGPT_TOKEN',
    step: 'Run `codex login`, then `export CHATGPT_TOKEN=$(jq -r .tokens.access_token ~/.codex/auth.json)`.',
    program: { name: 'codex', versionArgument: 'CODEX_VERSION' },
  },
  sonnet,
  {
    name: 'gpt',
    keys: '{ provider: openai, model: gpt-6.3-astra, price: { input: 8, output: 40, cache_read: 0.4 } }',
    variable: 'OPENAI_API_KEY',
    step: 'Export OPENAI_API_KEY.',
  },
];

export function hasCredential({ variable }: KnownAgent): boolean {
  return Boolean(process.env[variable]?.trim());
}

/** The one to use, and then the others at hand. */
export function agentsAtHand(): [KnownAgent, ...KnownAgent[]] {
  const atHand = known.filter((agent) => (agent.program ? isOnPath(agent.program.name) : hasCredential(agent)));
  const chosen = atHand.find(hasCredential) ?? atHand[0] ?? sonnet;
  return [chosen, ...atHand.filter((agent) => agent !== chosen)];
}
