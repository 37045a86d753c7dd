import { isLockFile } from '../../../workers/checks/guards/generated.ts';
import type { Git } from '../../../workers/git/git.ts';
import { rawPath } from '../../../workers/git/paths.ts';
import { entriesOf, modes } from '../../../workers/git/trees.ts';
import { groupBy } from '../../../workers/lib/collections.ts';
import { mapLimit } from '../../../workers/lib/concurrency.ts';
import type { LandedChange } from './changes.ts';

/** The lines on the target that agents wrote, and how many of them the user has read. */
export interface ReadShare {
  lines: number;
  read: number;
  /** Null when there are no such lines. */
  share: number | null;
  /** Past the limit, those that agents changed longest ago. */
  files_left_out: number;
}

/** Each file costs a `git blame`. */
const limits = { files: 2000, atOnce: 4 };

export async function readShareOf(git: Git, target: string, changes: readonly LandedChange[]): Promise<ReadShare> {
  const entries = changes.length > 0 ? await entriesOf(git, target) : [];
  const present = new Set(entries.filter(({ mode }) => mode !== modes.submodule).map(({ path }) => path));
  const touches = changes
    .toReversed()
    .flatMap((change) => change.files.map((file) => ({ ...file, change })))
    .filter(({ path, binary }) => !binary && !isLockFile(path) && present.has(rawPath(path)));
  const files = [...groupBy(touches, ({ path }) => path)];

  const total = { lines: 0, read: 0 };
  await mapLimit(files.slice(0, limits.files), limits.atOnce, async ([path, own]) => {
    const blamed = await blame(git, target, path);
    // A squashed commit holds several tasks, and is read once they all are.
    for (const [commit, parts] of groupBy(own, ({ change }) => change.commit)) {
      const lines = blamed.get(commit) ?? 0;
      total.lines += lines;
      if (parts.every(({ change }) => change.read)) total.read += lines;
    }
  });
  const share = total.lines > 0 ? total.read / total.lines : null;
  return { ...total, share, files_left_out: Math.max(0, files.length - limits.files) };
}

/** How many of the file's lines each commit wrote. */
async function blame(git: Git, target: string, path: string): Promise<Map<string, number>> {
  const flags = ['--incremental', '--no-textconv', '--no-ignore-revs-file'];
  const output = await git.text(['blame', ...flags, target, '--', path]);
  const lines = new Map<string, number>();
  for (const [, commit = '', count] of output.matchAll(/^([0-9a-f]{40,64}) \d+ \d+ (\d+)$/gm)) {
    lines.set(commit, (lines.get(commit) ?? 0) + Number(count));
  }
  return lines;
}
