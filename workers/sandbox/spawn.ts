import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { Duplex, Readable } from 'node:stream';
import { messageOf } from '../lib/errors.ts';
import { Fault } from '../protocol/faults.ts';
import type { Launch } from './backend.ts';
import type { SandboxState } from './owner.ts';
import { Pipes } from './pipes.ts';
import { markVariable, type ProcessTree } from './processes.ts';

/** Where a program finds its relay's input and output. */
export const relayDescriptor = 3;

interface HostProgram extends Pick<Launch, 'input' | 'env' | 'onOutput' | 'relay'> {
  file: string;
  args: string[];
  cwd: string;
  /** Where the input may rest for an instant. */
  dir: string;
}

interface Spawned {
  processTree: ProcessTree;
  exited: Promise<{ status: number; signalled: boolean }>;
}

/** Starts a marked program in a session of its own. `afterExit` runs before its last output is collected. */
export type Spawn = (program: HostProgram, afterExit?: (processTree: ProcessTree) => Promise<void>) => Promise<Spawned>;

export function spawner(state: SandboxState): Spawn {
  const pipes = new Pipes(state.pipes);
  return async ({ file, args, cwd, dir, env, input, onOutput, relay }, afterExit) => {
    const stdout = await pipes.open((chunk) => onOutput('stdout', chunk));
    const stderr = await pipes.open((chunk) => onOutput('stderr', chunk));
    const drain = (): void => {
      stdout.drain();
      stderr.drain();
    };
    let stdin: number | undefined;
    try {
      const isStream = input instanceof Readable;
      stdin = input === undefined || isStream ? undefined : inputFile(dir, input);
      const mark = `${state.id}-${randomUUID()}`;
      const child = spawn(file, args, {
        cwd,
        env: { ...env, [markVariable]: mark },
        stdio: [stdin ?? (isStream ? 'pipe' : 'ignore'), stdout.writer, stderr.writer, relay ? 'pipe' : 'ignore'],
        detached: true,
      });
      if (isStream && child.stdin) input.pipe(child.stdin.on('error', () => {}));
      const channel = child.stdio[relayDescriptor];
      if (relay && channel instanceof Duplex) relay.input.pipe(channel.on('error', () => {}).on('data', relay.receive));
      const processTree = { mark, session: child.pid };
      const exited = once(child, 'exit').then(
        async (ended) => {
          const [code, signal] = ended as [number, NodeJS.Signals | null];
          await afterExit?.(processTree);
          return { status: signal ? 128 + constants.signals[signal] : code, signalled: signal !== null };
        },
        (error: unknown) => Promise.reject(couldNotStart(file, error)),
      );
      return { processTree, exited: exited.finally(drain) };
    } catch (error) {
      drain();
      throw couldNotStart(file, error);
    } finally {
      if (stdin !== undefined) closeSync(stdin);
    }
  };
}

function couldNotStart(file: string, error: unknown): Fault {
  return new Fault('sandbox', `${file} could not start: ${messageOf(error)}`);
}

/** A nameless file, which never blocks and which a command need not read. */
function inputFile(dir: string, input: string | Uint8Array): number {
  const path = join(dir, 'input');
  writeFileSync(path, input, { mode: 0o600 });
  const descriptor = openSync(path, 'r');
  unlinkSync(path);
  return descriptor;
}
