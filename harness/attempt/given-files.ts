import { lfsAttributes } from '../../workers/git/lfs.ts';
import { rawPath } from '../../workers/git/paths.ts';
import type { Stores } from '../../workers/git/stores.ts';
import { commitTree, entriesOf, mergeWork, overlay, type TreeEntry } from '../../workers/git/trees.ts';
import { ending, Halt } from '../../workers/protocol/outcomes.ts';
import type { RunContext } from '../run/context.ts';
import type { FileMapping } from '../tasks/task.ts';

/**
 * The user's files as they go onto `tip`. One that stays at its own path was written against the user's checkout,
 * which may be behind the target. Laid over the tip whole, it would undo what has landed in that file since.
 */
export async function placeFiles(
  { project, queue }: RunContext,
  files: FileMapping[],
  tip: string,
): Promise<TreeEntry[]> {
  const { git, stores, branch } = project;
  const entries = await queue.entries(files);
  await refuseLfs(stores, tip, entries);
  const inPlace = new Set(
    files.filter(({ from, to }) => from === to && !queue.isFromRemote(from)).map(({ to }) => rawPath(to)),
  );
  const shared = inPlace.size > 0 && (await git.text(['merge-base', 'HEAD', tip], { allow: [1, 128] }));
  if (!shared || shared === tip) return entries;

  const own = entries.filter(({ path }) => inPlace.has(path));
  const edited = await overlay(stores, shared, own);
  const edits = { base: shared, commit: await commitTree(stores.private, edited, shared, "The user's files") };
  const { tree, conflicts } = await mergeWork(stores.private, edits, tip);
  if (conflicts.length > 0) {
    const detail = `Your ${conflicts.join(', ')} conflicts with what ${branch} has that your checkout lacks. Bring the file up to date.`;
    throw new Halt(ending('bad_task', 'given_conflicts', detail));
  }
  const merged = new Map((await entriesOf(stores.private, tree)).map((entry) => [entry.path, entry]));
  return entries.map((entry) => (inPlace.has(entry.path) && merged.get(entry.path)) || entry);
}

/** The guards see only the agent's part of a change. Once this landed, every later run would be refused. */
async function refuseLfs(stores: Stores, tip: string, entries: TreeEntry[]): Promise<void> {
  const attributes = entries.filter(({ path }) => path.endsWith('.gitattributes'));
  const [file] =
    attributes.length > 0 ? await lfsAttributes(stores.private, await overlay(stores, tip, attributes)) : [];
  if (!file) return;
  const detail = `Your ${file} turns on Git LFS, which nightjar does not support. Take filter=lfs out of it.`;
  throw new Halt(ending('bad_task', 'given_lfs', detail));
}
