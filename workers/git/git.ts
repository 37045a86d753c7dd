// Ordinary commands on the user's repository and remote go through simple-git: `call` and `tryCall`.
// Plumbing goes through our own launcher: `run` and the methods on top of it. simple-git waits 50 ms after a command
// that prints nothing, as much of the plumbing of every task does. It also decodes output as UTF-8, which would
// corrupt packs and some file names.
import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { PassThrough, type Readable } from 'node:stream';
import type { SimpleGit } from 'simple-git';
import { messageOf } from '../lib/errors.ts';
import { type Input, isStreamed, killGroup, type ProcessExit, spawnDetached } from '../lib/spawn.ts';
import { Fault } from '../protocol/faults.ts';

/** Long enough to copy a large history, and an end to a git that waits on a FIFO or a silent remote. */
const deadline = 10 * 60_000;

/** Enough for a push that is going well to finish. */
const grace = 3000;

/** Those that our commands set off. Newer gits also take hooks from the settings, whatever `core.hooksPath` says. */
const hookEvents = ['reference-transaction', 'post-index-change', 'pre-push'];
const noHooks = ['core.hooksPath=/dev/null', ...hookEvents.map((event) => `hook.${event}.enabled=false`)];

/** By default git maps whole packs, so its memory would grow with the history. */
const smallMappings = ['core.packedGitLimit=64m', 'core.packedGitWindowSize=8m'];

/** By default git does not wait for the disk, and a power cut leaves a branch that names an empty object. */
const durable = ['core.fsync=objects,reference'];

/** Even `update-ref` runs a hook, and `status` a file monitor. Background maintenance would outlive a run. */
const alwaysSet = [
  ...noHooks,
  ...smallMappings,
  ...durable,
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'gc.auto=0',
];

interface GitOptions {
  /** If a stream throws, so does the call. */
  input?: Input;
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

/** The exit codes by which git says no, as opposed to being killed or misused. */
export const failureCodes = [1, 128];

type SimpleCommand<T> = (git: SimpleGit) => Promise<T>;

/** simple-git has no public option for a detached process. Its version is pinned, and git.test.ts holds it to this. */
interface SimpleGitPlugins {
  append(type: 'spawn.options', action: (options: SpawnOptions) => SpawnOptions): void;
  append(
    type: 'spawn.after',
    action: (data: undefined, context: { spawned: ChildProcess; method: string }) => void,
  ): void;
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

  /** Runs one command of simple-git. Any exit code but 0 is a Fault. */
  async call<T>(command: SimpleCommand<T>): Promise<T> {
    return (await this.#simpleGit(command, {})).value;
  }

  /** As `call`, for a command that may fail, such as one that needs the remote. `failure` is what git printed then. */
  async tryCall<T>(command: SimpleCommand<T>, signal?: AbortSignal): Promise<{ value: T; failure?: string }> {
    const { value, code, stdout, stderr } = await this.#simpleGit(command, { allow: failureCodes, signal });
    return code === 0 ? { value } : { value, failure: stderr + stdout };
  }

  async run(args: string[], options: GitOptions = {}): Promise<GitResult> {
    const { input } = options;
    if (!isStreamed(input)) return this.#start(args, options).result;
    // To git, input that breaks off looks like input that has ended.
    const errors: unknown[] = [];
    const watched = async function* (): AsyncGenerator<Uint8Array> {
      try {
        for await (const chunk of input) yield chunk;
      } catch (error) {
        errors.push(error);
      }
    };
    const { result } = this.#start(args, { ...options, input: watched() });
    await Promise.allSettled([result]);
    if (errors.length > 0) throw errors[0];
    return result;
  }

  /** For output of any size. git starts at the first read, and is ended if the reader stops early. */
  async *stream(args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
    const output = new PassThrough();
    const { result, kill } = this.#start(args, options, (stdout) => {
      stdout.pipe(output);
      output.once('close', () => stdout.destroy());
    });
    let ended = false;
    void Promise.allSettled([result]).then(() => {
      ended = true;
      output.end();
    });
    try {
      yield* output;
      await result;
    } finally {
      if (!ended) kill();
    }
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
    return (await this.run(args, { allow: failureCodes })).code === 0;
  }

