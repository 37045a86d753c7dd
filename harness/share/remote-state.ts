// The state as the remote has it, under the same ref as each clone's own copy. That copy is never pushed: it also holds
// the user's uncommitted files. The tree is flat: the logs in pieces, `shared.json`, `file.<path>` and `work.<commit>`.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { contentsOf } from '../../workers/git/blobs.ts';
import { entriesOf, type TreeEntry } from '../../workers/git/trees.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { fetchFlags, push, pushFault, remoteFault } from '../land/remote-branch.ts';
import type { Project } from '../project/project.ts';
import { commitState, logNames, stateRef } from '../project/saved-state.ts';
import { holderSchema } from './holder.ts';

const fetchedRef = 'refs/nightjar/remote/state';
export const manifestName = 'shared.json';

const manifestSchema = z.object({
  v: z.literal(1),
  holder: holderSchema.optional(),
  refs: z.record(z.string(), z.string().regex(/^[0-9a-f]{40,64}$/)),
});
export type Manifest = z.infer<typeof manifestSchema>;

export interface RemoteState {
  /** Absent while the remote has no state. */
  commit?: string;
  entries: Map<string, TreeEntry>;
  manifest: Manifest;
  lines(log: (typeof logNames)[number]): string[];
}

/** The caller has this clone's lock for sharing. */
export async function fetchState(
  project: Project,
  remote: string,
  { withTarget, signal }: { withTarget: boolean; signal: AbortSignal },
): Promise<RemoteState> {
  const { git, commonDir, branch, targetRef } = project;
  rmSync(join(commonDir, `${fetchedRef}.lock`), { force: true });
  // A pattern may match nothing, where a plain name would fail.
  const refspecs = [`+${stateRef}*:${fetchedRef}*`, ...(withTarget ? [`+refs/heads/${branch}:${targetRef}`] : [])];
  const args = ['--verbose', ...fetchFlags, '--prune', '--no-prune-tags', '--refmap=', '--', remote, ...refspecs];
  const { failure } = await git.tryCall((client) => client.fetch(args), signal);
  if (failure !== undefined) throw remoteFault(`The state could not be fetched from ${remote}.`, failure);

  const commit = await git.resolve(fetchedRef);
  const listed = commit ? await entriesOf(git, commit) : [];
  const idsOf = (prefix: string): string[] => listed.filter(({ path }) => path.startsWith(prefix)).map(({ id }) => id);
  const contents = await contentsOf(git, [manifestName, ...logNames].flatMap(idsOf));
  const textOf = (prefix: string): string =>
    Buffer.concat(idsOf(prefix).flatMap((id) => contents.get(id) ?? [])).toString();
  return {
    commit,
    entries: new Map(listed.map((entry) => [entry.path, entry])),
    manifest: readManifest(textOf(manifestName), remote),
    lines: (log) => textOf(log).split('\n').filter(Boolean),
  };
}

function readManifest(text: string, remote: string): Manifest {
  try {
    return text ? manifestSchema.parse(JSON.parse(text)) : { v: 1, refs: {} };
  } catch {
    throw new Refusal(
      `The state on ${remote} is damaged, or from a later release. Upgrade nightjar, or run ` +
        `\`git push ${remote} :${stateRef}\` and then \`nightjar status\` in a clone that has the logs.`,
    );
  }
}

/**
 * Replaces the state that was fetched, and no other. Returns the fault if it did not.
 * With a parent git sends only what has changed. Without one, the remote can let go of all that came before.
 */
export async function pushState(
  { git }: Project,
  remote: string,
  entries: TreeEntry[],
  { replaces = '', isFresh, signal }: { replaces?: string; isFresh: boolean; signal: AbortSignal },
): Promise<Error | undefined> {
  const commit = await commitState(git, entries, isFresh ? undefined : replaces);
  const lease = `--force-with-lease=${stateRef}:${replaces}`;
  const failure = await push(git, [lease, '--', remote, `${commit}:${stateRef}`], signal);
  if (failure !== undefined) return pushFault(`${remote} refused the push of ${stateRef}`, failure);
  await git.run(['update-ref', fetchedRef, commit]);
  return undefined;
}
