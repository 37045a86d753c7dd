// The providers' own tools send the key to the server in a variable such as ANTHROPIC_BASE_URL. nightjar does not,
// since a scheduled run or a worker would lack it, so a user who has set one must be told.
import { providerOfAgent } from '../../workers/agents/programs/programs.ts';
import { type ProviderName, providers } from '../../workers/protocol/providers.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';

/** Undefined if the variable is unset, or names the provider's own server. */
export function urlInEnvironment(provider: ProviderName): string | undefined {
  const { urlVariable, url } = providers[provider];
  const value = process.env[urlVariable]?.trim();
  return value && value.replace(/\/+$/, '') !== url ? value : undefined;
}

/** A warning, if there is cause for one. It does not quote the value, which may hold a secret. */
export function ignoredBaseUrl(spec: AgentSpec): string | undefined {
  const provider = providerOfAgent(spec);
  if (!provider || spec.base_url || !urlInEnvironment(provider)) return undefined;
  const { urlVariable, title } = providers[provider];
  return (
    `${urlVariable} is set, but agent ${spec.name} has no base_url, so ${spec.key_env} goes to ${title}'s own server. ` +
    `To use the other server, give the agent base_url: "\${${urlVariable}}".`
  );
}
