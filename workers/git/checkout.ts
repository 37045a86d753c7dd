import { copyFileSync, existsSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Git } from './git.ts';
import { readablePath } from './paths.ts';
import { initRepository, nightjarIdentity, type Stores } from './stores.ts';
import { entriesOf, modes } from './trees.ts';

/** The checkout inside a job's folder. */
export function workspaceIn(dir: string): string {
  return join(dir, 'workspace');
}

/** git for a job's checkout, through our store and an index outside it. The checkout's own `.git` is never read. */
export function checkoutGit(stores: Stores, dir: string): Git {
  const workspace = workspaceIn(dir);
  return stores.private.with({ cwd: workspace, env: { GIT_WORK_TREE: workspace, GIT_INDEX_FILE: join(dir, 'index') } });
}

/** A fresh checkout with a `.git` of its own, which knows `commit`, the target's history and nothing else. */
export async function checkOut(
  stores: Stores,
  dir: string,
  { commit, base, branch }: { commit: string; base: string; branch: string },
): Promise<void> {
  const workspace = workspaceIn(dir);
  const gitDir = join(workspace, '.git');
  const config = `[user]\nname = ${nightjarIdentity.name}\nemail = ${nightjarIdentity.email}\n`;
  initRepository(gitDir, { sample: commit, branch, borrows: stores.publicObjects, config });
  const head = join(gitDir, 'refs/heads', branch);
  mkdirSync(dirname(head), { recursive: true });
  writeFileSync(head, `${commit}\n`);
  // Filtered files are here as a checkout has them, and a filter of the machine's would show them as changed.
  mkdirSync(join(gitDir, 'info'), { recursive: true });
  writeFileSync(join(gitDir, 'info/attributes'), '* -filter\n');
  const shallow = join(stores.publicDir, 'shallow');
  if (existsSync(shallow)) copyFileSync(shallow, join(gitDir, 'shallow'));

  const git = checkoutGit(stores, dir);
  const pack = ['pack-objects', '--quiet', '--revs', join(gitDir, 'objects/pack/pack')];
  await Promise.all([
    git.run(['read-tree', '-u', '--reset', commit]),
    commit !== base && stores.private.run(pack, { input: `${commit}\n^${base}\n` }),
  ]);
  copyIndex(join(dir, 'index'), join(gitDir, 'index'));
  await fillSubmodules(git, workspace, commit, join(dir, 'submodule-index'));
}

/** git compares files with the index's own time to tell which of them it must read again, so the time goes along. */
export function copyIndex(from: string, to: string): void {
  const { atime, mtimeMs } = statSync(from);
  copyFileSync(from, to);
  utimesSync(to, atime, Math.floor(mtimeMs / 1000));
}

/** Submodules get their files and no `.git`: they are there to build against, and changes to them are not work. */
async function fillSubmodules(git: Git, folder: string, commit: string, index: string): Promise<void> {
  if (!existsSync(join(folder, '.gitmodules'))) return;
  for (const { mode, id, path } of await entriesOf(git, commit)) {
    if (mode !== modes.submodule) continue;
    const inner = join(folder, readablePath(path));
    const innerGit = git.with({ cwd: inner, env: { GIT_WORK_TREE: inner, GIT_INDEX_FILE: `${index}-${id}` } });
    await innerGit.run(['read-tree', '-u', '--reset', id]);
    await fillSubmodules(innerGit, inner, id, index);
  }
}
