import { acpPrograms } from '../../../workers/agents/acp/programs.ts';
import { programs } from '../../../workers/agents/programs/programs.ts';
import { urlVariableFor } from '../../../workers/protocol/keys.ts';
import { type BuiltInProvider, builtInProviders, providers } from '../../../workers/protocol/providers.ts';
import { isOnPath } from '../on-path.ts';

export interface SuggestedAgent {
  name: string;
  /** Its value in nightjar.yaml. */
  keys: string;
  /** The variable that holds its credential. */
  variable: string;
  /** Tells the user how to set that variable. */
  howToLogIn: string;
  /** For an agent program: the build argument of docker/Dockerfile that installs it. */
  dockerArgument?: string;
  /** For an ACP program. */
  npmPackage?: string;
}

/** The server that the user's other tools send this key to. A URL that may hold a secret stays in its variable. */
function baseUrlKey(keyVariable: string): string {
  const variable = urlVariableFor(keyVariable);
  if (!variable) return '';
  const url = process.env[variable]?.trim() ?? '';
  const isPlain = /^https?:\/\/[^\s@?$]+$/.test(url);
  return `, base_url: ${JSON.stringify(isPlain ? url : `\${${variable}}`)}`;
}

function modelAgent(provider: BuiltInProvider): SuggestedAgent {
  const { suggested, keyVariable } = providers[provider];
  const server = baseUrlKey(keyVariable);
  return {
    name: suggested.name,
    keys: `{ provider: ${provider}, ${suggested.keys}${server && `, key_env: ${keyVariable}${server}`} }`,
    variable: keyVariable,
    howToLogIn: `Export ${keyVariable}, or choose another agent in nightjar.yaml.`,
  };
}

export function hasCredential({ variable }: SuggestedAgent): boolean {
  return Boolean(process.env[variable]?.trim());
}

/** The agent to use, then the others that were found. Subscriptions come first: they are not billed by the token. */
export function detectAgents(): [SuggestedAgent, ...SuggestedAgent[]] {
  const installed = Object.entries(programs)
    .filter(([name]) => isOnPath(name))
    .map(([name, { subscription, dockerArgument }]): SuggestedAgent => {
      const { variable, howToLogIn } = subscription;
      const server = baseUrlKey(variable);
      return { name, keys: `{ cli: ${name}, key_env: ${variable}${server} }`, variable, howToLogIn, dockerArgument };
    });
  const others = Object.entries(acpPrograms)
    .filter(([name]) => isOnPath(name))
    .flatMap(
      ([name, { command, keyVariable: variable, api, package: npmPackage, modelVariable }]): SuggestedAgent[] => {
        const server = api ? baseUrlKey(variable) : '';
        const model = modelVariable && /^[\w./:@-]*\w$/.exec(process.env[modelVariable]?.trim() ?? '')?.[0];
        // Its own model would be asked of a server that lacks it.
        if (modelVariable && !model && !server) return [];
        const keys = `{ acp: ${command}${model ? ` --model=${model}` : ''}, key_env: ${variable}${api ? `, api: ${api}${server}` : ''} }`;
        const howToLogIn = `Export ${variable}, or choose another agent in nightjar.yaml.`;
        return [{ name, keys, variable, npmPackage, howToLogIn }];
      },
    );
  const found = [...installed, ...others, ...builtInProviders.map(modelAgent).filter(hasCredential)];
  const chosen = found.find(hasCredential) ?? found[0] ?? modelAgent(builtInProviders[0]);
  return [chosen, ...found.filter((agent) => agent !== chosen)];
}
