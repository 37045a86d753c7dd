// An agent's `headers` travel as they were written. Like its key, their variables are read where the job runs.

import { fillIn, variablesIn } from '../lib/references.ts';
import { Fault } from '../protocol/faults.ts';
import type { AgentSpec } from '../protocol/specs.ts';

export function isHeaderValue(value: string): boolean {
  return /^[\t -~]*$/.test(value);
}

/** These count as secrets. */
export function headerVariables({ headers = {} }: Pick<AgentSpec, 'headers'>): string[] {
  return Object.values(headers).flatMap(variablesIn);
}

/** Why they cannot be sent from this process, if so. It shows no value. */
export function headersProblem({ name: agent, headers = {} }: Pick<AgentSpec, 'name' | 'headers'>): string | undefined {
  for (const [name, written] of Object.entries(headers)) {
    const { value, unset } = fillIn(written, process.env);
    const header = `Header ${name} of agent ${agent}`;
    if (unset.length > 0) return `${header} has no value: set ${unset.join(' and ')}.`;
    if (!isHeaderValue(value))
      return `${header} must be one line of ASCII: check ${variablesIn(written).join(' and ')}.`;
  }
  return undefined;
}

/** By their names in lower case. Throws a Fault if they cannot be sent. */
export function headersOf(spec: Pick<AgentSpec, 'name' | 'headers'>): Record<string, string> {
  const problem = headersProblem(spec);
  if (problem) throw new Fault('auth', problem);
  return Object.fromEntries(
    Object.entries(spec.headers ?? {}).map(([name, written]) => [
      name.toLowerCase(),
      fillIn(written, process.env).value,
    ]),
  );
}
