import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { settlesWithin } from '../../lib/clock.ts';
import { messageOf, Refusal } from '../../lib/errors.ts';
import { Fault } from '../../protocol/faults.ts';
import type { Backend, Backends, Launch, Running } from '../backend.ts';
import { passedVariables, withKnownLocales } from '../environment.ts';
import { defaultMemory } from '../limits.ts';
import { type Bind, inSandbox, mountPlan } from '../mounts.ts';
import { type SandboxState, sandboxStateIn } from '../owner.ts';
import { type Relay, RelayFault } from '../relay/relay.ts';
import type { SandboxHost } from '../sandbox.ts';
import { sendHandshake, supervisor } from '../supervisor.ts';
import { copyCertificates } from './certificates.ts';
import { Container, type ExecResult } from './container.ts';
import { Engine } from './engine.ts';
import { ensureImage, ensureServiceImages, imageId } from './image.ts';
import { containerOptions, idleUser } from './options.ts';
import { Services } from './services.ts';

/** Input comes as a file: on the engine's socket, a command that does not read it could cost us its output. */
const inputInside = '/sandbox/input';

/** Pid -1 is every other process of this user in the container. */
const superviseAndClear = `${supervisor}; status=$?; kill -s KILL -- -1 2>/dev/null; exit $status`;
const signalEveryProcess = `${sendHandshake}; kill -s "$0" -- -1`;

/**
 * rustup installs a project's own toolchain when first used. In the image's folder, only the container that ran `setup`
 * would have it. The image's toolchains stay in reach, through links.
 */
const rustupUnderHome = `if [ -d "$RUSTUP_HOME" ] && { [ -e rust-toolchain.toml ] || [ -e rust-toolchain ]; }; then
  [ -d ~/.rustup ] || {
    mkdir -p ~/.rustup/toolchains; cp "$RUSTUP_HOME/settings.toml" ~/.rustup; ln -s "$RUSTUP_HOME"/toolchains/* ~/.rustup/toolchains
  } 2>/dev/null
  RUSTUP_HOME=~/.rustup
fi`;

/** A relay takes this long to start or end only on a machine that is in trouble. */
const relayTime = 60_000;

interface DockerContext {
  engine: Engine;
  state: SandboxState;
  user: string;
  /** The variables of every command. The first container is asked which locales the image has. */
  envIn(container: Container): Promise<Record<string, string>>;
  inputFolder: string;
  dockerNetwork: string;
  services: Services | undefined;
  options(network: string): Docker.ContainerCreateOptions;
}

export async function prepare(host: SandboxHost): Promise<Backends> {
  const { maskedPaths, signal } = host;
  const { engine, user, memory } = await connect(signal);
  const spec = { ...host.spec, memory: host.spec.memory ?? memory };
  const image = await ensureServiceImages(engine, host)
    .then(() => ensureImage(engine, host))
    .catch((error: unknown) => {
      throw error instanceof Fault && !signal.aborted
        ? new Refusal(`${error.message} Check the sandbox settings.`)
        : error;
    });
  const state = sandboxStateIn(host.stateDir);
  const certificates = copyCertificates(state.certificates);
  const wanted = { ...passedVariables(spec), ...certificates.env, HOME: inSandbox.home };
  let env: Record<string, string> | undefined;
  const envIn: DockerContext['envIn'] = async (container) => {
    env ??= withKnownLocales(wanted, await localesIn(container));
    return env;
  };

  const open: Backends['open'] = (request) => {
    const input: Bind = { access: 'read', source: join(request.dir, 'input'), target: inputInside };
    mkdirSync(input.source, { recursive: true, mode: 0o700 });
    const mounts = mountPlan(spec, maskedPaths, request, [certificates.mount, input]);
    const options = (network: string): Docker.ContainerCreateOptions => containerOptions(spec, image, mounts, network);
    const services = Object.keys(spec.services ?? {}).length > 0 ? new Services(engine, state, spec, image) : undefined;
    return new DockerBackend({
      engine,
      state,
      user,
      envIn,
      inputFolder: input.source,
      dockerNetwork: spec.docker_network,
      services,
      options,
    });
  };
  return { open, fingerprint: () => imageId(engine, image) };
}

async function localesIn(container: Container): Promise<string> {
  let listed = '';
  const { ended } = await container.exec({
    shell: [`${sendHandshake}; locale -a 2>/dev/null`],
    onOutput: (_stream, chunk) => {
      listed += chunk;
    },
  });
  await ended;
  return listed;
}

