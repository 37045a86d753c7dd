import { stringify } from 'yaml';
import { placeholderSuite } from '../../check/unfit-commands.ts';
import type { CommitSettings } from '../../settings/commit-schema.ts';
import type { SuggestedAgent } from './agents.ts';
import type { Chosen } from './choose.ts';
import { asOneSetup, inTurn } from './plan.ts';
import { inFull } from './remarks.ts';

interface Choices {
  branch: string;
  /** Only where the usual folder is taken. */
  tasks?: string;
  agents: [SuggestedAgent, ...SuggestedAgent[]];
  sandbox: Record<string, string>;
  commit?: Partial<CommitSettings>;
  workers: number;
}

/** Each runs tests, and gets a core and 4 GB for that. With more than four, conflicts and rate limits eat the gain. */
export function workersFor({ cores, bytes }: { cores: number; bytes: number }): number {
  return Math.max(1, Math.min(4, cores, Math.round(bytes / 2 ** 32)));
}

function yaml(keys: object): string {
  return stringify(keys, { lineWidth: 0 }).trimEnd();
}

function commented(heading: string, text: string): string {
  return text && `${heading}\n${text}`.replace(/^/gm, '# ').concat('\n');
}

/** A setting cannot hold these, and `*` stands for them. */
const asPattern = (name: string): string => name.replace(/\p{Cc}+|\$\{/gu, '*');

function setting(comment: string, key: string, value: string | string[]): string {
  return value.length > 0 ? `# ${comment}\n${yaml({ [key]: value })}\n` : '';
}

export function settingsText(commands: Chosen, { branch, tasks, commit, agents, sandbox, workers }: Choices): string {
  const { setup, suite, lint, format, knownFailures, leftOut, untried } = commands;
  const [chosen, ...others] = agents;
  const entry = ({ name, keys, variable }: SuggestedAgent): string => `${name}: ${keys} # pays with ${variable}`;
  return `
# Where changes land.
${yaml({ branch, tasks })}
${commit ? `# As in the branch's history. A task's own \`title\` may bring another type, as in "feat(url): …".\n${yaml({ commit })}\n` : ''}
# Prepares a fresh checkout, with a network and a private HOME.
${setup.length > 0 ? yaml({ setup: asOneSetup(setup) }) : '# setup: ./install-dependencies.sh'}

# Every change must pass this, with no network.
${yaml({ suite: inTurn(suite) || placeholderSuite })}

${[
  setting(
    'These fail on the branch, in the sandbox. They hold nobody up.',
    'known_failures',
    knownFailures.map(asPattern),
  ),
  setting('What is checked beside the tests. Every change must pass each.', 'lint', lint),
  setting("Rewrites an agent's files before they are checked.", 'format', inTurn(format)),
  commented(
    'Left out. `nightjar check` names the steps of CI that are neither run above nor listed here.',
    inFull(leftOut).join('\n'),
  ),
  commented('`nightjar init` did not try these. `nightjar check` does.', inFull(untried).join('\n')),
]
  .map((part) => part && `${part}\n`)
  .join('')}# Each task draws one of these.
agents:
${[`  ${entry(chosen)}`, ...others.map((agent) => `  # ${entry(agent)}`)].join('\n')}

# This agent writes the tests for a task that has none. Its change then waits for \`nightjar approve\`.
roles:
  write_tests: ${chosen.name}

# How many agents work at once, and how many changes that are ready together may share a run of the suite.
${yaml({ workers, batch: workers })}

# After a change has passed, find the lines in it that no test notices.
mutation: true

${yaml({ sandbox })}

# limits: { run_cost: 40 } # USD a night. The default is 20
# notify:
#   email: { to: me@example.com, smtp: "\${SMTP_URL}" }
`;
}

export function exampleText(test: string): string {
  return `
# An example, which \`hold\` keeps from running. The file's name is the task's id.
hold: true
spec: |
  slugify() drops accented letters. It should turn them into their plain forms:
  "Crème brûlée" becomes "creme-brulee".
# Fails before the change, and passes after it. Without it, an agent writes the tests.
${yaml({ test })}
# A test that you have written, committed or not. The agent cannot alter it, and it lands with the change.
# given: path/to/the/test
`;
}
