import { statSync } from 'node:fs';
import type Docker from 'dockerode';
import type { SandboxSpec } from '../../protocol/specs.ts';
import type { Mount } from '../mounts.ts';

/** Room for a parallel build's threads, but not for a fork bomb. */
const MOST_PROCESSES = 4096;

/** The idle process belongs to nobody else, so a command that kills all it can leaves the container standing. */
const KEEPER = { User: '65533:65533', Entrypoint: ['sleep'], Cmd: [String(2 ** 31 - 1)] };

export function containerOptions(
  spec: SandboxSpec,
  image: string,
  mounts: Mount[],
  network: boolean,
): Docker.ContainerCreateOptions {
  return {
    ...KEEPER,
    Image: image,
    WorkingDir: '/',
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      Init: true,
      CapDrop: ['ALL'],
      SecurityOpt: ['no-new-privileges'],
      PidsLimit: MOST_PROCESSES,
      Memory: spec.memory,
      MemorySwap: spec.memory,
      NetworkMode: network ? spec.docker_network : 'none',
      Mounts: mounts.map(mountSettings),
    },
  };
}

function mountSettings({ access, source, target }: Mount): Docker.MountSettings {
  if (access !== 'hidden') return { Type: 'bind', Source: source, Target: target, ReadOnly: access === 'read' };
  if (statSync(source).isDirectory()) return { Type: 'tmpfs', Source: '', Target: target };
  return { Type: 'bind', Source: '/dev/null', Target: target, ReadOnly: true };
}
