import { createReadStream, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { hashFiles } from '../../../workers/git/blobs.ts';
import type { Git } from '../../../workers/git/git.ts';
import { onDisk, parents, spelledOtherwise } from '../../../workers/git/paths.ts';
import { type Blob, type FileChange, modes } from '../../../workers/git/trees.ts';
import type { FilteredEntry } from '../../project/filters/filters.ts';

/** Whether something is as the branch had it, as the change leaves it, or neither, and so the user's. */
type Side = 'before' | 'after' | 'theirs';

export interface Surveyed extends FileChange {
  index: Side;
  disk: Side;
}

/** A file on disk has several ids: as it is, with its line endings converted, and after its filter. */
interface Found {
  mode: string;
  ids: string[];
}

interface Checkout {
  git: Git;
  root: string;
  trustModes: boolean;
  /** The filtered files among the changes, and the git that their filters run with. */
  filtered: { git: Git; entries: FilteredEntry[] };
}

const absent: Found = { mode: modes.absent, ids: [] };
const foreign: Found = { mode: '', ids: [] };

/** Compares each path that a landing changes with the user's index and files. */
export async function survey(checkout: Checkout, changes: FileChange[]): Promise<Surveyed[]> {
  const { git, trustModes } = checkout;
  const changed = new Set(changes.map(({ path }) => path));
  const [index, disk] = await Promise.all([readIndex(git, changed), readDisk(checkout, changes)]);
  return changes.map((change) => ({
    ...change,
    index: side(index.get(change.path) ?? absent, change, true),
    disk: side(disk.get(change.path) ?? absent, change, trustModes),
  }));
}

function side(found: Found, { before, after }: FileChange, trustModes: boolean): Side {
  const kind = (mode: string): string => (trustModes || mode !== modes.program ? mode : modes.file);
  const is = (blob: Blob): boolean =>
    kind(blob.mode) === kind(found.mode) && (found === absent || found.ids.includes(blob.id));
  if (is(after)) return 'after';
  return is(before) ? 'before' : 'theirs';
}

async function readIndex(git: Git, changed: Set<string>): Promise<Map<string, Found>> {
  const found = new Map<string, Found>();
  const folders = new Map([...changed].flatMap((path) => parents(path).map((parent) => [parent, path])));
  for (const line of await git.fields(['ls-files', '--stage', '-z'])) {
    const tab = line.indexOf('\t');
    const path = line.slice(tab + 1);
    if (changed.has(path)) {
      const [mode = '', id = '', stage] = line.slice(0, tab).split(' ');
      found.set(path, stage === '0' ? { mode, ids: [id] } : foreign);
      continue;
    }
    // Staged work where the change wants a folder, or inside what it turns into a file.
    const clash = folders.get(path) ?? parents(path).find((parent) => changed.has(parent));
    if (clash) found.set(clash, foreign);
  }
  return found;
}

async function readDisk({ git, root, filtered }: Checkout, changes: FileChange[]): Promise<Map<string, Found>> {
  const changed = new Map(changes.map((change) => [change.path, change]));
  const stat = (path: string): Stats | undefined => lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  const holdsForeign = (folder: string): boolean =>
    readdirSync(onDisk(root, folder), 'latin1').some((name) => {
      const path = `${folder}/${name}`;
      return stat(path)?.isDirectory() ? holdsForeign(path) : !changed.has(path);
    });

  const found = new Map<string, Found>();
  const files: { path: string; mode: string }[] = [];
  const absentHere = new Set(spelledOtherwise(root, [...changed.keys()], [...changed.keys()]));
  for (const path of changed.keys()) {
    if (absentHere.has(path)) continue;
    const blocker = parents(path).find((parent) => !stat(parent)?.isDirectory());
    if (blocker) {
      if (stat(blocker) && !changed.has(blocker)) found.set(path, foreign);
      continue;
    }
    const stats = stat(path);
    if (stats?.isFile()) files.push({ path, mode: stats.mode & 0o100 ? modes.program : modes.file });
    else if (stats?.isSymbolicLink()) {
      const input = readlinkSync(onDisk(root, path), 'buffer');
      found.set(path, { mode: modes.link, ids: [await git.text(['hash-object', '--stdin'], { input })] });
    } else if (stats && (!stats.isDirectory() || holdsForeign(path))) found.set(path, foreign);
  }
  const paths = files.map(({ path }) => path);
  const converted = await hashFiles(git, paths);
  const allAsBefore = paths.every((path, at) => converted[at] === changed.get(path)?.before.id);
  const forms = allAsBefore ? [converted] : [converted, await hashFiles(git, paths, ['--no-filters'])];
  for (const [at, { path, mode }] of files.entries()) {
    const ids = forms.map((form) => form[at] ?? '');
    const { filter } = filtered.entries.find((entry) => entry.path === path) ?? {};
    // If the filter fails, the file counts as the user's work.
    const cleaning = filter?.clean(filtered.git, path, createReadStream(onDisk(root, path)), { write: false });
    if (cleaning) ids.push(await cleaning.catch(() => ''));
    found.set(path, { mode, ids });
  }
  return found;
}
