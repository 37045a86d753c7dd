// `sandbox.ports`. Each port is a socket file that leads to the host's loopback, and a relay inside the sandbox
// listens on the same port of the sandbox's own loopback for as long as a command runs.
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { Refusal } from '../lib/errors.ts';
import { shellQuote } from '../lib/shell.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import type { Backend, BackendRequest, Backends } from './backend.ts';
import { relays } from './port-relays.ts';

/** The exit code of a command whose relay did not start. */
export const relayFailed = 125;

/** Gives every command the ports of `spec`. Without a sandbox it has them already. */
export function withPorts(spec: SandboxSpec, backends: Backends): (request: BackendRequest) => Promise<Backend> {
  const { ports = [], kind } = spec;
  if (ports.length === 0 || kind === 'none') return async (request) => backends.open(request);
  if (process.platform !== 'linux') {
    throw new Refusal('sandbox.ports works only on Linux. Run the server as one of sandbox.services instead.');
  }
  const onlineIsOnHost = kind === 'bubblewrap' || spec.docker_network === 'host';

  return async (request) => {
    const folder = join(request.dir, 'ports');
    mkdirSync(folder, { recursive: true });
    for (const [program, source] of Object.entries(relays)) writeFileSync(join(folder, `relay.${program}`), source);
    const backend = backends.open({ ...request, readOnly: [...request.readOnly, folder] });
    const stop = await listenIn(folder, ports);
    return {
      workspace: backend.workspace,
      start: (launch) =>
        backend.start(
          launch.network && onlineIsOnHost ? launch : { ...launch, script: startRelay(folder, ports) + launch.script },
        ),
      close: () => backend.close().finally(stop),
    };
  };
}

/** A relay closes its output once it listens. It ends with the command, as all that a command starts does. */
function startRelay(folder: string, ports: number[]): string {
  const each = Object.keys(relays).map(
    (program) =>
      `command -v ${program} >/dev/null && { ${program} - ${ports.join(' ')} <relay.${program} 2>&1 & exit; }`,
  );
  const start = `cd ${shellQuote(folder)}; ${each.join('; ')}; echo 'it needs ${Object.keys(relays).join(' or ')}'`;
  return `nightjar_relay=$(${start}); [ "$nightjar_relay" = ready ] || { echo "sandbox.ports does not work: $nightjar_relay" >&2; exit ${relayFailed}; }; `;
}

/** Returns the function that stops it. */
async function listenIn(folder: string, ports: number[]): Promise<() => void> {
  // A socket's path ends at about 100 bytes, and this name for the folder is short.
  const descriptor = openSync(folder, 'r');
  const clients = new Set<Socket>();
  const servers: Server[] = ports.map((port) =>
    createServer({ allowHalfOpen: true }, (client) => {
      clients.add(client.on('close', () => clients.delete(client)));
      pipeline(client, connect({ port, host: 'localhost', allowHalfOpen: true }), client, () => {});
    }).listen(`/proc/self/fd/${descriptor}/${port}`),
  );
  const stop = (): void => {
    if (servers.length === 0) return;
    for (const server of servers.splice(0)) server.close();
    for (const client of clients) client.destroy();
    closeSync(descriptor);
  };
  await Promise.all(servers.map((server) => once(server, 'listening'))).catch((error: unknown) => {
    stop();
    throw error;
  });
  return stop;
}
