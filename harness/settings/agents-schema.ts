import { z } from 'zod';
import { programNamed, programs } from '../../workers/agents/programs/programs.ts';
import { hasBadReference, variablesIn } from '../../workers/lib/references.ts';
import { isHeaderValue } from '../../workers/models/headers.ts';
import {
  apiNames,
  builtInProviders,
  efforts,
  type ProviderName,
  providerOf,
  providers,
} from '../../workers/protocol/providers.ts';
import type { AgentSpec } from '../../workers/protocol/specs.ts';
import { amount, choice, command, count, mapping, notMapping, text, variableName, word } from '../yaml/fields.ts';
import { resolveAccount } from './account.ts';
import { address, badReference, type Variables } from './addresses.ts';
import type { AgentSettings } from './settings.ts';

const builtInKeys = ['provider', 'api', 'context', 'seed'] as const;
const modelKeys = ['provider', 'context', 'seed', 'cli', 'model', 'effort'] as const;

const price = mapping({
  input: amount.describe('Input that is not cached.'),
  output: amount.describe('Output.'),
  cache_read: amount.optional().describe('Input read from the cache. Default: as `input`.'),
  cache_write: amount.optional().describe('Input written to the cache. Default: as `input`.'),
});

/** These frame the request, and are the HTTP client's to set. */
const framingHeaders =
  /^(host|connection|upgrade|expect|keep-alive|content-length|(transfer|accept|content)-encoding)$/i;

function headers({ used }: Variables): z.ZodType<Record<string, string>> {
  return z.record(z.string(), text, notMapping).superRefine((written, context) => {
    for (const [name, value] of Object.entries(written)) {
      const refuse = (message: string): void => context.addIssue({ code: 'custom', path: [name], message });
      if (!/^[A-Za-z0-9][\w-]*$/.test(name)) refuse('is not the name of a header. Use letters, digits, `_` and `-`.');
      else if (framingHeaders.test(name)) refuse('is set by nightjar itself. Remove it.');
      else if (hasBadReference(value)) refuse(badReference);
      else if (!isHeaderValue(value)) refuse('is not one line of ASCII text, as a header must be. Retype it.');
      for (const variable of variablesIn(value)) used?.add(variable);
    }
  });
}

