import { type Child, type Ended, spawnDetached } from '../lib/spawn.ts';
import { Fault } from '../protocol/outcomes.ts';

/** Long enough to copy a large history, and an end to a git that waits on a FIFO or a silent remote. */
const deadline = 10 * 60_000;

/** Enough for a push that is going well to finish. */
const grace = 3000;

/** Those that our commands set off. Newer gits also take hooks from the settings, whatever `core.hooksPath` says. */
const hookEvents = ['reference-transaction', 'post-index-change', 'pre-push'];
const noHooks = ['core.hooksPath=/dev/null', ...hookEvents.map((event) => `hook.${event}.enabled=false`)];

/** Even `update-ref` runs a hook, and `status` a file monitor. Background maintenance would outlive a run. */
const alwaysSet = [...noHooks, 'core.fsmonitor=false', 'core.splitIndex=false', 'gc.auto=0'];

interface GitOptions {
  input?: string | Uint8Array;
  /** Exit codes other than 0 that are answers. */
  allow?: number[];
  timeLimit?: number;
  /** Cuts the time limit down to a short grace, after which the call rejects with the signal's reason. */
  signal?: AbortSignal;
}

interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** git, bound to one repository. No call runs a hook, prompts or waits for ever. */
export class Git {
  readonly #cwd: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #config: string[];

  constructor(cwd: string, env: NodeJS.ProcessEnv, config: string[] = []) {
    this.#cwd = cwd;
    this.#env = env;
    this.#config = config;
  }

  with(change: { cwd?: string; env?: NodeJS.ProcessEnv; config?: string[] }): Git {
    const config = [...this.#config, ...(change.config ?? [])];
    return new Git(change.cwd ?? this.#cwd, { ...this.#env, ...change.env }, config);
  }

  async run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const config = [...alwaysSet, ...this.#config].flatMap((setting) => ['-c', setting]);
    const env = { ...this.#env, LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };
    const child = spawnDetached('git', [...config, ...args], { cwd: this.#cwd, env, input: options.input });
    const { code, signal, stdout, stderr } = await within(child, options);
    if (signal === 'SIGKILL') options.signal?.throwIfAborted();
    if (code !== null && (code === 0 || options.allow?.includes(code))) return { code, stdout, stderr };
    if (stderr.includes('No space left on device')) throw new Fault('disk', 'The disk is full.', { excerpt: stderr });
    const why = signal === 'SIGKILL' ? 'it did not finish in time' : stderr.trim() || `it ended with ${signal ?? code}`;
    throw new Fault('internal', `git ${args[0]} failed: ${why.split('\n')[0]}`, { excerpt: stderr });
  }

  async text(args: string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).stdout.toString().trimEnd();
  }

  /** The fields of `-z` output. File names need not be UTF-8, so each character here is one byte: see paths.ts. */
  async fields(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.toString('latin1').split('\0').slice(0, -1);
  }

  /** Whether a command that answers by its exit code says yes. */
  async succeeds(args: string[]): Promise<boolean> {
    return (await this.run(args, { allow: [1, 128] })).code === 0;
  }

  async resolve(revision: string): Promise<string | undefined> {
    return (await this.text(['rev-parse', '--quiet', '--verify', revision], { allow: [1] })) || undefined;
  }
}

async function within({ ended, kill }: Child, { timeLimit = deadline, signal }: GitOptions): Promise<Ended> {
  const timers = [setTimeout(kill, timeLimit)];
  const hurry = (): void => void timers.push(setTimeout(kill, grace));
  if (signal?.aborted) hurry();
  signal?.addEventListener('abort', hurry);
  try {
    return await ended;
  } finally {
    signal?.removeEventListener('abort', hurry);
    for (const timer of timers) clearTimeout(timer);
  }
}
