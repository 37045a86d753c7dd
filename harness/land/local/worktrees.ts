import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readLines } from '../../../workers/lib/files.ts';
import type { Repository } from '../../project/repository.ts';

export interface Worktree {
  root: string;
  gitDir: string;
}

/** What git leaves in a worktree's `.git` while an operation waits for the user. */
const operations = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  BISECT_START: 'bisect',
};

/** During these HEAD is detached, and the file names the branch that git will go back to. */
const detachedOperations = {
  'rebase-merge/head-name': 'rebase',
  'rebase-apply/head-name': 'rebase',
  // Branches that `rebase --update-refs` will move.
  'rebase-merge/update-refs': 'rebase',
  BISECT_START: 'bisect',
};

/** The checkouts that have this branch checked out. */
export async function worktreesOn(repository: Repository, branch: string): Promise<Worktree[]> {
  const { root, commonDir } = repository;
  if (gitDirs(repository).length === 1 && isPlainlyOn(commonDir, branch)) return [{ root, gitDir: commonDir }];
  const listing = await repository.git.call((client) => client.raw('worktree', 'list', '--porcelain', '-z'));
  return listing
    .split('\0\0')
    .map((record) => record.split('\0'))
    .flatMap((fields, index) => {
      if (!fields.includes(`branch refs/heads/${branch}`)) return [];
      const listed = (fields[0] ?? '').slice('worktree '.length);
      // git lists the main worktree first, and names it after its `.git` folder where that lies elsewhere.
      if (index === 0) return [{ root: listed === commonDir ? root : listed, gitDir: commonDir }];
      const link = join(listed, '.git');
      return existsSync(link)
        ? [{ root: listed, gitDir: resolve(listed, readFileSync(link, 'utf8').trim().slice('gitdir: '.length)) }]
        : [];
    });
}

export function gitDirs({ commonDir }: Repository): string[] {
  const linked = join(commonDir, 'worktrees');
  return [commonDir, ...(existsSync(linked) ? readdirSync(linked).map((name) => join(linked, name)) : [])];
}

export async function operationIn({ git }: Repository, { root, gitDir }: Worktree): Promise<string | undefined> {
  const byFile = Object.entries(operations).find(([file]) => existsSync(join(gitDir, file)))?.[1];
  if (byFile || !existsSync(join(gitDir, 'reftable'))) return byFile;
  // These two are refs, and in a reftable a ref has no file of its own.
  for (const ref of ['CHERRY_PICK_HEAD', 'REVERT_HEAD'] as const) {
    if (await git.with({ cwd: root }).resolve(ref)) return operations[ref];
  }
  return undefined;
}

/** An operation on the branch in any worktree, which would drop a commit that landed under it. */
export function detachedOperationOn(repository: Repository, branch: string): string | undefined {
  const names = [branch, `refs/heads/${branch}`];
  return Object.entries(detachedOperations).find(([file]) =>
    gitDirs(repository).some((gitDir) => readLines(join(gitDir, file)).some((line) => names.includes(line))),
  )?.[1];
}

// A ref's own file overrides any packed copy, so where it says what was expected no process need ask git.
// "No" proves nothing: the ref may be packed, symbolic or in a reftable.

export function isPlainlyAt(commonDir: string, ref: string, commit: string): boolean {
  return holds(join(commonDir, ref), commit);
}

export function isPlainlyOn(gitDir: string, branch: string): boolean {
  return holds(join(gitDir, 'HEAD'), `ref: refs/heads/${branch}`);
}

function holds(path: string, line: string): boolean {
  try {
    return readFileSync(path, 'utf8') === `${line}\n`;
  } catch {
    return false;
  }
}
