// Which key an agent has, and which server this machine's environment says that it is for.
import { Fault } from './faults.ts';
import { providers } from './providers.ts';

interface Account {
  name: string;
  key_env?: string;
  base_url?: string;
}

export function keyOf({ key_env }: Pick<Account, 'key_env'>): string | undefined {
  return (key_env && process.env[key_env]?.trim()) || undefined;
}

/** The variable that sends this key to a server other than its provider's, if one is set. */
export function urlVariableFor(keyVariable: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const provider = Object.values(providers).find(({ pairedKeys }) => pairedKeys.some((name) => name === keyVariable));
  const url = provider && env[provider.urlVariable]?.trim();
  return url && !isSameServer(url, provider.url) ? provider.urlVariable : undefined;
}

export function isSameServer(one: string, other: string): boolean {
  return URL.canParse(one) && URL.canParse(other) && new URL(one).origin === new URL(other).origin;
}

/** The key to send. A server at `base_url` may need none. */
export function keyToSend(account: Account): string | undefined {
  const { name, key_env = 'key_env', base_url } = account;
  const key = keyOf(account);
  if (base_url) return key;
  if (!key) throw new Fault('auth', `Agent ${name} has no key: set ${key_env}.`);
  // Only on a worker, whose environment is not the one that the settings were read in.
  const variable = urlVariableFor(key_env);
  if (!variable) return key;
  throw new Fault(
    'auth',
    `On this machine ${key_env} is for the server in ${variable}: give agent ${name} that base_url.`,
  );
}