export function agentsSchema(variables: Variables): z.ZodType<AgentSettings[]> {
  const agent = mapping({
    provider: choice(...builtInProviders)
      .optional()
      .describe('The API that the built-in agent calls. Needs `model`.'),
    cli: choice(...Object.keys(programs))
      .optional()
      .describe('Runs Claude Code or Codex in place of the built-in agent.'),
    model: word
      .optional()
      .describe("The provider's name for the model. With `cli` it is optional, and may be an alias."),
    api: choice(...apiNames, 'none')
      .optional()
      .describe(
        'anthropic has only `messages`. openai has `responses` (the default), and `chat` for compatible servers. ' +
          'A `command` or `acp` agent with an `api` goes through the gateway, and only those may have `gemini`. ' +
          "A provider's usual `key_env` implies its `api`. `none` passes the key itself.",
      ),
    base_url: address('http', variables)
      .optional()
      .describe(
        "A server other than the provider's own. It ends in `/v1` for openai and Codex, but not for " +
          'anthropic or `gemini`. It gets a key only if `key_env` names one. Default: `ANTHROPIC_BASE_URL`, `OPENAI_BASE_URL` ' +
          "or `GOOGLE_GEMINI_BASE_URL`, for the provider's usual key variables.",
      ),
    headers: headers(variables)
      .optional()
      .describe(
        'HTTP headers for each request to the model. Values may name variables, which are read ' +
          'where the agent runs, and count as secrets.',
      ),
    price: price
      .optional()
      .describe(
        'USD per million tokens. Default: the offline table of genai-prices, which lags behind new models. ' +
          'With neither, the cost is an estimate at $10 and $50. A server with no key and no `price` is free.',
      ),
    context: count(1)
      .optional()
      .describe(
        "The model's context window in tokens, for the built-in agent. Default: the price table's, else " +
          '128000. Set it for a local model.',
      ),
    effort: choice(...efforts)
      .optional()
      .describe(
        "How much the model thinks. It also turns thinking on where that is off. Default: the model's or the " +
          "program's own. `none` and `minimal` are for openai and Codex only.",
      ),
    seed: count(0).optional().describe('Sent with each request. Only `api: chat` takes one.'),
    command: command
      .optional()
      .describe(
        'A shell command that is the agent. It gets the prompt on standard input. It runs in the workspace, ' +
          'so a script must be committed or under `sandbox.mounts`.',
      ),
    acp: command
      .optional()
      .describe('A shell command that starts an Agent Client Protocol program, such as `gemini --acp`.'),
    key_env: variableName
      .optional()
      .describe(
        'The variable that holds the API key or subscription token. Default: `ANTHROPIC_API_KEY`, `OPENAI_API_KEY` or ' +
          '`GEMINI_API_KEY`. There is no default with a `base_url` of another server than that key is for, or for a ' +
          '`command` or `acp` without `api`. No login on disk is read.',
      ),
    weight: amount
      .prefault(1)
      .describe("The agent's share of the random draw. With 0 it works only when a task or a role names it."),
    concurrency: count(1)
      .optional()
      .describe('How many attempts the agent may work on at once. Default: no limit of its own.'),
  }).transform(({ weight, concurrency, ...keys }, context) => {
    const refuse = (path: string[], message: string): never => {
      context.addIssue({ code: 'custom', path, message });
      return z.NEVER;
    };
    const settled = (spec: AgentSpec): AgentSettings => ({ spec, weight, concurrency });
    const checkEffort = (provider: ProviderName): void => {
      const known: readonly string[] = providers[provider].efforts;
      if (keys.effort && !known.includes(keys.effort))
        refuse(['effort'], `must suit ${provider}. Write one of ${known.join(', ')}.`);
    };
    const accountAt = (provider: ProviderName) => resolveAccount(provider, keys, variables, context);
    const { provider, cli, model, key_env, ...rest } = keys;
    const kind = keys.acp === undefined ? 'command' : 'acp';
    const script = keys[kind];
    if (script !== undefined) {
      const { headers, price } = keys;
      // Such a key has a bill, so its requests are to be counted.
      const implied = Object.values(providers).find(({ keyVariable }) => keyVariable === key_env)?.apis[0];
      const api = keys.api === 'none' ? undefined : (keys.api ?? implied);
      for (const key of [...modelKeys, 'command' as const].filter((key) => key !== kind && keys[key] !== undefined))
        refuse(
          [key],
          `means nothing to an agent that is ${kind === 'acp' ? 'an `acp` program' : 'a `command`'}. Remove one of the two.`,
        );
      for (const key of (['base_url', 'headers', 'price'] as const).filter((key) => !api && keys[key] !== undefined))
        refuse([key], `means nothing to an agent that is a \`${kind}\` without \`api\`. Add \`api\`, or remove it.`);
      const account = api ? accountAt(providerOf(api)) : { key_env };
      return settled({ kind, name: '', command: script, api, headers, price, ...account });
    }
    if (cli) {
      for (const key of builtInKeys.filter((key) => keys[key] !== undefined)) {
        refuse([key], 'means nothing to an agent that has a `cli`. Remove one of the two.');
      }
      checkEffort(programNamed(cli).provider);
      const { headers, price, effort } = rest;
      const account = accountAt(programNamed(cli).provider);
      return settled({ kind: 'program', name: '', cli, model: model ?? null, effort, headers, price, ...account });
    }
    // An unknown key, already reported, is the likely reason for a missing one.
    if (context.issues.length > 0) return z.NEVER;
    if (!provider)
      return refuse([], 'does not say what to run. Give it `provider` and `model`, or `cli`, `acp` or `command`.');
    if (!model) return refuse(['model'], "is missing. Add the provider's name for the model.");
    checkEffort(provider);
    const { apis } = providers[provider];
    const api = keys.api ?? apis[0];
    if (api === 'none' || !apis.some((known) => known === api))
      return refuse(['api'], `must suit ${provider}. Write ${apis.join(' or ')}.`);
    if (keys.seed !== undefined && api !== 'chat') return refuse(['seed'], 'is taken only by `api: chat`. Remove it.');
    return settled({ ...rest, kind: 'model', name: '', provider, model, api, ...accountAt(provider) });
  });

  return z.record(z.string(), agent, notMapping).transform((byName, context) => {
    if (context.issues.length > 0) return z.NEVER;
    const agents = Object.entries(byName).map(([name, agent]) => ({ ...agent, spec: { ...agent.spec, name } }));
    for (const name of Object.keys(byName).filter((name) => !/^[A-Za-z0-9][\w.-]*$/.test(name))) {
      const message = 'is not a usable name. Use letters, digits, `.`, `_` and `-`.';
      context.addIssue({ code: 'custom', path: [name], message });
    }
    if (agents.length === 0) context.addIssue('is empty. Add one, such as `mine: { command: ./my-agent.sh }`.');
    else if (agents.every(({ weight }) => weight === 0))
      context.addIssue('all have weight 0, so none can be drawn. Give one a weight.');
    return agents;
  });
}
