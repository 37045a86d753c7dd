import type { Git } from '../../../workers/git/git.ts';
import { readablePath } from '../../../workers/git/paths.ts';
import { type ProjectFiles, projectFiles } from '../../project/project-files.ts';

/** Each is read once at most. */
export async function filesOn(git: Git, commit: string): Promise<ProjectFiles> {
  const paths = (await git.fields(['ls-tree', '-rz', '--name-only', commit])).map(readablePath);
  const texts = new Map<string, Promise<string>>();
  return projectFiles(paths, (path) => {
    const text = texts.get(path) ?? git.text(['cat-file', 'blob', `${commit}:${path}`], { allow: [128] });
    texts.set(path, text);
    return text;
  });
}
