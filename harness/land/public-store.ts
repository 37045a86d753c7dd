import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from '../../workers/git/git.ts';
import { copyCommits } from '../../workers/git/packs.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { entriesOf, modes } from '../../workers/git/trees.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { readLines } from '../../workers/lib/files.ts';
import type { Project } from '../project/project.ts';

/** Brings a commit of the user's into the public store, with all that a checkout of it needs. */
export async function copyToPublicStore(project: Project, commit: string): Promise<void> {
  const { git, stores, commonDir } = project;
  // The scratch copy of `bench` has no checkout.
  const { root } = project.original ?? project;
  stores.create(commit);
  await publishSubmodules(project, git, root, commit);
  stores.addShallow(readLines(join(commonDir, 'shallow')));
  await stores.publish(git, commit);
}

/** Their commits come from the user's own checkouts of them, so that no credentials or network are needed. */
async function publishSubmodules(project: Project, git: Git, folder: string, commit: string): Promise<void> {
  if (!(await git.resolve(`${commit}:.gitmodules`))) return;
  const { stores } = project;
  for (const { mode, id, path } of await entriesOf(git, commit)) {
    if (mode !== modes.submodule) continue;
    const cwd = join(folder, readablePath(path));
    const inner = git.with({ cwd });
    if (!existsSync(join(cwd, '.git')) || !(await inner.succeeds(['cat-file', '-e', id]))) {
      throw new Refusal(
        `The submodule ${cwd} lacks commit ${id.slice(0, 7)}. Run \`git submodule update --init --recursive\`.`,
      );
    }
    if (!stores.hasSubmodule(id)) {
      const shallow = await inner.call((client) =>
        client.revparse(['--path-format=absolute', '--git-path', 'shallow']),
      );
      stores.addShallow(readLines(shallow));
      await copyCommits(inner, stores.public, id);
      stores.noteSubmodule(id);
    }
    await publishSubmodules(project, inner, cwd, id);
  }
}
