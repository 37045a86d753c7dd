import { Fault } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../queue/project.ts';
import type { Advance } from './local-branch.ts';

const failureCodes = [1, 128];

export async function fetchRemote(
  { git, branch, targetRef }: Project,
  remote: string,
  signal?: AbortSignal,
): Promise<void> {
  const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-maintenance'];
  const fetch = ['fetch', ...flags, '--', remote, `+refs/heads/${branch}:${targetRef}`];
  const { code, stderr } = await git.run(fetch, { allow: failureCodes, signal });
  if (code !== 0) throw remoteFault(`${branch} could not be fetched from ${remote}.`, stderr);
}

export async function advanceRemote(
  project: Project,
  remote: string,
  { from, to }: { from: string; to: string },
  signal: AbortSignal,
): Promise<Advance> {
  const { git, branch, targetRef } = project;
  // `to` is a child of `from`, so the lease can only narrow a plain push: it also refuses a branch that was wound back.
  const flags = [
    '--quiet',
    '--no-verify',
    '--no-follow-tags',
    '--no-signed',
    '--recurse-submodules=no',
    `--force-with-lease=${branch}:${from}`,
  ];
  const { code, stderr } = await git.run(['push', ...flags, '--', remote, `${to}:refs/heads/${branch}`], {
    allow: failureCodes,
    signal,
  });
  if (code === 0) return { kind: 'landed' };

  // A push can fail after the server has taken it.
  await fetchRemote(project, remote, signal);
  if (await git.says(['merge-base', '--is-ancestor', to, targetRef])) return { kind: 'landed' };
  if ((await git.resolve(targetRef)) !== from) return { kind: 'moved' };
  throw remoteFault(`${remote} refused the push to ${branch}.`, stderr);
}

function remoteFault(detail: string, stderr: string): Fault {
  return new Fault('remote', detail, { excerpt: stderr.replace(/\/\/[^/@\s]+@/g, '//') });
}
