import type { AgentSpec } from '../protocol/specs.ts';
import type { Agent, AgentContext } from './agent.ts';
import { commandAgent } from './command.ts';

export async function createAgent(spec: AgentSpec, context: AgentContext): Promise<Agent> {
  switch (spec.kind) {
    case 'command':
      return commandAgent(spec, context);
    case 'model':
      return (await import('./built-in/agent.ts')).builtInAgent(spec, context);
    case 'program':
      return (await import('./programs/agent.ts')).programAgent(spec, context);
  }
}
