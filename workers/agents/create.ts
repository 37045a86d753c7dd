import type { AgentSpec, CommandAgentSpec, ProgramAgentSpec } from '../protocol/specs.ts';
import type { Agent, AgentContext } from './agent.ts';
import { commandAgent } from './command.ts';
import { usesLogin } from './programs/programs.ts';

export async function createAgent(spec: AgentSpec, context: AgentContext): Promise<Agent> {
  if (spec.kind === 'model') return (await import('./built-in/agent.ts')).builtInAgent(spec, context);
  if (!getsPlaceholder(spec)) return inSandbox(spec, context);
  return (await import('./behind-gateway.ts')).behindGateway(spec, context, (inner) => inSandbox(spec, inner));
}

/** Whether the gateway holds its key. A subscription's token stays in the vendor's own program. */
export function getsPlaceholder(spec: AgentSpec): boolean {
  if (spec.kind === 'model') return false;
  return spec.kind === 'program' ? !usesLogin(spec) : spec.api !== undefined;
}

async function inSandbox(spec: ProgramAgentSpec | CommandAgentSpec, context: AgentContext): Promise<Agent> {
  if (spec.kind === 'program') return (await import('./programs/agent.ts')).programAgent(spec, context);
  return spec.kind === 'acp' ? (await import('./acp/agent.ts')).acpAgent(spec, context) : commandAgent(spec, context);
}
