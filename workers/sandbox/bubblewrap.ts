import { existsSync, lstatSync, mkdirSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { Refusal } from '../lib/errors.ts';
import { isWithin, isWithinAny, realPaths } from '../lib/files.ts';
import { Fault } from '../protocol/faults.ts';
import type { Backends } from './backend.ts';
import { certificatePaths, passedVariables } from './environment.ts';
import { fingerprintOf } from './fingerprint.ts';
import { defaultMemory, kernelLimits, watchLimits } from './limits.ts';
import { type Bind, inSandbox, type Mount, maskMounts, mountedPaths, mountPlan, readOnly } from './mounts.ts';
import { sandboxStateIn } from './owner.ts';
import { closedToOthers } from './private-files.ts';
import { killProcessTree, pidsOf, signalAll } from './processes.ts';
import { type Relay, RelayFault } from './relay/relay.ts';
import type { SandboxHost } from './sandbox.ts';
import { relayDescriptor, spawner } from './spawn.ts';
import { Handshake, supervisor } from './supervisor.ts';
import { findToolchains, type Link, placeToolchains } from './toolchains.ts';

const systemFolders = [
  '/usr',
  '/etc',
  '/opt',
  '/bin',
  '/sbin',
  '/lib',
  '/lib32',
  '/lib64',
  '/nix/store',
  '/sys/devices/system/cpu',
];

// With the supervisor as pid 1, bwrap exits only when the whole namespace is empty.
const isolation = [
  '--unshare-all',
  '--as-pid-1',
  // Or a script's `kill 0` would reach bwrap.
  '--new-session',
  '--die-with-parent',
  '--cap-drop',
  'ALL',
  '--proc',
  '/proc',
  '--dev',
  '/dev',
];

/** The exit code, before the handshake, of a command whose relay did not start. */
const relayFailed = 125;

export async function prepare({ spec, stateDir, maskedPaths }: SandboxHost): Promise<Backends> {
  const bwrap = findBwrap(findToolchains(maskedPaths).env.PATH);
  const spawn = spawner(sandboxStateIn(stateDir));
  const passed = passedVariables(spec);
  // resolv.conf is often a link into /run.
  const extras = ['/etc/resolv.conf', ...certificatePaths().flatMap(([, paths]) => paths)];
  const secrets = closedToOthers('/etc');

  const open: Backends['open'] = (request) => {
    // Looked up each time, since a program that updates itself moves its link.
    const toolchains = findToolchains(maskedPaths, mountedPaths(spec), request.workspace);
    const { links, mounts } = hostView(
      [...toolchains.paths, ...extras],
      [...maskedPaths, homedir(), ...secrets, ...toolchains.hidden],
    );
    const plan = mountPlan(spec, maskedPaths, request, mounts);
    const variables = { ...placeToolchains(toolchains, request, inSandbox.home), ...passed, HOME: inSandbox.home };
    const tree = [...links, ...plan.flatMap(mountFlags), ...toolchains.links.flatMap((link) => showLink(link, plan))];
    const covered = plan.filter(({ access, source }) => access === 'masked' && statSync(source).isDirectory());
    const inMemory = ['/', '/dev', ...covered.map(({ target }) => target)];
    return {
      workspace: inSandbox.workspace,
      start: async (launch) => {
        const handshake = new Handshake(launch.onOutput);
        const flags = [
          ...isolation,
          ...(launch.network ? ['--share-net'] : []),
          ...tree,
          '--chdir',
          inSandbox.workspace,
        ];
        const { processTree, exited } = await spawn({
          file: bwrap,
          args: [
            ...flags,
            '/bin/sh',
            '-c',
            `${startRelay(launch.relay)}${kernelLimits}${supervisor}; exit $?`,
            launch.script,
          ],
          cwd: '/',
          dir: request.dir,
          env: { ...variables, ...launch.env },
          input: launch.input,
          relay: launch.relay,
          onOutput: handshake.onOutput,
        });
        const endWatch = watchLimits({
          processTree,
          memory: spec.memory ?? defaultMemory(),
          inMemory,
          hasStarted: () => handshake.failure === undefined,
          say: (line) => launch.onOutput('stderr', Buffer.from(`[nightjar] ${line}\n`)),
        });
        let stopping = false;
        return {
          exited: exited.finally(endWatch).then(async ({ status, signalled }) => {
            if (signalled) {
              await killProcessTree(processTree);
              throw new Fault('sandbox', `bubblewrap was ended from outside, by signal ${status - 128}.`);
            }
            if (status === relayFailed && handshake.failure !== undefined) throw new RelayFault(handshake.failure);
            if (!stopping) handshake.confirm('bubblewrap');
            return status;
          }),
          signal: async (name) => {
            stopping = true;
            // bwrap itself would die of the signal and take the command with it, unwarned.
            const inside = pidsOf(processTree).filter((pid) => pid !== processTree.session);
            signalAll(inside, name);
          },
        };
      },
      close: async () => {},
    };
  };
  return { open, fingerprint: async () => fingerprintOf(findToolchains(maskedPaths)) };
}

/** Waits until it listens. It ends with the command, as all that a command starts does. */
function startRelay(relay: Relay | undefined): string {
  if (!relay) return '';
  const start = `{\n${relay.script}\n} 2>&1 <&${relayDescriptor} >&${relayDescriptor}`;
  const wait = 'while read -r line; do [ "$line" = ready ] && exit; echo "$line" >&2; done; exit 1';
  return `{ ${start} & } | (${wait}) || exit ${relayFailed}; exec ${relayDescriptor}>&-; `;
}

function findBwrap(path: string): string {
  const folders = path.split(':').filter((folder) => folder.startsWith('/'));
  const bwrap = folders.map((folder) => join(folder, 'bwrap')).find(existsSync);
  if (bwrap) return bwrap;
  throw new Refusal(
    'bubblewrap is not installed: there is no bwrap on PATH. Install the bubblewrap package (Linux only), ' +
      'or set sandbox.kind to docker, or to none to run without a sandbox.',
  );
}

/** The system's folders and `extras`, less what is masked, in as few mounts as will do: each one costs time. */
function hostView(extras: string[], maskedPaths: string[]): { links: string[]; mounts: Mount[] } {
  const system = systemFolders.filter(existsSync);
  const links = system.filter((path) => lstatSync(path).isSymbolicLink());
  const masked = realPaths(maskedPaths);
  const binds: Bind[] = [];
  const isShown = (path: string): boolean =>
    isWithinAny(path, links) ||
    binds.some(
      ({ target }) =>
        isWithin(path, target) &&
        !masked.some((each) => each !== target && isWithin(each, target) && isWithin(path, each)),
    );
  const wanted = [...system, ...extras.filter(existsSync)];
  for (const path of [...wanted, ...realPaths(wanted)].sort((a, b) => a.length - b.length)) {
    if (!isShown(path)) binds.push(readOnly(path));
  }
  return {
    links: links.flatMap((path) => ['--symlink', readlinkSync(path), path]),
    mounts: [...maskMounts(maskedPaths, binds), ...binds],
  };
}

/** Gives the flags that make a link, where no mount shows it already. */
function showLink({ path, text }: Link, plan: Mount[]): string[] {
  if (systemFolders.includes(path) || plan.some(({ target }) => isWithin(target, path))) return [];
  const around = plan.findLast(({ target }) => isWithin(path, target));
  if (!around || around.access === 'masked') return ['--symlink', text, path];
  if (around.access === 'write' && around.target === inSandbox.tmp) {
    // This folder outlasts a command, and bwrap before 0.9 fails at a link that exists.
    const onHost = join(around.source, relative(around.target, path));
    mkdirSync(dirname(onHost), { recursive: true });
    symlinkSync(text, onHost);
  }
  return [];
}

function mountFlags({ access, source, target }: Mount): string[] {
  if (access !== 'masked') return [access === 'read' ? '--ro-bind' : '--bind', source, target];
  return statSync(source).isDirectory() ? ['--tmpfs', target] : ['--ro-bind', '/dev/null', target];
}
