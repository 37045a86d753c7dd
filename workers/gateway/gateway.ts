// One sandbox's way out. It is a proxy for the allowed hosts, and it adds the real key to an agent's requests.

import { randomBytes } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { messageOf } from '../lib/errors.ts';
import { proxyFor } from '../lib/http.ts';
import type { Hosts } from '../protocol/jobs.ts';
import { gatewayPort } from '../sandbox/ports.ts';
import type { SandboxGateway } from '../sandbox/sandbox.ts';
import type { Address } from './allow-list.ts';
import { addressOf, allowedBy, hostOf, isOwn, isPrivate, loopbackPorts } from './allow-list.ts';
import type { Route } from './forward-proxy.ts';
import { forward, tunnel } from './forward-proxy.ts';

/** An agent could ask for any number of names, and each goes into the log. */
const mostRecorded = 50;

interface GatewayOptions {
  /** Without a list, it is no proxy. */
  allowed?: string[];
  /** Those that setup uses. Nobody chose them, so they may not lead to a private address. */
  learnt?: string[];
  /** Lets every public host through, to find those. */
  learns?: boolean;
  /** Is added to. */
  hosts: Hosts;
  resolve?: (name: string) => Promise<string[]>;
}

export type KeyRoute = (incoming: IncomingMessage, response: ServerResponse) => Promise<void>;

export class Gateway implements SandboxGateway {
  readonly ports: number[];
  readonly proxiesLoopback: boolean;
  readonly #options: GatewayOptions;
  readonly #server: Server;
  /** By their placeholders. */
  readonly #keyRoutes = new Map<string, KeyRoute>();
  readonly #blockedLately = new Set<string>();

  constructor(options: GatewayOptions) {
    this.#options = options;
    const ports = loopbackPorts(options.allowed ?? []);
    // Only root could listen on a lower port in the sandbox.
    this.ports = ports.filter((port) => port >= 1024);
    this.proxiesLoopback = this.ports.length < ports.length;
    this.#server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (incoming, response) => {
      this.#request(incoming, response).catch((error: unknown) => {
        if (response.headersSent) response.destroy();
        else response.writeHead(502).end(`${messageOf(error)}\n`);
      });
    }).on('connect', (incoming, client, head) => {
      client.on('error', () => {});
      this.#connect(incoming, client, head).catch((error: unknown) =>
        refuse(client, '502 Bad Gateway', messageOf(error)),
      );
    });
  }

  accept(socket: Duplex): void {
    this.#server.emit('connection', socket);
  }

  takeBlocked(): string[] {
    const hosts = [...this.#blockedLately];
    this.#blockedLately.clear();
    return hosts;
  }

  /** Returns the placeholder that stands for the key. It is good for as long as this gateway lasts. */
  addKeyRoute(route: KeyRoute): string {
    const placeholder = `nightjar-placeholder-${randomBytes(16).toString('hex')}`;
    this.#keyRoutes.set(placeholder, route);
    return placeholder;
  }

  async #request(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', headers } = incoming;
    const address = addressOf(url);
    if (!address || (address.name === '127.0.0.1' && address.port === gatewayPort)) {
      const googles = headers['x-goog-api-key'] ?? /[?&]key=([^&]*)/.exec(url)?.[1];
      const keys = [headers['x-api-key'], headers.authorization?.replace(/^Bearer /i, ''), googles];
      const route = keys.map((key) => this.#keyRoutes.get(String(key))).find(Boolean);
      if (route) return route(incoming, response);
      response.writeHead(401, { 'content-type': 'application/json' });
      response.end(
        JSON.stringify({
          error: { type: 'authentication_error', message: "Send the placeholder that is in the key's variable." },
        }),
      );
      return;
    }
    const route = await this.#routeTo(address, false);
    if (!route) response.writeHead(403).end(blocked(address));
    else if (url.startsWith('http:')) forward(incoming, response, address, route);
    else response.writeHead(400).end('Use CONNECT for HTTPS.\n');
  }

  async #connect({ url }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const address = addressOf(`http://${url}`);
    if (!address) return refuse(client, '400 Bad Request', 'That is no host.');
    if (address.name === '127.0.0.1' && address.port === gatewayPort) {
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      if (head.length > 0) client.unshift(head);
      return this.accept(client);
    }
    const route = await this.#routeTo(address, true);
    return route ? tunnel(client, head, address, route) : refuse(client, '403 Forbidden', blocked(address));
  }

  /** Undefined if it is blocked. A name that is not allowed is not even looked up, since a lookup carries data too. */
  async #routeTo(address: Address, isTunnel: boolean): Promise<Route | undefined> {
    const { allowed, learnt, learns, hosts, resolve = addressesOf } = this.#options;
    const note = (list: string[]): undefined => {
      if (!list.includes(hostOf(address)) && list.length < mostRecorded) list.push(hostOf(address));
    };
    const block = (): undefined => {
      if (this.#blockedLately.size < mostRecorded) this.#blockedLately.add(hostOf(address));
      return note(hosts.blocked);
    };
    const by = allowed && allowedBy(allowed, address);
    if (!by && !learns && !learnt?.includes(hostOf(address))) return block();

    const proxy = proxyFor(address.name, address.port, isTunnel);
    const bare = address.name.replace(/^\[|\]$/g, '');
    // Behind a proxy, this machine may be unable to look up outside names.
    const addresses = isIP(bare)
      ? [bare]
      : await resolve(bare).catch((error: unknown) => (proxy ? [] : Promise.reject(error)));
    if (by !== 'name' && addresses.some((each) => isPrivate(each) || isOwn(each))) return block();
    note(hosts.used);
    return proxy ? { proxy } : { addresses };
  }
}

async function addressesOf(name: string): Promise<string[]> {
  return (await lookup(name, { all: true })).map(({ address }) => address);
}

function blocked(address: Address): string {
  return `nightjar blocked ${hostOf(address)}. Only the user can allow it, under sandbox.allow.\n`;
}

function refuse(client: Duplex, status: string, text: string): void {
  client.end(`HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
}
