// A copy of nightjar.yaml and of the open tasks' files, which need not be committed and so go with `git clean`.
// They are the user's and may have been deleted on purpose, so nightjar only says how to bring them back.
import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { rawPath, readablePath, zeroTerminated } from '../../workers/git/paths.ts';
import type { Stores } from '../../workers/git/stores.ts';
import { entriesOf } from '../../workers/git/trees.ts';
import { shellQuote } from '../../workers/lib/shell.ts';
import type { Repository } from './repository.ts';
import { savedInputs } from './saved-state.ts';

/** Stores these files as a tree. With `keepOld`, it also has what the last copy had and the checkout now lacks. */
export async function treeOfInputs(
  project: Repository & { stores: Stores },
  paths: string[],
  keepOld: boolean,
): Promise<string> {
  const { stores } = project;
  const index = join(stores.workDir, `index-${randomUUID()}`);
  const git = project.git.with({ env: { GIT_INDEX_FILE: index } });
  try {
    if (keepOld && (await git.resolve(savedInputs))) await git.run(['read-tree', savedInputs]);
    await git.run(['update-index', '--add', '--replace', '-z', '--stdin'], {
      input: zeroTerminated(paths.map(rawPath)),
    });
    return await git.text(['write-tree']);
  } finally {
    rmSync(index, { force: true });
  }
}

/** Says how to bring back the files of the copy that the checkout lacks, if there are any. It overwrites none. */
export async function howToRestoreInputs({ git, root }: Repository): Promise<string | undefined> {
  if (!(await git.resolve(savedInputs))) return undefined;
  const missing = (await entriesOf(git, savedInputs)).flatMap(({ path }) => {
    const names = readablePath(path).split('/');
    const fromTop = names.map((_, depth) => names.slice(0, depth + 1).join('/'));
    return fromTop.find((each) => !existsSync(join(root, each))) ?? [];
  });
  if (missing.length === 0) return undefined;
  const words = [...new Set(missing)].map((path) => (/^[\w./-]+$/.test(path) ? path : shellQuote(`:(literal)${path}`)));
  return `The last run kept a copy. In the repository's root, this brings it back:\n  git restore --source=${savedInputs} -- ${words.join(' ')}`;
}
