import { acpProgramIn } from '../agents/acp/programs.ts';
import { getsPlaceholder } from '../agents/create.ts';
import { programNamed, usesLogin } from '../agents/programs/programs.ts';
import { addressOf, hostOf } from '../gateway/allow-list.ts';
import type { Gateway } from '../gateway/gateway.ts';
import type { AttemptJob, CommitJob, Hosts } from '../protocol/jobs.ts';
import type { AgentSpec } from '../protocol/specs.ts';

/** Undefined if nothing in the job needs one. What passes, and what is blocked, is added to `hosts`. */
export function gatewayFor(job: AttemptJob | CommitJob, hosts: Hosts): Promise<Gateway | undefined> {
  const agents = 'start' in job ? [job.agent, job.escalate].filter((spec) => spec !== undefined) : [];
  return gatewayOfAgents(job, agents, hosts);
}

export async function gatewayOfAgents(
  { sandbox, setupHosts }: Pick<AttemptJob, 'sandbox' | 'setupHosts'>,
  agents: AgentSpec[],
  hosts: Hosts,
): Promise<Gateway | undefined> {
  if (sandbox.network !== 'allowlist' && !agents.some(getsPlaceholder)) return undefined;
  const { Gateway } = await import('../gateway/gateway.ts');
  if (sandbox.network !== 'allowlist') return new Gateway({ hosts });
  const allowed = [...(sandbox.allow ?? []), ...agents.flatMap(hostsOfAgent)];
  return new Gateway({ allowed, hosts, ...(setupHosts === 'learn' ? { learns: true } : { learnt: setupHosts }) });
}

/** The provider's hosts, for an agent that holds its own login. */
function hostsOfAgent(spec: AgentSpec): string[] {
  if (spec.kind === 'acp' && !spec.api) return acpProgramIn(spec.command)?.hosts ?? [];
  if (spec.kind !== 'program' || !usesLogin(spec)) return [];
  const own = spec.base_url && addressOf(spec.base_url);
  return own ? [hostOf(own)] : programNamed(spec.cli).subscription.hosts;
}

export function hostsIfAny(hosts: Hosts): { hosts?: Hosts } {
  return hosts.used.length + hosts.blocked.length > 0 ? { hosts } : {};
}
