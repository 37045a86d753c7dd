import type { Git } from '../../workers/git/git.ts';
import { oneLine } from '../../workers/lib/text.ts';
import { Fault, Halt } from '../../workers/protocol/faults.ts';
import type { Project } from '../project/project.ts';
import type { AdvanceResult } from './destination.ts';

/** Only the one ref travels, and nothing else is set off, whatever the user's settings say. */
export const fetchFlags = ['--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--no-auto-maintenance'];
const pushFlags = ['--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];

export async function fetchRemote(
  { git, branch, targetRef }: Pick<Project, 'git' | 'branch' | 'targetRef'>,
  remote: string,
  signal?: AbortSignal,
): Promise<void> {
  // Verbose, because simple-git is slow to return from a command that prints nothing.
  const args = ['--verbose', ...fetchFlags, '--', remote, `+refs/heads/${branch}:${targetRef}`];
  const { failure } = await git.tryCall((client) => client.fetch(args), signal);
  if (failure !== undefined) throw remoteFault(`${branch} could not be fetched from ${remote}.`, failure);
}

/** Brings in the commits of another branch, under the name that `git fetch` would give it. */
export function fetchCommit({ git }: Project, remote: string, branch: string, signal: AbortSignal): Promise<void> {
  return fetchRemote({ git, branch, targetRef: `refs/remotes/${remote}/${branch}` }, remote, signal);
}

export async function advanceRemote(
  project: Project,
  remote: string,
  { from, to }: { from: string; to: string },
  signal: AbortSignal,
): Promise<AdvanceResult> {
  const { git, branch, targetRef } = project;
  // `to` is a child of `from`, so the lease can only narrow a plain push: it also refuses a branch that was wound back.
  const lease = `--force-with-lease=${branch}:${from}`;
  const failure = await push(git, [lease, '--', remote, `${to}:refs/heads/${branch}`], signal);
  if (failure === undefined) return { kind: 'landed' };

  // A push can fail after the server has taken it.
  await fetchRemote(project, remote, signal);
  if (await git.succeeds(['merge-base', '--is-ancestor', to, targetRef])) return { kind: 'landed' };
  if ((await git.resolve(targetRef)) !== from) return { kind: 'moved' };
  throw pushFault(`${remote} refused the push to ${branch}`, failure);
}

/** Returns what git printed, if the push failed. */
export async function push(git: Git, args: string[], signal: AbortSignal): Promise<string | undefined> {
  // simple-git would add these two at the end, where git takes them for refspecs.
  const flags = ['--verbose', '--porcelain', ...pushFlags];
  return (await git.tryCall((client) => client.push([...flags, ...args]), signal)).failure;
}

export function remoteFault(detail: string, output: string): Fault {
  return new Fault('remote', detail, { excerpt: withoutLogins(output) });
}

/** A rule or a missing right. A server also rejects a push when it is busy or out of order, and that may pass. */
const rejected = /\[remote rejected\]|Permission to \S+ denied|not allowed to push|returned error: 403/;
const mayPass = /cannot lock|failed to (?:lock|update ref)|unpacker error|internal server error|time(?:d )?out/i;
const serverWordsKept = 300;

export function pushFault(what: string, output: string): Fault {
  const excerpt = withoutLogins(output);
  if (!rejected.test(output) || mayPass.test(output)) return remoteFault(`${what}.`, output);
  const said =
    excerpt.match(/(?<=^remote: *)\S.*/gm) ?? excerpt.match(/(?<=\[remote rejected\] ).*|^fatal: .*/gm) ?? [];
  return new Fault('remote', `${what}: ${oneLine(said.join(' '), serverWordsKept)}`, { excerpt, refused: true });
}

/** A remote's URL may hold a token. */
export function withoutLogins(text: string): string {
  return text.replace(/\/\/[^/@\s]+@/g, '//');
}

/** Whether nightjar has pushed this commit, or has adopted it. */
export function isKnownHead({ logs }: Project, commit: string): boolean {
  return (
    logs.journalEntries('offered').some((offer) => offer.commit === commit) ||
    logs.journalEntries('adopted').some(({ head }) => head === commit)
  );
}

/** Where a branch is on the remote at this moment, if it is there. */
export async function remoteCommit(
  { git }: Project,
  remote: string,
  name: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const { value, failure } = await git.tryCall(
    (client) => client.listRemote(['--', remote, `refs/heads/${name}`]),
    signal,
  );
  if (failure !== undefined) throw remoteFault(`${remote} could not be reached.`, failure);
  return value.split('\t')[0] || undefined;
}

/** It may replace an earlier proposal, or commits that were adopted into this one, and never any other. */
export async function pushProposal(
  project: Project,
  remote: string,
  { name, commit }: { name: string; commit: string },
  signal: AbortSignal,
): Promise<void> {
  const { git, logs } = project;
  const there = await remoteCommit(project, remote, name, signal);
  const ours = there !== undefined && isKnownHead(project, there);
  logs.addToJournal({ event: 'offered', branch: name, commit });
  // Should this machine go now, a clone that lacked that line would take the commit for a person's.
  await project.share?.();
  const lease = `--force-with-lease=refs/heads/${name}:${ours ? there : ''}`;
  const failure = await push(git, [lease, '--', remote, `${commit}:refs/heads/${name}`], signal);
  if (failure === undefined) return;
  if (there && !ours) throw new Halt({ reason: 'branch_taken', branch: name, remote });
  throw pushFault(`${remote} refused the push of ${name}`, failure);
}
