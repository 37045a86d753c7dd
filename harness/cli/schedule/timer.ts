import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../../../workers/lib/errors.ts';
import type { Repository } from '../../project/repository.ts';

export interface Job {
  /** One for each repository, and safe unquoted in every format. */
  name: string;
  /** HH:MM, in local time. */
  at: string;
  command: string[];
  /** Never a secret. */
  env: Record<string, string>;
}

/** One of the system's ways to start a job every day. */
export interface Timer {
  isAvailable(): Promise<boolean>;
  /** The files that it keeps for a job. That the first exists says that the job is set up. */
  paths(name: string): [string, ...string[]];
  /** Their texts, in the same order. */
  texts(job: Job): string[];
  /** What a person would do in place of `enable`. */
  byHand(job: Job): string;
  /** With the files written. A second call replaces the first. */
  enable(job: Job): Promise<void>;
  /** With the files still there. */
  disable(name: string): Promise<void>;
  /** Where the output goes, and what keeps a job from starting. */
  notes(name: string): string[];
}

/** These programs answer at once, unless their service hangs. */
export const patiently = { timeout: 30_000, reject: false, stdin: 'ignore' } as const;

export function jobName({ commonDir }: Repository): string {
  const name = basename(commonDir.replace(/\/?\.git$/, '')).replace(/[^\w-]/g, '_');
  return `nightjar-${name.slice(0, 40)}-${createHash('sha256').update(commonDir).digest('hex').slice(0, 8)}`;
}

export function configPath(...parts: string[]): string {
  return resolve(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), ...parts);
}

/** For the timers that keep no output themselves. */
export function outputPath(name: string): string {
  return configPath('nightjar', `${name}.log`);
}

export async function must(program: string, args: string[], input?: Uint8Array): Promise<void> {
  const result = await execa(program, args, { ...patiently, stdin: 'pipe', input: input ?? '' });
  if (!result.failed) return;
  const cause = result.stderr.trim() || result.originalMessage || `exit ${result.exitCode}`;
  throw new Refusal(`\`${[program, ...args].join(' ')}\` failed: ${cause}\nMend that, or choose another --kind.`);
}
