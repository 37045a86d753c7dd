import { Fault } from '../../protocol/faults.ts';
import { keyOf } from '../../protocol/keys.ts';
import type { ProviderName } from '../../protocol/providers.ts';
import { providerOf } from '../../protocol/providers.ts';
import type { AgentSpec, ProgramAgentSpec } from '../../protocol/specs.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import type { Program } from './program.ts';

/** By the value of `cli`, which is also the executable's name. `init` prefers them in this order. */
export const programs: Record<string, Program> = { claude, codex };

/** The settings accept only known names, but a job may come from a machine with a newer nightjar. */
export function programNamed(cli: string): Program {
  const program = programs[cli];
  if (program) return program;
  throw new Fault('agent_missing', `This version of nightjar does not know \`cli: ${cli}\`. Update it on the worker.`);
}

/** Undefined for a command that does not say which API it speaks. */
export function providerOfAgent(spec: AgentSpec): ProviderName | undefined {
  if (spec.kind === 'model') return spec.provider;
  if (spec.kind === 'program') return programNamed(spec.cli).provider;
  return spec.api && providerOf(spec.api);
}

/** Whether its `key_env` holds a subscription's token. That stays in the vendor's own program. */
export function usesLogin(spec: ProgramAgentSpec): boolean {
  return programNamed(spec.cli).subscription.isLogin(spec, keyOf(spec) ?? '');
}
