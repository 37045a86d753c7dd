import type { CacheSpec } from '../../../workers/protocol/specs.ts';

/** The files of the branch, seen from one folder. What is not committed does not reach a sandbox. */
export interface ProjectFiles {
  /** Of the files in this folder and below it. */
  paths: string[];
  has(path: string): boolean;
  /** Empty for a file that is not there. */
  read(path: string): Promise<string>;
  inFolder(folder: string): ProjectFiles;
}

export interface Commands {
  setup?: string;
  suite: string;
  /** How a task would run one test. */
  test: string;
  /** Only where `key` is sure to cover all that `setup` reads. */
  cache?: CacheSpec;
  /** Nothing in the project shows that it has tests. */
  guessed?: boolean;
  /** What the user should know of these commands. */
  notes?: string[];
}

export interface Toolchain {
  /** Its name in .tool-versions, and in a file such as .node-version. */
  tool: string;
  /** The version of its image, unless the project names one. */
  version: string;
  image(version: string): string;
}

export interface ProjectKind extends Toolchain {
  name: string;
  /** Any of these files tells it. */
  markerFiles: string[];
  /** So does this text. */
  markerText?: { file: string; pattern: RegExp };
  /** What bubblewrap must find on this machine. */
  program: string;
  /** What the image lacks, as lines of a Dockerfile. */
  build?: string[];
  commands(files: ProjectFiles): Commands | Promise<Commands>;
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