async function connect(signal: AbortSignal): Promise<{ engine: Engine; user: string; memory?: number }> {
  try {
    const engine = new Engine();
    const info: { SecurityOptions?: string[]; MemoryLimit?: boolean; MemTotal?: number } = await engine.call(
      'be reached',
      // dockerode takes a signal here, though its types do not say so.
      (docker, abortSignal) => Reflect.apply(docker.info, docker, [{ abortSignal }]),
      { signal },
    );
    // Under a rootless engine, the container's root is the invoking user.
    const rootless = info.SecurityOptions?.includes('name=rootless');
    // The engine may be on another machine, or in a virtual one.
    const memory = info.MemoryLimit && info.MemTotal ? defaultMemory(info.MemTotal) : undefined;
    return { engine, memory, user: rootless ? '0:0' : `${process.getuid?.()}:${process.getgid?.()}` };
  } catch (error) {
    signal.throwIfAborted();
    throw new Refusal(
      `${messageOf(error)} Start the engine and let this user use its socket, or name it in DOCKER_HOST or a Docker context, ` +
        'or set sandbox.kind to bubblewrap.',
    );
  }
}

class DockerBackend implements Backend {
  readonly workspace = inSandbox.workspace;
  readonly #setting: DockerContext;
  /** By their network. Each starts with its first command. */
  readonly #containers = new Map<string, Container>();
  /** Settles once the last command's relay has given up its ports. */
  #lastRelay: Promise<unknown> | undefined;

  constructor(setting: DockerContext) {
    this.#setting = setting;
  }

  async start({ script, input, env, network: online, relay, onOutput, throwIfAborted }: Launch): Promise<Running> {
    const { user, inputFolder, dockerNetwork, services } = this.#setting;
    const network = (await services?.network(online, throwIfAborted)) ?? (online ? dockerNetwork : 'none');
    const container = await this.#container(network);
    if (this.#lastRelay) await settlesWithin(relayTime, this.#lastRelay);
    if (relay) await this.#startRelay(container, relay);
    // Docker Desktop's file sharing can serve the old contents of a file that was overwritten.
    const inputName = randomUUID();
    const isStream = input instanceof Readable;
    if (!isStream) writeFileSync(join(inputFolder, inputName), input ?? '');
    const { ended } = await container.exec({
      shell: [
        `${isStream ? '' : `exec <${inputInside}/${inputName}; `}${rustupUnderHome}; ${superviseAndClear}`,
        script,
      ],
      input: isStream ? input : undefined,
      user,
      folder: inSandbox.workspace,
      env: { ...(await this.#setting.envIn(container)), ...env },
      onOutput,
    });
    const signalAll = async (name: string): Promise<ExecResult> =>
      (await container.exec({ shell: [signalEveryProcess, name.replace('SIG', '')], user })).ended;

    let stage: 'running' | 'stopping' | 'killed' = 'running';
    const exited = ended.then(async ({ status, handshake }) => {
      rmSync(join(inputFolder, inputName), { force: true });
      if (stage === 'running') handshake.confirm('Docker');
      // The supervisor may have been killed before it cleared up, or the container with it.
      if (status > 128) (await signalAll('SIGKILL')).handshake.confirm('Docker');
      if (status !== 0) await services?.confirm();
      return status;
    });
    return {
      exited: exited.catch((error: unknown) => {
        if (stage === 'killed') return 137;
        throw error;
      }),
      signal: async (name) => {
        stage = name === 'SIGKILL' ? 'killed' : 'stopping';
        // Removal works even when there is no room for one more process. The next command gets a new container.
        await (stage === 'killed' ? this.#discard(network) : signalAll(name));
      },
    };
  }

  readonly changedElsewhere = async (): Promise<string[]> =>
    (await Promise.all([...this.#containers.values()].map((container) => container.changedPaths()))).flat();

  async close(): Promise<void> {
    // One that cannot be removed now stays on record for the next cleanup.
    const own = [...this.#containers.keys()].map((network) => this.#discard(network));
    await Promise.allSettled([...own, this.#setting.services?.close()]);
  }

  /** Under another user than the commands, which can then neither end it nor look into it. */
  async #startRelay(container: Container, relay: Relay): Promise<void> {
    let printed = '';
    let onReady = (): void => {};
    const ready = new Promise<true>((resolve) => {
      onReady = () => resolve(true);
    });
    const { ended } = await container.exec({
      shell: [`${sendHandshake}; ${relay.script}`],
      user: idleUser,
      input: relay.input,
      onOutput: (stream, chunk) => {
        if (stream === 'stdout') return relay.receive(chunk);
        printed = (printed + chunk).slice(-1000);
        if (/^ready$/m.test(printed)) onReady();
      },
    });
    this.#lastRelay = ended.catch(() => {});
    const outcome = Promise.race([ready, ended]);
    const first = (await settlesWithin(relayTime, outcome)) && (await outcome);
    if (first === true) return;
    if (first) first.handshake.confirm('Docker');
    throw new RelayFault(printed);
  }

  async #container(network: string): Promise<Container> {
    const started = this.#containers.get(network);
    if (started) return started;
    const container = new Container(this.#setting.engine, this.#setting.state);
    this.#containers.set(network, container);
    await container.start(this.#setting.options(network));
    return container;
  }

  async #discard(network: string): Promise<void> {
    await this.#containers.get(network)?.discard();
    this.#containers.delete(network);
  }
}
