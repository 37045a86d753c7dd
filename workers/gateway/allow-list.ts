// Which hosts a sandbox may reach. A host is written `name:port`, with an IPv6 address in brackets.

import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { loopback } from '../lib/http.ts';

export interface Address {
  /** In lower case, without a final dot. */
  name: string;
  port: number;
}

const webPorts = [80, 443];

/** Undefined unless it is a name or an address, with a port. Odd spellings of an address, such as 0x7f.1, become plain. */
export function addressOf(url: string): Address | undefined {
  if (!URL.canParse(url)) return undefined;
  const { protocol, hostname, port } = new URL(url);
  const name = hostname.replace(/\.$/, '');
  return /^([\w.-]{1,253}|\[[\da-f:]+\])$/.test(name)
    ? { name, port: Number(port || (protocol === 'https:' ? 443 : 80)) }
    : undefined;
}

export function hostOf({ name, port }: Address): string {
  return `${name}:${port}`;
}

/** `wildcard`: only a pattern allows it, so whoever owns the name chooses where it leads. */
export function allowedBy(entries: readonly string[], { name, port }: Address): 'name' | 'wildcard' | undefined {
  const names = entries
    .map(parts)
    .flatMap((entry) => ((entry.port ? entry.port === port : webPorts.includes(port)) ? entry.name : []));
  if (names.includes(name) || (loopback.includes(name) && names.some((each) => loopback.includes(each)))) return 'name';
  return names.some((each) => each.startsWith('*.') && name.endsWith(each.slice(1))) ? 'wildcard' : undefined;
}

/** The ports of the host's loopback that these entries allow. */
export function loopbackPorts(entries: readonly string[]): number[] {
  return [
    ...new Set(entries.map(parts).flatMap(({ name, port }) => (loopback.includes(name) ? (port ?? webPorts) : []))),
  ];
}

function parts(entry: string): { name: string; port?: number } {
  const [, name = '', port] = /^(.*?)(?::(\d+))?$/.exec(entry) ?? [];
  return { name, port: port ? Number(port) : undefined };
}

function ranges(...subnets: string[]): (address: string) => boolean {
  const list = new BlockList();
  const family = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
  for (const [address = '', bits] of subnets.map((subnet) => subnet.split('/')))
    list.addSubnet(address, Number(bits), family(address));
  return (address) => list.check(address, family(address));
}

/** A server that listens on every interface is reached by this machine's public addresses too. */
export function isOwn(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  return ranges(...own.map(({ address, family }) => `${address}/${family === 'IPv6' ? 128 : 32}`))(address);
}

export const isPrivate = ranges(
  ...[
    '0.0.0.0/8',
    '10.0.0.0/8',
    '100.64.0.0/10',
    '127.0.0.0/8',
    '169.254.0.0/16',
    '172.16.0.0/12',
    '192.168.0.0/16',
    '224.0.0.0/3',
  ],
  ...['::/127', 'fc00::/7', 'fe80::/10', 'ff00::/8'],
);
