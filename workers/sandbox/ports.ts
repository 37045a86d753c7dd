// `sandbox.ports`, and the way to the gateway. For as long as a command runs, a relay beside it listens on these ports
// of the sandbox's own loopback. A command that is not online has no route to the gateway.

import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import type { SandboxSpec } from '../protocol/specs.ts';
import type { Backend, BackendRequest, Backends } from './backend.ts';
import { Relay, type Routes } from './relay/relay.ts';
import type { SandboxGateway } from './sandbox.ts';

/** On the sandbox's own loopback. It lies below the ports that Linux hands out, and no usual server has it. */
export const gatewayPort = 31_280;

/** Gives every command the ports of `spec`, and online commands the request's gateway. */
export function withPorts(spec: SandboxSpec, backends: Backends): (request: BackendRequest) => Promise<Backend> {
  const { kind, network } = spec;
  // Without a sandbox, commands have the ports already.
  const always = kind === 'none' ? [] : (spec.ports ?? []);
  const networkIsHosts = kind !== 'docker' || spec.docker_network === 'host';
  const onlineIsOnHost = networkIsHosts && (network === 'limited' || network === 'all');

  return async (request) => {
    const { gateway } = request;
    const backend = backends.open(request);
    if (always.length === 0 && !gateway) return backend;
    const onHost = gateway && onlineIsOnHost ? await listenOnHost(gateway) : undefined;

    return {
      workspace: backend.workspace,
      changedElsewhere: backend.changedElsewhere,
      gatewayUrl: gateway && `http://127.0.0.1:${onHost?.port ?? gatewayPort}`,
      start: async (launch) => {
        const routes: Routes = new Map();
        if (!(launch.network && networkIsHosts)) for (const port of always) routes.set(port, toHost(port));
        if (gateway && launch.online && !onHost) {
          for (const port of gateway.ports) routes.set(port, toHost(port));
          routes.set(gatewayPort, (client) => gateway.accept(client));
        }
        const relay = routes.size > 0 ? new Relay(routes) : undefined;
        const end = (): void => {
          relay?.close();
          onHost?.setOnline(false);
        };
        onHost?.setOnline(launch.online);
        try {
          const running = await backend.start({ ...launch, relay });
          const exited = running.exited.finally(end).then((status) => {
            const blocked = (launch.online && gateway?.takeBlocked()) || [];
            if (status !== 0 && blocked.length > 0) launch.onOutput('stderr', Buffer.from(blockedNotice(blocked)));
            return status;
          });
          return { ...running, exited };
        } catch (error) {
          end();
          throw error;
        }
      },
      close: () => backend.close().finally(() => onHost?.close()),
    };
  };
}

/** A tool says only that its proxy answered 403. */
function blockedNotice(hosts: string[]): string {
  const list = hosts.map((host) => `"${host}"`).join(', ');
  return `\n[nightjar] The gateway blocked a connection. If it is needed, the user can add \`allow: [${list}]\` under \`sandbox\`.\n`;
}

function toHost(port: number): (client: Duplex) => void {
  return (client) =>
    pipeline(client, connect({ port, host: 'localhost', allowHalfOpen: true, noDelay: true }), client, () => {});
}

/** Commands on the host's network need no relay. Under `network: all` tests are there too, and must not get through. */
async function listenOnHost(
  gateway: SandboxGateway,
): Promise<{ port: number; setOnline(isOnline: boolean): void; close(): void }> {
  let clients: Set<Socket> | undefined;
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on('error', () => {}).on('close', () => clients?.delete(client));
    if (clients?.add(client)) gateway.accept(client);
    else client.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    setOnline: (isOnline) => {
      for (const client of clients ?? []) client.destroy();
      clients = isOnline ? new Set() : undefined;
    },
    close: () => void server.close(),
  };
}
