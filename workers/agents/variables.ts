import { type Provider, providerOf, providers } from '../protocol/providers.ts';
import type { CommandAgentSpec } from '../protocol/specs.ts';
import type { AgentContext, Round } from './agent.ts';

/** What a `command` or `acp` agent is told in its environment: its task, and its key or else the way to the gateway. */
export function variablesFor(
  { key_env, api }: CommandAgentSpec,
  { variables, placeholder, sandbox }: AgentContext,
  round: Round,
): Record<string, string> {
  const key = placeholder ?? (key_env && process.env[key_env]);
  const own = { ...variables, NIGHTJAR_ROUND: String(round.number), ...(key_env && key && { [key_env]: key }) };
  if (!api || !placeholder) return own;
  const { keyVariable, urlVariable, url, envForUrl }: Provider = providers[providerOf(api)];
  return {
    ...own,
    ...envForUrl,
    [keyVariable]: placeholder,
    [urlVariable]: `${sandbox.gatewayUrl}${url.endsWith('/v1') ? '/v1' : ''}`,
  };
}

/** The values of these variables of the host, as far as they are set. */
export function valuesOf(names: string[]): Record<string, string> {
  return Object.fromEntries(
    names.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]])),
  );
}
