import { longestTimeout } from '../lib/clock.ts';
import type { Line, WireSetup } from './wire.ts';

const officialUrls = { anthropic: 'https://api.anthropic.com', openai: 'https://api.openai.com/v1' };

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
      baseURL: setup.spec.base_url ?? officialUrls[setup.spec.provider],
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
