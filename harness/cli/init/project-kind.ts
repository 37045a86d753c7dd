import type { ProjectFiles } from '../../project/project-files.ts';

/** A command, and what `setup` must have run for it. */
export interface Prepared {
  command: string;
  installs: string[];
}

/** What is known of a project without its CI. All commands run from its folder. */
export interface Commands {
  setup: string;
  /** For when `setup` fails. */
  otherSetups?: string[];
  suite: string;
  /** For when `suite` cannot run. */
  otherSuites?: string[];
  /** What its tests may need first. */
  build?: string;
  /** For when CI names no formatter. */
  format?: string;
  /** How a task would run one test. */
  test: string;
  /** Nothing in the project shows that it has tests. */
  guessed?: boolean;
  /** What the user should know of these commands. */
  notes?: string[];
  /** A check of CI's, so that it finds what `setup` installed. */
  adaptCheck?(command: string): Prepared;
  /** An install of CI's, so that it adds to what `setup` installed. Empty if it adds nothing, absent if it is not known. */
  adaptInstall?(command: string): string[] | undefined;
  /** Installs that may bring a tool or a package that is missing, the likeliest first. */
  provide?(name: string | undefined): Promise<string[]>;
}

export interface Toolchain {
  /** Its name in .tool-versions, and in a file such as .node-version. */
  tool: string;
  /** The version of its image, unless the project names one. */
  version: string;
  image(version: string): string;
}

export interface Language {
  sources: RegExp;
  /** Tells the commands that belong to a project in it. */
  programs: RegExp;
  /** A project inside another of its language is part of that one, unless it has one of these files. */
  standsAlone: string[];
  /** Its tests seldom need another command to build first. */
  buildsItself?: boolean;
}

export interface ProjectKind extends Toolchain {
  name: string;
  language: Language;
  /** Any of these files tells it. */
  markerFiles: string[];
  /** So does this text. */
  markerText?: { file: string; pattern: RegExp };
  /** Another build tool, which some projects keep beside this one for the same code. */
  rival?: RegExp;
  /** What bubblewrap must find on this machine. */
  program: string;
  /** What the image lacks, as lines of a Dockerfile. */
  build?: string[];
  commands(files: ProjectFiles): Commands | Promise<Commands>;
}
