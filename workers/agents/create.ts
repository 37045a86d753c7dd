import type { AgentSpec, CommandAgentSpec, ProgramAgentSpec } from '../protocol/specs.ts';
import type { Agent, AgentContext } from './agent.ts';
import { commandAgent } from './command.ts';
import { usesLogin } from './programs/programs.ts';

export async function createAgent(spec: AgentSpec, context: AgentContext): Promise<Agent> {
  if (spec.kind === 'model') return (await import('./built-in/agent.ts')).builtInAgent(spec, context);
  const isKeptOut =
    spec.kind === 'program' ? context.sandbox.spec.network === 'allowlist' && !usesLogin(spec) : spec.api;
  if (!isKeptOut) return inSandbox(spec, context);
  return (await import('./behind-gateway.ts')).behindGateway(spec, context, (inner) => inSandbox(spec, inner));
}

async function inSandbox(spec: ProgramAgentSpec | CommandAgentSpec, context: AgentContext): Promise<Agent> {
  if (spec.kind === 'program') return (await import('./programs/agent.ts')).programAgent(spec, context);
  return spec.kind === 'acp' ? (await import('./acp/agent.ts')).acpAgent(spec, context) : commandAgent(spec, context);
}
