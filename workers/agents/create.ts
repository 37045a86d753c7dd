import type { AgentSpec, CommandAgentSpec, ProgramAgentSpec } from '../protocol/specs.ts';
import { acpProgramIn } from './acp/programs.ts';
import type { Agent, AgentContext } from './agent.ts';
import { commandAgent } from './command.ts';
import { instructionsPrompt } from './instructions.ts';
import { programNamed, usesLogin } from './programs/programs.ts';

export async function createAgent(spec: AgentSpec, context: AgentContext): Promise<Agent> {
  if (spec.kind === 'model') return (await import('./built-in/agent.ts')).builtInAgent(spec, context);
  const agent = getsPlaceholder(spec)
    ? await (await import('./behind-gateway.ts')).behindGateway(spec, context, (inner) => inSandbox(spec, inner))
    : await inSandbox(spec, context);
  const instructions = instructionsPrompt(context, programOf(spec)?.loads);
  if (!instructions) return agent;
  return { work: (round) => agent.work({ ...round, prompt: `${round.prompt}\n${instructions}\n` }) };
}

/** A command may start a known program with any settings. */
function programOf(spec: ProgramAgentSpec | CommandAgentSpec): { loads?: string[][] } | undefined {
  if (spec.kind === 'program') return programNamed(spec.cli);
  return spec.kind === 'acp' ? acpProgramIn(spec.command) : undefined;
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
