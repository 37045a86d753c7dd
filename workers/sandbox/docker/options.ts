import { statSync } from 'node:fs';
import type Docker from 'dockerode';
import type { SandboxSpec, ServiceSpec } from '../../protocol/specs.ts';
import { mostProcesses } from '../limits.ts';
import type { Mount } from '../mounts.ts';

/** The idle process belongs to nobody else, so a command that kills all it can leaves the container standing. */
export const idleUser = '65533:65533';
const idleProcess = { User: idleUser, Entrypoint: ['sleep'], Cmd: [String(2 ** 31 - 1)] };

/** `network` is in Docker's terms: a network's name, `none` or `container:<name>`. */
export function containerOptions(
  spec: SandboxSpec,
  image: string,
  mounts: Mount[],
  network: string,
): Docker.ContainerCreateOptions {
  return {
    ...idleProcess,
    Image: image,
    WorkingDir: '/',
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      ...confinement(spec, network),
      Init: true,
      CapDrop: ['ALL'],
      Mounts: mounts.map(mountSettings),
    },
  };
}

/** A service keeps Docker's usual capabilities: a database's image starts as root and changes user. */
export function serviceOptions(
  spec: SandboxSpec,
  { image, env }: ServiceSpec,
  network: string,
): Docker.ContainerCreateOptions {
  return {
    Image: image,
    Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
    Healthcheck: { Test: ['NONE'] },
    // Its log is then plain text, not two streams in frames.
    Tty: true,
    HostConfig: { ...confinement(spec, network), LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } } },
  };
}

function confinement({ memory }: SandboxSpec, network: string): Docker.HostConfig {
  return {
    SecurityOpt: ['no-new-privileges'],
    PidsLimit: mostProcesses,
    Memory: memory,
    MemorySwap: memory,
    NetworkMode: network,
  };
}

function mountSettings({ access, source, target }: Mount): Docker.MountSettings {
  if (access !== 'masked') return { Type: 'bind', Source: source, Target: target, ReadOnly: access === 'read' };
  if (statSync(source).isDirectory()) return { Type: 'tmpfs', Source: '', Target: target };
  return { Type: 'bind', Source: '/dev/null', Target: target, ReadOnly: true };
}
