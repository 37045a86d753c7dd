import type { z } from 'zod';
import type { AgentSpec, ModelAgentSpec } from '../../workers/protocol/specs.ts';
import { mapping, word } from '../yaml/fields.ts';
import { quoted } from '../yaml/mistakes.ts';
import type { AgentSettings, Settings } from './settings.ts';

export const rolesSchema = mapping({
  write_tests: word
    .optional()
    .describe('The agent that writes the tests for a task that has none. It can be of any kind. Use your strongest.'),
  escalate: word
    .optional()
    .describe(
      'The agent that takes the last repair round, unless the task names its own agent. If it has a fault, ' +
        'the round goes back to the first agent.',
    ),
  review: word
    .optional()
    .describe('The agent that reviews each change after its first run. It needs `provider` and `model`.'),
  advise: word
    .optional()
    .describe(
      'The agent that comments on tasks in `check`, and drafts rewrites of set-aside tasks. It needs ' +
        '`provider` and `model`.',
    ),
});
type Names = z.output<typeof rolesSchema>;

/** Puts the agents in place of their names. */
export function resolveRoles(
  { roles, agents }: { roles: Names; agents: AgentSettings[] },
  context: z.RefinementCtx,
): Settings['roles'] {
  const refuse = (role: keyof Names, message: string): undefined =>
    void context.addIssue({ code: 'custom', path: ['roles', role], message });

  function agent(role: keyof Names): AgentSpec | undefined {
    const name = roles[role];
    // With a mistake among the agents, their names are not known.
    if (name === undefined || !Array.isArray(agents)) return undefined;
    const known = agents.map(({ spec }) => spec);
    return (
      known.find((spec) => spec.name === name) ??
      refuse(role, `names no agent. Use one of: ${known.map((spec) => spec.name).join(', ')}.`)
    );
  }

  function model(role: keyof Names): ModelAgentSpec | undefined {
    const spec = agent(role);
    if (!spec || spec.kind === 'model') return spec;
    return refuse(
      role,
      `needs an agent with \`provider\` and \`model\`, which ${quoted(spec.name)} is not. Add one, with \`weight: 0\`.`,
    );
  }

  return {
    write_tests: agent('write_tests'),
    escalate: agent('escalate'),
    review: model('review'),
    advise: model('advise'),
  };
}
