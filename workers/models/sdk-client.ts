import { longestTimeout } from '../lib/clock.ts';
import { providers } from '../protocol/providers.ts';
import type { Line, WireSetup } from './wire.ts';

interface SdkOptions {
  apiKey: string;
  baseURL: string;
  fetch: typeof fetch;
  maxRetries: number;
  timeout: number;
  logLevel: 'off';
}

/**
 * Makes an SDK client that knows only what the spec says. Both SDKs read the environment in their constructors, and
 * some of it, such as extra headers, cannot be overridden by an option. So they are shown an empty one.
 */
export function sdkClient<Client>(setup: WireSetup, line: Line, make: (options: SdkOptions) => Client): Client {
  const environment = process.env;
  process.env = {};
  try {
    return make({
      // With no key at all, one SDK refuses to start and the other looks for a login on disk.
      apiKey: setup.key ?? 'none',
      baseURL: setup.spec.base_url ?? providers[setup.spec.provider].url,
      fetch: line.fetch,
      // The SDKs would retry an empty account, and sleep through an abort.
      maxRetries: 0,
      // The stall deadline in line.ts is the one that counts.
      timeout: longestTimeout,
      logLevel: 'off',
    });
  } finally {
    process.env = environment;
  }
}
