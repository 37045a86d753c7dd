/** Why a step of CI is not run, in words that follow "left out:". */
export const leftOutText = {
  release: 'it releases, deploys or uploads',
  benchmark: 'it is a benchmark, or fuzzes',
  browser: 'it needs a browser',
  secret: 'it needs a secret',
  service: 'it needs a service or a container',
  network: 'it needs the network',
  system: 'it installs a system package or a toolchain',
  'other-os': 'it runs on another operating system',
  'other-toolchain': 'it needs another toolchain',
  history: 'it needs a pull request or the history of git',
  optional: 'CI passes even if it fails',
  conditional: 'CI runs it only at times',
  expression: 'it has a value that only CI knows',
  unknown: 'nightjar does not know what it does',
  unreadable: 'nightjar cannot read the file',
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

export interface LeftOutStep extends Place {
  role: 'left-out';
  why: LeftOutReason;
}

export type CiStep = RunStep | LeftOutStep;
