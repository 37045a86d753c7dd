import { Fault } from '../../protocol/faults.ts';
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
