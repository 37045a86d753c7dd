import { stringify } from 'yaml';
import type { SuggestedAgent } from './agents.ts';
import type { Commands } from './project-kind.ts';

interface Choices extends Commands {
  branch: string;
  /** Only where the usual folder is taken. */
  tasks?: string;
  agents: [SuggestedAgent, ...SuggestedAgent[]];
  sandbox: Record<string, string>;
  /** The test commands of the project's CI. */
  inCi: string[];
}

function yaml(keys: object): string {
  return stringify(keys, { lineWidth: 0 }).trimEnd();
}

function commented(heading: string, text: string): string {
  return text && `${heading}\n${text}`.replace(/^/gm, '# ').concat('\n');
}

export function settingsText({ branch, tasks, setup, suite, cache, inCi, agents, sandbox }: Choices): string {
  const offer = cache
    ? stringify({ cache }, { lineWidth: 0, collectionStyle: 'flow' }).replace(/^\{ | \}\n$/g, '')
    : '';
  const [chosen, ...others] = agents;
  const entry = ({ name, keys, variable }: SuggestedAgent): string => `${name}: ${keys} # pays with ${variable}`;
  return `
# Where changes land.
${yaml({ branch, tasks })}

# Prepares a fresh checkout, with a network and a private HOME.
${setup ? yaml({ setup }) : '# setup: ./install-dependencies.sh'}
${commented('With this, setup runs only when a file under `key` changes:', offer)}
# Every change must pass this, with no network.
${yaml({ suite })}
${commented('Your CI runs these tests:', inCi.map((command) => `  ${command}`).join('\n'))}
# Each task draws one of these.
agents:
${[`  ${entry(chosen)}`, ...others.map((agent) => `  # ${entry(agent)}`)].join('\n')}

${yaml({ sandbox })}

# limits: { run_cost: 20 } # USD a night. A new model may need a price under agents
# notify:
#   email: { to: me@example.com, smtp: "\${SMTP_URL}" }
`;
}

export function exampleText({ test }: Commands): string {
  return `
# An example, which \`hold\` keeps from running. The file's name is the task's id.
hold: true
spec: |
  slugify() drops accented letters. It should turn them into their plain forms:
  "Crème brûlée" becomes "creme-brulee".
# Fails before the change, and passes after it.
${yaml({ test })}
# A test that you have written, committed or not. The agent cannot alter it, and it lands with the change.
# given: path/to/the/test
`;
}
