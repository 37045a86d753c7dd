import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import type { Launch, Stream } from '../backend.ts';
import type { SandboxState } from '../owner.ts';
import { Handshake } from '../supervisor.ts';
import { type Engine, found, httpStatus } from './engine.ts';

/** The engine may close a command's output just before it records the exit code. */
const pollInterval = 10;

interface Exec {
  /** For `sh -c`: the script, then `$0` and so on. The script must send the handshake as the supervisor does. */
  shell: string[];
  /** Both default to the image's. */
  user?: string;
  folder?: string;
  env?: Record<string, string>;
  input?: Readable;
  onOutput?: Launch['onOutput'];
}

export interface ExecResult {
  status: number;
  handshake: Handshake;
}

/** One container. It is on record from before it is made until it is gone, so that a cleanup finds it. */
export class Container {
  readonly #engine: Engine;
  readonly #state: SandboxState;
  readonly #name: string;
  /** Cuts the streams of running commands, which a frozen engine would keep open for ever. */
  readonly #streams = new Set<() => void>();

  constructor(engine: Engine, state: SandboxState, name: string = `nightjar-${state.id}-${randomUUID()}`) {
    this.#engine = engine;
    this.#state = state;
    this.#name = name;
  }

  get #record(): string {
    return join(this.#state.containers, this.#name);
  }

  /** The network mode by which another container shares this one's network. */
  get network(): string {
    return `container:${this.#name}`;
  }

  async start(options: Docker.ContainerCreateOptions): Promise<void> {
    mkdirSync(this.#state.containers, { recursive: true });
    writeFileSync(this.#record, '');
    // Without `_query` and `_body`, dockerode repeats all the options in the URL.
    const request = {
      _query: { name: this.#name },
      _body: { ...options, Labels: { 'nightjar.owner': this.#state.id } },
    };
    await this.#engine.call('start a container', async (docker, abortSignal) => {
      const container = await docker.createContainer({ ...request, abortSignal });
      await container.start({ abortSignal });
    });
  }

  /** Resolves once the command is under way. */
  async exec({
    shell,
    user,
    folder,
    env = {},
    input,
    onOutput = () => {},
  }: Exec): Promise<{ ended: Promise<ExecResult> }> {
    const handshake = new Handshake(onOutput);
    const sink = (name: Stream): Writable =>
      new Writable({
        write: (chunk: Buffer, _encoding, done) => {
          handshake.onOutput(name, chunk);
          done();
        },
      });
    const { exec, stream } = await this.#engine.call('start a command', async (docker, abortSignal) => {
      const exec = await docker.getContainer(this.#name).exec({
        Cmd: ['/bin/sh', '-c', ...shell],
        Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
        User: user,
        WorkingDir: folder,
        AttachStdin: input !== undefined,
        AttachStdout: true,
        AttachStderr: true,
        abortSignal,
      });
      const stream = await exec.start({ abortSignal, ...(input && { hijack: true, stdin: true }) });
      input?.pipe(stream);
      docker.modem.demuxStream(stream, sink('stdout'), sink('stderr'));
      return { exec, stream };
    });
    const cut = (): void => void stream.destroy();
    this.#streams.add(cut);
    const ended = finished(stream, { writable: false })
      // Whether a broken stream means a broken engine, the next call tells.
      .catch(() => {})
      .then(async () => {
        this.#streams.delete(cut);
        return { status: await this.#statusOf(exec), handshake };
      });
    return { ended };
  }

  #statusOf(exec: Docker.Exec): Promise<number> {
    return this.#engine.call('tell how a command ended', async (_docker, abortSignal) => {
      for (;;) {
        const { Running, ExitCode } = await exec.inspect({ abortSignal });
        if (!Running && ExitCode !== null) return ExitCode;
        await sleep(pollInterval, undefined, { signal: abortSignal });
      }
    });
  }

  async setConnected(network: string, connected: boolean): Promise<void> {
    await this.#engine.call(`${connected ? 'join' : 'leave'} the network ${network}`, (docker, abortSignal) => {
      const request = { Container: this.#name, abortSignal };
      return docker.getNetwork(network)[connected ? 'connect' : 'disconnect'](request);
    });
  }

  /** Undefined while its main process runs. */
  async exitCode(): Promise<number | undefined> {
    const { State } = await this.#engine.call('look at a container', (docker, abortSignal) =>
      docker.getContainer(this.#name).inspect({ abortSignal }),
    );
    return State.Running ? undefined : State.ExitCode;
  }

  /** Those that differ from the image, outside its mounts. */
  async changedPaths(): Promise<string[]> {
    const changes: { Path: string }[] | null = await this.#engine.call('look at a container', (docker) =>
      docker.getContainer(this.#name).changes(),
    );
    return changes?.map(({ Path }) => Path) ?? [];
  }

  /** What its main process printed last. */
  async lastLines(tail: number): Promise<string> {
    const log = await this.#engine.call("read a container's output", (docker, abortSignal) =>
      docker.getContainer(this.#name).logs({ stdout: true, stderr: true, tail, abortSignal }),
    );
    // dockerode parses a log that happens to be JSON.
    return Buffer.isBuffer(log) ? log.toString() : JSON.stringify(log);
  }

  /** Removes it and its record. If the engine does not answer, the record stays for the next cleanup. */
  async discard(): Promise<void> {
    await this.remove();
    this.forget();
  }

  /** Kills and deletes it, and tells whether it was there. */
  async remove(): Promise<boolean> {
    try {
      return await this.#engine.call('remove a container', async (docker, abortSignal) => {
        const options = { force: true, v: true, abortSignal };
        for (;;) {
          try {
            return await found(docker.getContainer(this.#name).remove({ ...options }));
          } catch (error) {
            // 409: its removal is already under way.
            if (httpStatus(error) !== 409) throw error;
            await sleep(pollInterval, undefined, { signal: abortSignal });
          }
        }
      });
    } finally {
      for (const cut of this.#streams) cut();
    }
  }

  forget(): void {
    rmSync(this.#record, { force: true });
  }
}
