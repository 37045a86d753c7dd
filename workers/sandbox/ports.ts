// `sandbox.ports`, and the way to the gateway. Each port is a socket file that leads out of the sandbox, and a relay
// inside listens on the same port of the sandbox's own loopback for as long as a command runs.

import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { Refusal } from '../lib/errors.ts';
import { shellQuote } from '../lib/shell.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import type { Backend, BackendRequest, Backends } from './backend.ts';
import { relays } from './port-relays.ts';
import type { SandboxGateway } from './sandbox.ts';

/** The exit code of a command whose relay did not start. */
export const relayFailed = 125;
/** On the sandbox's own loopback. It lies below the ports that Linux hands out, and no usual server has it. */
export const gatewayPort = 31_280;

const localhost = 'localhost,127.0.0.1,::1';

/** Gives every command the ports of `spec`, and online commands the request's gateway. */
export function withPorts(spec: SandboxSpec, backends: Backends): (request: BackendRequest) => Promise<Backend> {
  const { kind, network } = spec;
  // Without a sandbox, commands have the ports already.
  const always = kind === 'none' ? [] : (spec.ports ?? []);
  if (process.platform !== 'linux') {
    if (always.length > 0)
      throw new Refusal('sandbox.ports works only on Linux. Run the server as one of sandbox.services instead.');
    if (network === 'allowlist')
      throw new Refusal('network: allowlist works only on Linux. Write `network: limited` instead.');
  }
  const networkIsHosts = kind !== 'docker' || spec.docker_network === 'host';
  const onlineIsOnHost = networkIsHosts && (network === 'limited' || network === 'all');

  return async (request) => {
    const { gateway } = request;
    if (always.length === 0 && !gateway) return backends.open(request);
    const folder = join(request.dir, 'ports');
    mkdirSync(folder, { recursive: true });
    for (const [program, source] of Object.entries(relays)) writeFileSync(join(folder, `relay.${program}`), source);
    const backend = backends.open({ ...request, readOnly: [...request.readOnly, folder] });

    const listeners = new Listeners(folder);
    const whenOnline =
      gateway && !onlineIsOnHost ? [gatewayPort, ...gateway.ports.filter((port) => !always.includes(port))] : [];
    let port = gatewayPort;
    try {
      for (const each of always) await listeners.listen(each, toHost(each));
      for (const each of whenOnline)
        await listeners.listen(
          each,
          listeners.ifOnline(each === gatewayPort && gateway ? (client) => gateway.accept(client) : toHost(each)),
        );
      if (gateway && onlineIsOnHost)
        port = await listeners.listen(
          'loopback',
          listeners.ifOnline((client) => gateway.accept(client)),
        );
    } catch (error) {
      listeners.close();
      throw error;
    }
    const gatewayUrl = gateway && `http://127.0.0.1:${port}`;

    return {
      workspace: backend.workspace,
      gatewayUrl,
      start: async (launch) => {
        const ports = [...(launch.network && networkIsHosts ? [] : always), ...(launch.online ? whenOnline : [])];
        const script = (ports.length > 0 ? startRelay(folder, ports) : '') + launch.script;
        const env = gateway && launch.online ? proxyEnvironment(spec, gateway) : {};
        listeners.setOnline(launch.online);
        const running = await backend.start({ ...launch, script, env: { ...env, ...launch.env } });
        return { ...running, exited: running.exited.finally(() => listeners.setOnline(false)) };
      },
      close: () => backend.close().finally(() => listeners.close()),
    };
  };
}

/** In place of the host's own proxy, whose address may hold a password. */
function proxyEnvironment({ network }: SandboxSpec, { proxiesLoopback }: SandboxGateway): Record<string, string> {
  const url = `http://127.0.0.1:${gatewayPort}`;
  const variables =
    network === 'allowlist'
      ? { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: proxiesLoopback ? '' : localhost }
      : { NO_PROXY: [process.env.no_proxy || process.env.NO_PROXY, localhost].filter(Boolean).join() };
  const bothCases = Object.entries(variables).flatMap(([name, value]) =>
    [name, name.toLowerCase()].map((each) => [each, value]),
  );
  // Node's own `fetch` goes by them only when told to.
  return { ...Object.fromEntries(bothCases), ...(network === 'allowlist' && { NODE_USE_ENV_PROXY: '1' }) };
}

function toHost(port: number): (client: Socket) => void {
  return (client) =>
    pipeline(client, connect({ port, host: 'localhost', allowHalfOpen: true, noDelay: true }), client, () => {});
}

/** A relay closes its output once it listens. It ends with the command, as all that a command starts does. */
function startRelay(folder: string, ports: number[]): string {
  const each = Object.keys(relays).map(
    (program) =>
      `command -v ${program} >/dev/null && { ${program} - ${ports.join(' ')} <relay.${program} 2>&1 & exit; }`,
  );
  const start = `cd ${shellQuote(folder)}; unset NODE_OPTIONS NODE_USE_ENV_PROXY; ${each.join('; ')}; echo 'it needs ${Object.keys(relays).join(' or ')}'`;
  const what = ports.includes(gatewayPort) ? 'The way to the gateway' : 'sandbox.ports';
  return `nightjar_relay=$(${start}); [ "$nightjar_relay" = ready ] || { echo "${what} does not work: $nightjar_relay" >&2; exit ${relayFailed}; }; `;
}

/** They are this process's own, so a kill leaves nothing listening. */
class Listeners {
  /** A socket's path ends at about 100 bytes, and this gives the folder a short name. */
  #descriptor: number | undefined;
  readonly #servers: Server[] = [];
  readonly #clients = new Set<Socket>();
  /** Present while an online command runs. */
  #onlineClients: Set<Socket> | undefined;

  constructor(folder: string) {
    this.#descriptor = openSync(folder, 'r');
  }

  /** On the socket file for a port, or on any port of the host's loopback. Returns the port. */
  async listen(where: number | 'loopback', onClient: (client: Socket) => void): Promise<number> {
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      this.#clients.add(client.on('error', () => {}).on('close', () => this.#clients.delete(client)));
      onClient(client);
    });
    this.#servers.push(server);
    await once(
      server.listen(
        where === 'loopback' ? { host: '127.0.0.1', port: 0 } : { path: `/proc/self/fd/${this.#descriptor}/${where}` },
      ),
      'listening',
    );
    return where === 'loopback' ? (server.address() as AddressInfo).port : where;
  }

  /** Every command can see the socket files, and a test must not get out through them. */
  ifOnline(onClient: (client: Socket) => void): (client: Socket) => void {
    return (client) => (this.#onlineClients?.add(client) ? onClient(client) : client.destroy());
  }

  setOnline(isOnline: boolean): void {
    for (const client of this.#onlineClients ?? []) client.destroy();
    this.#onlineClients = isOnline ? new Set() : undefined;
  }

  close(): void {
    for (const server of this.#servers.splice(0)) server.close();
    for (const client of this.#clients) client.destroy();
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}