  async resolve(revision: string): Promise<string | undefined> {
    return (await this.text(['rev-parse', '--quiet', '--verify', revision], { allow: [1] })) || undefined;
  }

  #start(
    args: string[],
    options: GitOptions,
    onStdout?: (stdout: Readable) => void,
  ): { result: Promise<GitResult>; kill(): void } {
    const config = this.#settings.flatMap((setting) => ['-c', setting]);
    const { exited, kill } = spawnDetached('git', [...config, ...args], {
      cwd: this.#cwd,
      env: this.#environment,
      input: options.input,
      onStdout,
    });
    return { result: withDeadline(exited, kill, options).then((exit) => resultOf(args[0], exit, options)), kill };
  }

  get #settings(): string[] {
    return [...alwaysSet, ...this.#config];
  }

  get #environment(): NodeJS.ProcessEnv {
    return { ...this.#env, LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };
  }

  async #simpleGit<T>(command: SimpleCommand<T>, options: GitOptions): Promise<GitResult & { value: T }> {
    const { simpleGit } = await import('simple-git');
    let child: ChildProcess | undefined;
    let name = 'command';
    let output = { stdout: Buffer.alloc(0), stderr: '' };
    const start = async (): Promise<T> => {
      const git = simpleGit({
        baseDir: this.#cwd,
        config: this.#settings,
        allowConfig: this.#settings.map((setting) => setting.replace(/=.*/s, '')),
        completion: { onClose: true, onExit: false },
        // `resultOf` decides instead: simple-git takes a failure with nothing on stderr for a success.
        errors: (_error, { stdOut, stdErr }) => {
          output = { stdout: Buffer.concat(stdOut), stderr: Buffer.concat(stdErr).toString() };
          return undefined;
        },
      });
      const plugins: SimpleGitPlugins = Reflect.get(git, '_plugins');
      // Detached for the reasons that `spawnDetached` gives. The user's GIT_SSH_COMMAND and the like must reach git.
      plugins.append('spawn.options', (defaults) => ({ ...defaults, env: this.#environment, detached: true }));
      plugins.append('spawn.after', (_data, { spawned, method }) => {
        child = spawned;
        name = method;
      });
      return command(git);
    };
    const value = await withDeadline(start(), () => killGroup(child?.pid), options).catch((error: unknown) => {
      throw new Fault('internal', `git ${name} failed: ${messageOf(error)}`);
    });
    const exit = { code: child?.exitCode ?? null, signal: child?.signalCode ?? null, ...output };
    return { ...resultOf(name, exit, options), value };
  }
}

/** Throws unless the exit code is 0 or allowed. */
function resultOf(
  name: string | undefined,
  { code, signal, stdout, stderr }: ProcessExit,
  options: GitOptions,
): GitResult {
  if (signal === 'SIGKILL') options.signal?.throwIfAborted();
  if (code !== null && (code === 0 || options.allow?.includes(code))) return { code, stdout, stderr };
  if (stderr.includes('No space left on device')) throw new Fault('disk', 'The disk is full.', { excerpt: stderr });
  const why = signal === 'SIGKILL' ? 'it did not finish in time' : stderr.trim() || `it ended with ${signal ?? code}`;
  throw new Fault('internal', `git ${name} failed: ${why.split('\n')[0]}`, { excerpt: stderr });
}

async function withDeadline<T>(
  work: Promise<T>,
  kill: () => void,
  { timeLimit = deadline, signal }: GitOptions,
): Promise<T> {
  const timers = [setTimeout(kill, timeLimit)];
  const killSoon = (): void => void timers.push(setTimeout(kill, grace));
  if (signal?.aborted) killSoon();
  signal?.addEventListener('abort', killSoon);
  try {
    return await work;
  } finally {
    signal?.removeEventListener('abort', killSoon);
    for (const timer of timers) clearTimeout(timer);
  }
}
