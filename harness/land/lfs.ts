import { sizesOf, textsOf } from '../../workers/git/blobs.ts';
import { failureCodes } from '../../workers/git/git.ts';
import { changesBetween } from '../../workers/git/trees.ts';
import { Fault } from '../../workers/protocol/faults.ts';
import { filtersOf } from '../project/filters/filters.ts';
import type { Project } from '../project/project.ts';
import type { LandingCommit } from './destination.ts';
import { withoutLogins } from './remote-branch.ts';

/** From Git LFS's specification. */
const largestPointer = 1024;

/** Does what the pre-push hook of Git LFS would, since nightjar runs no hook. Call it before pushing the commit. */
export async function uploadLfsObjects(
  project: Project,
  { commit, parent }: Pick<LandingCommit, 'commit' | 'parent'>,
  signal: AbortSignal,
): Promise<void> {
  const { git, stores, settings } = project;
  const filters = filtersOf(project);
  if (!settings.remote || !(await filters.areNamedIn(commit))) return;
  const changes = await changesBetween(stores.private, parent, commit);
  const changed = changes.map(({ path, after }) => ({ path, ...after }));
  const ids = (await filters.filtered(commit, changed))
    .filter(({ filter }) => filter.name === 'lfs' && !filter.obstacle)
    .map(({ id }) => id);
  const small = [...(await sizesOf(stores.private, ids))].flatMap(([id, size]) => (size <= largestPointer ? id : []));
  const pointers = [...(await textsOf(stores.private, small)).values()];
  const objects = pointers.flatMap((text) => /^oid sha256:([0-9a-f]{64})$/m.exec(text)?.[1] ?? []);
  if (objects.length === 0) return;
  const push = ['lfs', 'push', '--object-id', '--', settings.remote, ...objects];
  const { code, stdout, stderr } = await git.run(push, { allow: [...failureCodes, 2], signal });
  if (code === 0) return;
  const excerpt = withoutLogins(stderr + stdout);
  throw new Fault('remote', `${settings.remote} did not take the change's Git LFS objects.`, { excerpt });
}
