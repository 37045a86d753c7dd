import { randomUUID } from 'node:crypto';
import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { Fault } from '../protocol/outcomes.ts';
import type { Launch } from './backend.ts';
import type { Owner } from './owner.ts';
import { Pipes } from './pipes.ts';
import { type Family, MARK_VARIABLE } from './processes.ts';

interface HostProgram extends Pick<Launch, 'input' | 'env' | 'onOutput'> {
  file: string;
  args: string[];
  cwd: string;
  /** Where the input may rest for an instant. */
  dir: string;
}

interface Spawned {
  family: Family;
  exited: Promise<{ status: number; signalled: boolean }>;
}

/** Starts a marked program in a session of its own. `afterExit` runs before its last output is collected. */
export type Spawn = (program: HostProgram, afterExit?: (family: Family) => Promise<void>) => Promise<Spawned>;

export function spawner(owner: Owner): Spawn {
  const pipes = new Pipes(owner.pipes);
  return async ({ file, args, cwd, dir, env, input, onOutput }, afterExit) => {
    const stdout = await pipes.open((chunk) => onOutput('stdout', chunk));
    const stderr = await pipes.open((chunk) => onOutput('stderr', chunk));
    const drain = (): void => {
      stdout.drain();
      stderr.drain();
    };
    let stdin: number | undefined;
    try {
      stdin = input === undefined ? undefined : inputFile(dir, input);
      const mark = `${owner.id}-${randomUUID()}`;
      const child = execa(file, args, {
        cwd,
        env: { ...env, [MARK_VARIABLE]: mark },
        extendEnv: false,
        // execa takes any descriptor, though its types stop at 9.
        stdio: [stdin ?? 'ignore', stdout.writer, stderr.writer] as Options['stdio'],
        detached: true,
        reject: false,
      });
      const family = { mark, session: child.pid };
      const exited = child.then(async ({ exitCode, signal, originalMessage }) => {
        const status = signal ? 128 + constants.signals[signal] : exitCode;
        if (status === undefined) throw new Fault('sandbox', `${file} could not start: ${originalMessage}`);
        await afterExit?.(family);
        return { status, signalled: signal !== undefined };
      });
      return { family, exited: exited.finally(drain) };
    } catch (error) {
      drain();
      throw error;
    } finally {
      if (stdin !== undefined) closeSync(stdin);
    }
  };
}

/** A nameless file, which never blocks and which a command need not read. */
function inputFile(dir: string, input: string | Uint8Array): number {
  const path = join(dir, 'input');
  writeFileSync(path, input, { mode: 0o600 });
  const descriptor = openSync(path, 'r');
  unlinkSync(path);
  return descriptor;
}
