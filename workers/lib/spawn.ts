// For the programs that every task runs dozens of times. Through execa, each costs twice as much of our own time.
import { spawn } from 'node:child_process';
import { pipeline, type Readable } from 'node:stream';
import { messageOf } from './errors.ts';

export interface ProcessExit {
  /** Null after a signal, or if it could not start, in which case `stderr` says why. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: Buffer;
  stderr: string;
}

export type Input = string | Uint8Array | AsyncIterable<Uint8Array>;

interface SpawnOptions {
  cwd?: string;
  env: NodeJS.ProcessEnv;
  input?: Input;
  /** Takes the output as it comes, and then `exited` has none. */
  onStdout?(stdout: Readable): void;
}

interface Child {
  /** Never rejects. */
  exited: Promise<ProcessExit>;
  kill(): void;
}

/** In a session of its own, which has no terminal to prompt on, and where Ctrl-C does not reach it in mid-write. */
export function spawnDetached(file: string, args: string[], { input, onStdout, ...options }: SpawnOptions): Child {
  let pid: number | undefined;
  const exited = new Promise<ProcessExit>((resolve, reject) => {
    const child = spawn(file, args, { ...options, detached: true, stdio: [input === undefined ? 'ignore' : 'pipe'] });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    pid = child.pid;
    child.on('error', reject);
    child.on('close', (code, signal) =>
      resolve({ code, signal, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() }),
    );
    if (onStdout && child.stdout) onStdout(child.stdout);
    else child.stdout?.on('data', (chunk) => stdout.push(chunk));
    child.stderr?.on('data', (chunk) => stderr.push(chunk));
    // If it ends before it has read everything, its exit code tells.
    child.stdin?.on('error', () => {});
    if (child.stdin && isStreamed(input)) pipeline(input, child.stdin, () => {});
    else child.stdin?.end(input);
  }).catch((error: unknown) => ({ code: null, signal: null, stdout: Buffer.alloc(0), stderr: messageOf(error) }));
  return { exited, kill: () => killGroup(pid) };
}

export function isStreamed(input: Input | undefined): input is AsyncIterable<Uint8Array> {
  return typeof input === 'object' && Symbol.asyncIterator in input;
}

/** Kills a detached process with its whole group, since a program below it would keep the pipes open. */
export function killGroup(pid: number | undefined): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // It has just ended.
  }
}
