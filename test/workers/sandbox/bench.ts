// A scratch machine for one test: a home, a checkout and a workspace, with sandboxes opened on them.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Docker from 'dockerode';
import { expect, onTestFinished, vi } from 'vitest';
import { redactor } from '../../../workers/lib/redact.ts';
import { removeTree } from '../../../workers/lib/remove-tree.ts';
import type { SandboxSpec } from '../../../workers/protocol/specs.ts';
import { cleanUpSandboxes, prepareSandboxes } from '../../../workers/sandbox/open.ts';
import { sandboxStateIn } from '../../../workers/sandbox/owner.ts';
import type { Command, Exit, Sandbox, Sandboxes, SandboxHost } from '../../../workers/sandbox/sandbox.ts';
import { dockerEnv, type SandboxKind, sandboxSettings } from '../../rig/needs.ts';
import { builtCli } from '../../rig/scratch.ts';

const PATIENCE = { timeout: 90_000, interval: 20 };

interface Options {
  spec?: Partial<SandboxSpec>;
  readOnly?: string[];
  secrets?: string[];
  maskedPaths?: string[];
}

export interface Opened extends Sandbox {
  sh(script: string, more?: Partial<Command>): Promise<Exit>;
}

export class Bench {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'nightjar-sandbox-')));
  readonly said: string[] = [];
  readonly kind: SandboxKind;

  constructor(kind: SandboxKind) {
    this.kind = kind;
    for (const folder of ['home', 'checkout', 'workspace']) mkdirSync(this.path(folder));
    const kept = { PATH: process.env.PATH, HOME: this.path('home'), ...dockerEnv };
    for (const name of Object.keys(process.env)) if (!/^(VITEST|TMPDIR)/.test(name)) vi.stubEnv(name, undefined);
    for (const [name, value] of Object.entries(kept)) vi.stubEnv(name, value);
    onTestFinished(async () => {
      await cleanUpSandboxes(this.path('owner'));
      vi.unstubAllEnvs();
      await removeTree(this.root);
    });
  }

  path(name: string): string {
    return join(this.root, name);
  }

  write(name: string, text: string): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text, { mode: 0o755 });
    return this.path(name);
  }

  host({ spec, maskedPaths = [] }: Options = {}): SandboxHost {
    return {
      spec: { network: 'limited', docker_network: 'host', env: [], mounts: [], ...sandboxSettings(this.kind), ...spec },
      stateDir: this.path('owner'),
      maskedPaths: [this.path('checkout'), ...maskedPaths],
      say: (line) => this.said.push(line),
      signal: new AbortController().signal,
    };
  }

  async open(options: Options = {}): Promise<Opened> {
    return this.openIn(await prepareSandboxes(this.host(options)), options);
  }

  async openIn(sandboxes: Sandboxes, options: Options = {}): Promise<Opened> {
    const sandbox = await sandboxes.open({
      dir: mkdtempSync(this.path('sandbox-')),
      workspace: this.path('workspace'),
      readOnly: options.readOnly ?? [],
      redact: redactor(options.secrets ?? []),
    });
    onTestFinished(() => sandbox.close());
    const { signal } = new AbortController();
    return { ...sandbox, sh: (script, more) => sandbox.run({ script, timeLimit: 150_000, signal, ...more }) };
  }

  /** Runs one command in a process of its own, which prints the exit and its peak memory as JSON. */
  inChild(script: string, more: Partial<Command> & Pick<Options, 'spec'> & { uid?: number } = {}): ChildProcess {
    const { uid, spec, ...command } = more;
    const request = { dir: this.path('sandbox'), workspace: this.path('workspace'), readOnly: [] };
    const job = JSON.stringify({
      build: join(builtCli, '../../../workers/sandbox'),
      host: this.host({ spec }),
      request,
      uid,
      command: { script, timeLimit: 150_000, ...command },
    });
    const program = fileURLToPath(new URL('one-command.mjs', import.meta.url));
    const child = spawn(process.execPath, [program], { stdio: ['pipe', 'pipe', 'inherit'] });
    child.stdin.end(job);
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  }

  /** Waits for a command to make this file in the workspace. */
  async sees(name: string): Promise<void> {
    await eventually(() => expect(existsSync(this.path(`workspace/${name}`))).toBe(true));
  }

  async containers(): Promise<Docker.Container[]> {
    const docker = new Docker();
    const filters = { label: [`nightjar.owner=${sandboxStateIn(this.path('owner')).id}`] };
    return (await docker.listContainers({ all: true, filters })).map(({ Id }) => docker.getContainer(Id));
  }
}

export function eventually(check: () => unknown): Promise<unknown> {
  return vi.waitFor(check, PATIENCE);
}

export function commandLines(): string[] {
  return execFileSync('ps', ['axww', '-o', 'command='], { encoding: 'utf8' }).split('\n');
}

/** A long `sleep` that no other test runs, and how many of it the machine has. */
export function sleeper(): { sleep: string; count: () => number } {
  const sleep = `sleep 600.${randomInt(1e9)}`;
  return { sleep, count: () => commandLines().filter((line) => line.trim() === sleep).length };
}
