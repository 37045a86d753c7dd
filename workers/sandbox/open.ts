import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { nightjarIdentity } from '../git/stores.ts';
import { messageOf, Refusal } from '../lib/errors.ts';
import { namesIn } from '../lib/files.ts';
import { removeTree } from '../lib/remove-tree.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import { type Backends, ServiceFault } from './backend.ts';
import { withToolSettings } from './command-proxy.ts';
import { checkMounts } from './mounts.ts';
import { sandboxStateIn } from './owner.ts';
import { withPorts } from './ports.ts';
import { killProcessTree } from './processes.ts';
import { RelayFault } from './relay/relay.ts';
import type { Sandboxes, SandboxHost } from './sandbox.ts';
import { supervised } from './supervise.ts';
import { howToAllowUserNamespaces } from './user-namespaces.ts';

interface Kind {
  load(): Promise<{ prepare(host: SandboxHost): Promise<Backends> }>;
  /** What to do when a trial command fails. */
  remedy(): string;
}

const kinds: Record<SandboxSpec['kind'], Kind> = {
  docker: {
    load: () => import('./docker/docker.ts'),
    remedy: () =>
      'The image needs /bin/sh and sleep, sandbox.docker_network must exist, ' +
      "and the engine must be able to mount this machine's folders.",
  },
  bubblewrap: {
    load: () => import('./bubblewrap.ts'),
    remedy: howToAllowUserNamespaces,
  },
  none: { load: () => import('./none.ts'), remedy: () => 'It needs /bin/sh, and mkfifo on PATH.' },
};

/** A trivial command takes this long only on a machine that is in trouble. */
const trialTime = 60_000;

/** As on a CI runner: tests can commit in repositories of their own, whoever seems to own the folder. */
const gitSettings = `[user]\nname = ${nightjarIdentity.name}\nemail = ${nightjarIdentity.email}\n[safe]\ndirectory = *\n`;

/** The private HOME on the host, in a sandbox's own folder. */
export function homeIn(dir: string): string {
  return join(dir, 'home');
}

/** Proves that the sandbox works by running a command in one, or throws a Refusal. */
export async function prepareSandboxes(host: SandboxHost): Promise<Sandboxes> {
  const { spec } = host;
  checkMounts(spec);
  if (spec.memory !== undefined && spec.kind === 'none') host.say('sandbox.memory has no effect with kind: none.');
  if (spec.network === 'none' && spec.kind === 'none') host.say('sandbox.network has no effect with kind: none.');
  const kind = await kinds[spec.kind].load();
  const backends = await kind.prepare({ ...host, maskedPaths: [...host.maskedPaths, host.stateDir] });
  const openBackend = withPorts(spec, backends);
  const sandboxes: Sandboxes = {
    open: async (request) => {
      const own = { home: homeIn(request.beside ?? request.dir), tmp: join(request.dir, 'tmp') };
      for (const folder of Object.values(own)) mkdirSync(folder, { recursive: true, mode: 0o700 });
      if (!request.beside && !spec.mounts.includes('~/.gitconfig'))
        writeFileSync(join(own.home, '.gitconfig'), gitSettings);
      const whole = { ...request, ...own };
      return supervised(withToolSettings(await openBackend(whole), spec, whole), spec, request.redact);
    },
    fingerprint: backends.fingerprint,
  };
  await runTrialCommand(sandboxes, host).catch((error: unknown) => {
    host.signal.throwIfAborted();
    if (error instanceof ServiceFault) {
      const lines = [error.message, error.outcome.excerpt, 'Check sandbox.services.'];
      throw new Refusal(lines.filter(Boolean).join('\n'));
    }
    if (error instanceof RelayFault) throw new Refusal(`${error.message} ${relayRemedy(spec)}`);
    if (error instanceof Refusal) throw error;
    const cause = messageOf(error).replace(/\.$/, '');
    throw new Refusal(`The sandbox (kind: ${spec.kind}) does not work. ${cause}. ${kinds[spec.kind].remedy()}`);
  });
  return sandboxes;
}

function relayRemedy({ kind, network }: SandboxSpec): string {
  const where =
    kind === 'docker'
      ? 'in the image. To add one, name a sandbox.dockerfile that has a line such as `RUN apk add perl`'
      : 'on your PATH';
  const without =
    network === 'allowlist' ? 'write `network: limited` to let agents reach any host' : 'remove sandbox.ports';
  return `It needs its ports free, and perl, Node, Bun or Python 3 ${where}. Or ${without}.`;
}

async function runTrialCommand(sandboxes: Sandboxes, { spec, stateDir, signal }: SandboxHost): Promise<void> {
  const { scratch } = sandboxStateIn(stateDir);
  mkdirSync(scratch, { recursive: true });
  const dir = await mkdtemp(`${scratch}/`);
  try {
    const workspace = join(dir, 'workspace');
    mkdirSync(workspace);
    const gateway =
      spec.network === 'allowlist'
        ? { accept: () => {}, takeBlocked: () => [], ports: [], proxiesLoopback: false }
        : undefined;
    const sandbox = await sandboxes.open({ dir, workspace, readOnly: [], redact: (text) => text, gateway });
    try {
      // Offline too, since a command that has the host's network needs no relay for its ports.
      for (const online of spec.ports?.length ? [true, false] : [true]) {
        const { status, output } = await sandbox.run({ script: ': > proof', online, timeLimit: trialTime, signal });
        if (status !== 0) throw new Error(`A trial command ended with ${status}: ${output.trim()}`);
      }
    } finally {
      await sandbox.close();
    }
    if (readdirSync(workspace).length === 0)
      throw new Error('A file written in the workspace did not reach this machine');
  } finally {
    await removeTree(dir);
  }
}

/** Ends every process and container that a killed run left for this state folder. None of its sandboxes may be in use. */
export async function cleanUpSandboxes(folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  const state = sandboxStateIn(folder);
  await killProcessTree({ mark: state.id });
  const containers = namesIn(state.containers);
  if (containers.length > 0) await (await import('./docker/sweep.ts')).removeLeftoverContainers(state, containers);
  await removeTree(state.pipes, state.scratch);
}
