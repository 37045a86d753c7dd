import type { Git } from './git.ts';
import { readablePath } from './paths.ts';

/** The attribute files of a commit or a tree that hand paths to Git LFS. */
export async function lfsAttributes(git: Git, tree: string): Promise<string[]> {
  const grep = ['grep', '-lz', '-E', '^[^#]*filter=lfs', tree, '--', ':(glob)**/.gitattributes'];
  const found = await git.fields(grep, { allow: [1] });
  return found.map((path) => readablePath(path.slice(tree.length + 1)));
}
