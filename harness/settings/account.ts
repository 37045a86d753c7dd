// A key goes only where its owner sent it: to the `base_url` beside its `key_env`, or to the server that the environment
// pairs it with.
import type { z } from 'zod';
import { isSameServer, urlVariableFor } from '../../workers/protocol/keys.ts';
import { type ProviderName, providers } from '../../workers/protocol/providers.ts';
import { address, type Variables } from './addresses.ts';

interface Account {
  base_url?: string;
  key_env?: string;
}

/** Fills in what was not written. With no `key_env` in the result, no key is sent. */
export function resolveAccount(
  provider: ProviderName,
  { base_url, key_env }: Account,
  variables: Variables,
  context: z.RefinementCtx,
): Account {
  const { keyVariable, url } = providers[provider];
  const variable = urlVariableFor(key_env ?? keyVariable, variables.values);
  if (base_url) {
    const isItsServer = isSameServer(base_url, (variable && variables.values[variable]?.trim()) || url);
    return { base_url, key_env: key_env ?? (isItsServer ? keyVariable : undefined) };
  }
  const paired = variable ? address('http', variables).safeParse(`\${${variable}}`) : undefined;
  if (paired?.error)
    context.addIssue(`would use the server in ${variable}, which is not a web URL. Correct or unset it.`);
  return { base_url: paired?.data, key_env: key_env ?? keyVariable };
}
