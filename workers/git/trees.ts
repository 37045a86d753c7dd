import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { attributeFiles, linesAbout, withAttributes } from './attributes.ts';
import type { Git } from './git.ts';
import { areIds, knownOutput, madeSince, noteParent } from './object-cache.ts';
import { readablePath, zeroTerminated } from './paths.ts';
import type { Stores } from './stores.ts';

export const modes = { absent: '000000', file: '100644', program: '100755', link: '120000', submodule: '160000' };

/** What is at a path. Where nothing is, the mode is `modes.absent` and the id is all zeros. */
export interface Blob {
  mode: string;
  id: string;
}

export interface TreeEntry extends Blob {
  /** Raw: see paths.ts. */
  path: string;
}

export interface FileChange {
  /** Raw: see paths.ts. */
  path: string;
  before: Blob;
  after: Blob;
}

/** Several stages of an attempt ask the same about the same `revisions`, which end the command. */
function outputOn(git: Git, command: string[], ...revisions: string[]): Promise<Buffer> {
  const args = [...command, ...revisions];
  const run = async (): Promise<Buffer> => (await git.run(args)).stdout;
  return areIds(...revisions) ? knownOutput(args, run) : run();
}

const diffTree = ['diff-tree', '-r', '-z', '--no-renames'];

/** The changed files, and git's patch for them with these `options`. */
export async function patchBetween(
  git: Git,
  options: string[],
  from: string,
  to: string,
): Promise<{ changes: FileChange[]; patch: Buffer }> {
  const output = await outputOn(git, [...diffTree, '--raw', '--patch', ...options], from, to);
  const end = output.indexOf('\0\0') + 1;
  const list = Buffer.from(output.subarray(0, end));
  if (areIds(from, to)) await knownOutput([...diffTree, from, to], async () => list);
  return { changes: changesIn(list.toString('latin1').split('\0')), patch: output.subarray(end + 1) };
}

export async function changesBetween(git: Git, from: string, to: string): Promise<FileChange[]> {
  return changesIn((await outputOn(git, diffTree, from, to)).toString('latin1').split('\0'));
}

/** Reads the fields of a diff in git's raw format, without renames. */
function changesIn(fields: string[]): FileChange[] {
  const changes: FileChange[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [oldMode = '', mode = '', oldId = '', id = ''] = (fields[at] ?? '').slice(1).split(' ');
    changes.push({ path: fields[at + 1] ?? '', before: { mode: oldMode, id: oldId }, after: { mode, id } });
  }
  return changes;
}

export async function entriesOf(git: Git, tree: string): Promise<TreeEntry[]> {
  const list = await outputOn(git, ['ls-tree', '-r', '-z', '--full-tree'], tree);
  return list
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .map((line) => {
      const tab = line.indexOf('\t');
      const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
      return { mode, id, path: line.slice(tab + 1) };
    });
}

/** Deletions go first, so that a file can take the place of a folder. */
export async function setInIndex(git: Git, entries: TreeEntry[]): Promise<void> {
  const lines = entries
    .toSorted((a, b) => a.mode.localeCompare(b.mode))
    .map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
  await git.run(['update-index', '-z', '--replace', '--index-info'], { input: zeroTerminated(lines) });
}

/** `tree` with these entries put in, or taken out. */
export async function overlay(
  stores: Stores,
  tree: string,
  entries: TreeEntry[],
  store = stores.private,
): Promise<string> {
  if (entries.length === 0) return tree;
  const index = join(stores.workDir, `index-${randomUUID()}`);
  const git = store.with({ env: { GIT_INDEX_FILE: index } });
  try {
    await git.run(['read-tree', tree]);
    await setInIndex(git, entries);
    return await git.text(['write-tree']);
  } finally {
    rmSync(index, { force: true });
  }
}

export async function commitTree(git: Git, tree: string, parent: string, message: string): Promise<string> {
  const commit = await git.text(['commit-tree', '-p', parent, `${tree}^{tree}`], { input: message });
  noteParent(commit, parent);
  return commit;
}

/** An agent's change: one commit, and the commit of the target that it was made on. */
export interface Work {
  base: string;
  commit: string;
}

/** Added and removed. A binary file counts as one line. */
export async function linesChanged(git: Git, { base, commit }: Work): Promise<number> {
  const files = await git.text(['diff-tree', '-r', '--numstat', '--find-renames', base, commit]);
  return [...files.matchAll(/^(\S+)\t(\S+)\t/gm)].reduce(
    (sum, [, added, removed]) => sum + (added === '-' ? 1 : Number(added) + Number(removed)),
    0,
  );
}

/** The tree that has both `onto` and the change. Where they conflict, the files hold conflict markers. */
export async function mergeWork(
  stores: Stores,
  work: Work,
  onto: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const git = stores.private;
  if (onto === work.base) return { tree: await git.text(['rev-parse', `${work.commit}^{tree}`]), conflicts: [] };
  // As a child of the work's base, `onto` merges against exactly that base, even if the target was rewritten since.
  // Otherwise commits that the user had dropped would come back with the change.
  const forksThere =
    madeSince(work.base, work.commit)?.length === 1 && madeSince(work.base, onto)?.includes(work.commit) === false;
  const ours = forksThere ? onto : await commitTree(git, onto, work.base, 'the target');
  const merge = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, work.commit];
  const run = (merging: Git) => merging.run(merge, { allow: [1] });
  // The stores have no settings, so of the drivers that attributes name, only those built into git can run.
  const attributes = await attributeFiles(git, onto);
  const hasDrivers = linesAbout(['merge', 'binary'], [...attributes.values()].flat()).length > 0;
  const { code, stdout } = await (hasDrivers ? withAttributes(stores, git, attributes, run) : run(git));
  const [tree = '', ...paths] = stdout.toString('latin1').split('\0').filter(Boolean);
  // Some conflicts, such as one between renamed folders, belong to no file.
  return { tree, conflicts: code === 1 && paths.length === 0 ? ['.'] : paths.map(readablePath) };
}

/** The files in which `to` has markers that `mergeWork` left. They name commits, as a document about git would not. */
export async function unresolvedFiles(git: Git, from: string, to: string): Promise<string[]> {
  const marker = '-G^(<{7}|>{7}) [0-9a-f]{40}';
  const paths = await git.fields(['diff-tree', '-r', '-z', '--name-only', '--diff-filter=AM', marker, from, to]);
  return paths.map(readablePath);
}
