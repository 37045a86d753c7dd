import { chatGptLogin } from '../../../workers/agents/programs/chatgpt-login.ts';
import type { AgentSpec } from '../../../workers/protocol/specs.ts';
import type { Settings } from '../../settings/settings.ts';
import { type Finding, ok, problem, warning } from './finding.ts';

/** The variables that people expect each provider's tools to pick up. */
const providers = {
  anthropic: { title: 'Anthropic', usual: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'] },
  openai: { title: 'OpenAI', usual: ['OPENAI_API_KEY', 'CODEX_API_KEY', 'CHATGPT_TOKEN'] },
};
const makers = { claude: providers.anthropic, codex: providers.openai };

function valueIn(name: string): string {
  return process.env[name]?.trim() ?? '';
}

/** Which variable an agent will use, and so who pays. */
export function tryCredential(spec: AgentSpec, { agents }: Settings): Finding {
  if (spec.kind === 'command') {
    if (!spec.key_env) return ok('It is given no key.');
    return valueIn(spec.key_env)
      ? ok(`It is given ${spec.key_env}.`)
      : problem(`${spec.key_env} is not set. Export it.`);
  }
  const { title, usual } = spec.kind === 'model' ? providers[spec.provider] : makers[spec.cli];
  const credential = valueIn(spec.key_env);
  if (!credential && spec.base_url) return ok(`${spec.key_env} is not set, so the server at base_url gets no key.`);

  const unused = usual.filter((name) => valueIn(name) && !agents.some((agent) => agent.spec.key_env === name));
  const stray = unused.map((name) => `${name} is set, but no agent uses it. If it should pay, name it in key_env.`);
  if (!credential) return problem([`${spec.key_env} is not set. Export it.`, ...stray].join('\n'));

  const account = subscriptionOf(spec, credential) ?? `that key's ${title} API account, by the token`;
  const bill = spec.base_url
    ? `${spec.key_env} goes to the server at base_url.`
    : `It uses ${spec.key_env}, and so bills ${account}.`;
  return stray.length > 0 ? warning([bill, ...stray].join('\n')) : ok(bill);
}

/** Throws if a ChatGPT login has expired. */
function subscriptionOf(spec: AgentSpec, credential: string): string | undefined {
  if (spec.kind !== 'program') return undefined;
  if (spec.cli === 'codex') return chatGptLogin(spec, credential) && 'your ChatGPT subscription';
  const subscribed = spec.key_env === 'CLAUDE_CODE_OAUTH_TOKEN' || credential.startsWith('sk-ant-oat');
  return subscribed ? 'your Claude subscription' : undefined;
}
