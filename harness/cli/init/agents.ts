import { programs } from '../../../workers/agents/programs/programs.ts';
import { type ProviderName, providerNames, providers } from '../../../workers/protocol/providers.ts';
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
}

function modelAgent(provider: ProviderName): SuggestedAgent {
  const { suggested, keyVariable } = providers[provider];
  return {
    name: suggested.name,
    keys: `{ provider: ${provider}, ${suggested.keys} }`,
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
      return { name, keys: `{ cli: ${name}, key_env: ${variable} }`, variable, howToLogIn, dockerArgument };
    });
  const found = [...installed, ...providerNames.map(modelAgent).filter(hasCredential)];
  const chosen = found.find(hasCredential) ?? found[0] ?? modelAgent(providerNames[0]);
  return [chosen, ...found.filter((agent) => agent !== chosen)];
}
