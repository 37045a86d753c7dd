import type { Project } from '../project/project.ts';

/**
 * A warning, if a sandbox can reach the host that has the drafts' hidden tests. No sandbox has a login for it, so that
 * matters only where the repository is public. `setupHosts` are those that agents may reach because setup does.
 */
export async function whyHiddenTestsAreOpen(
  { git, settings }: Project,
  setupHosts: string[] = [],
): Promise<string | undefined> {
  const { share_state, remote, roles, sandbox } = settings;
  if (!share_state || !remote || !roles.write_tests || sandbox.kind === 'none') return undefined;
  const address = await git.text(['remote', 'get-url', '--', remote], { allow: [2] });
  const host = /^(?:[\w+]+:\/\/)?(?:[^@/]+@)?([\w.-]+)[:/](?!\/)/.exec(address)?.[1]?.toLowerCase();
  if (!host) return undefined;
  const covers = (allowed: string): boolean => {
    const name = allowed.replace(/:\d+$/, '');
    return name === host || (name.startsWith('*.') && host.endsWith(name.slice(1)));
  };
  const isOpen = sandbox.network === 'limited' || sandbox.network === 'all';
  if (!isOpen && ![...(sandbox.allow ?? []), ...setupHosts].some(covers)) return undefined;
  return `Agents can reach ${host}, which has the shared state. If the repository can be read there without a login, drafted hidden tests cannot be promised to be hidden.`;
}
