import type { ProjectFiles } from '../project/project-files.ts';

/** Why a step of CI is not run, in words that follow "left out:". */
export const leftOutText = {
  release: 'it releases, deploys or uploads',
  benchmark: 'it is a benchmark, or fuzzes',
  browser: 'it needs a browser',
  secret: 'it needs a secret',
  service: 'it needs a service or a container',
  network: 'it needs the network',
  hook: 'it is a hook that must be cloned, or whose version is not known',
  system: 'it installs a system package or a toolchain',
  'other-os': 'it runs on another operating system',
  'other-toolchain': 'it needs another toolchain',
  elsewhere: 'it works on files that are not in the repository',
  variant: 'it is part of a trial with other dependencies or edited files',
  coverage: 'it judges the coverage that another step has measured',
  history: 'it needs a pull request or the history of git',
  optional: 'CI passes even if it fails',
  conditional: 'CI runs it only at times',
  expression: 'it has a value that only CI knows',
  unknown: 'nightjar does not know what it does',
  unreadable: 'a file that it needs is missing, broken, too large or in a loop',
};
export type LeftOutReason = keyof typeof leftOutText;

export type Role = 'setup' | 'build' | 'test' | 'lint' | 'format';

interface Place {
  /** The file, and the job or hook in it. */
  source: string;
  /** From the root of the repository, which is ''. */
  folder: string;
  /** As the file has it, on one line and without control characters. */
  text: string;
}

export interface RunStep extends Place {
  /** `format` is a check of formatting, and belongs in `lint` like any other. */
  role: Role;
  /** Runs in a sandbox, from `folder`. A check's command fails where CI would. */
  command: string;
  /** For a check of formatting: the command that rewrites. */
  format?: string;
  /** What `setup` must run first, where CI gets the tool from an action or a hook's repository. */
  install?: string;
  /** The program that does the work, behind any script. */
  tool?: string;
}

interface LeftOutStep extends Place {
  role: 'left-out';
  why: LeftOutReason;
}

export type CiStep = RunStep | LeftOutStep;

/** Stands for a value that only CI knows, and for a secret. To a shell each is a variable. */
export const unknownValue = '$UNKNOWN_VALUE';
export const secretValue = '$SECRET_VALUE';

/** Shell text from any file, and where it runs. */
export interface Script {
  text: string;
  folder: string;
  env?: Record<string, string>;
  /** What the file has, where `text` stands for an action or a hook. */
  shown?: string;
  /** Why it may not run here. Some reasons spare the checks that they do not bear on. */
  why?: LeftOutReason | undefined;
  install?: string | undefined;
  /** Makes one of its commands run outside it, as `npx` does for a script of package.json. */
  wrap?: ((command: string) => string) | undefined;
  /** The command that rewrites, where `text` does not tell it. */
  format?: string | undefined;
  /** What it is, if its commands do not tell. */
  role?: Role | undefined;
}

/** A job of CI, or a hook. */
export interface Job {
  name: string;
  scripts: Script[];
}

/** A command that may run others. */
export interface Caller {
  /** From the program on, with their quotes. */
  words: string[];
  /** What stands before the program, such as `uv run `. */
  launcher: string;
  folder: string;
  env: Record<string, string>;
  files: ProjectFiles;
}

export interface Called {
  /** None where only the name is known. */
  scripts: Script[];
  name?: string;
  /** The caller cannot run in a sandbox, but what it calls can. */
  apart?: boolean;
}
