/** The files of the branch, seen from one folder. What is not committed does not reach a sandbox. */
export interface ProjectFiles {
  /** Of the files in this folder and below it. */
  paths: string[];
  has(path: string): boolean;
  /** Empty for a file that is not there. */
  read(path: string): Promise<string>;
  inFolder(folder: string): ProjectFiles;
}

export function projectFiles(paths: string[], read: (path: string) => Promise<string>): ProjectFiles {
  const known = new Set(paths);
  return {
    paths,
    has: (path) => known.has(path),
    read: async (path) => (known.has(path) ? read(path) : ''),
    inFolder: (folder) =>
      projectFiles(
        paths.flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : [])),
        (path) => read(`${folder}/${path}`),
      ),
  };
}
