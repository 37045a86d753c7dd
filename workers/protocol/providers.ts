// All that differs by model provider. Each API of the built-in agent has an adapter in workers/models.

export const efforts = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
type Effort = (typeof efforts)[number];

export interface Provider {
  title: string;
  /** The first is the default. */
  apis: readonly [string, ...string[]];
  url: string;
  /** The default `key_env`. */
  keyVariable: string;
  /** Where its own tools look for another server. */
  urlVariable: string;
  /** The variables whose values they send to that server. */
  pairedKeys: readonly string[];
  /** What else they need in order to use another server. */
  envForUrl?: Record<string, string>;
  /** The values of `effort` that it takes. */
  efforts: readonly Effort[];
  /**
   * The agent that `init` writes when it finds that variable: its name, and its keys beside `provider`.
   * Absent where only the gateway serves the API.
   */
  suggested?: { name: string; keys: string };
}

/** `init` suggests the first one when it finds no key at all. */
export const providers = {
  anthropic: {
    title: 'Anthropic',
    apis: ['messages'],
    url: 'https://api.anthropic.com',
    keyVariable: 'ANTHROPIC_API_KEY',
    urlVariable: 'ANTHROPIC_BASE_URL',
    pairedKeys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
    efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
    suggested: { name: 'sonnet', keys: 'model: claude-sonnet-5-6' },
  },
  openai: {
    title: 'OpenAI',
    apis: ['responses', 'chat'],
    url: 'https://api.openai.com/v1',
    keyVariable: 'OPENAI_API_KEY',
    urlVariable: 'OPENAI_BASE_URL',
    pairedKeys: ['OPENAI_API_KEY'],
    efforts,
    suggested: { name: 'gpt', keys: 'model: gpt-6.3-astra' },
  },
  google: {
    title: 'Gemini',
    apis: ['gemini'],
    url: 'https://generativelanguage.googleapis.com',
    keyVariable: 'GEMINI_API_KEY',
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    // Or Gemini CLI does not count as logged in with a key.
    envForUrl: { GEMINI_CLI_AUTH_OVERRIDE: 'gemini-api-key' },
    pairedKeys: ['GEMINI_API_KEY'],
    efforts: [],
  },
} as const satisfies Record<string, Provider>;

export type ProviderName = keyof typeof providers;
export type ApiName = (typeof providers)[ProviderName]['apis'][number];

export const providerNames = Object.keys(providers) as [ProviderName, ...ProviderName[]];
export const apiNames: ApiName[] = [...new Set(Object.values(providers).flatMap(({ apis }) => apis))];

/** Those that the built-in agent can call. */
export const builtInProviders = ['anthropic', 'openai'] as const satisfies ProviderName[];
export type BuiltInProvider = (typeof builtInProviders)[number];
export type BuiltInApi = (typeof providers)[BuiltInProvider]['apis'][number];

export function providerOf(api: ApiName): ProviderName {
  return providerNames.find((name) => providers[name].apis.some((each) => each === api)) ?? providerNames[0];
}
