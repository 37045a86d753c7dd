// What one repository's sandboxes keep on disk, so that the next run can clean up after a killed one.
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../lib/hash.ts';

export interface SandboxState {
  /** Marks its processes and containers. */
  id: string;
  /** Named pipes for commands' output. */
  pipes: string;
  /** An empty file for each container that may exist. */
  containers: string;
  /** Copies of the host's CA files, for containers. */
  certificates: string;
  /** Trial sandboxes, build contexts, and the cache's unfinished copies. */
  scratch: string;
}

export function sandboxStateIn(folder: string): SandboxState {
  mkdirSync(folder, { recursive: true });
  const real = realpathSync(folder);
  const state = (name: string): string => join(real, 'sandbox-state', name);
  return {
    id: shortHash(real),
    pipes: state('pipes'),
    containers: state('containers'),
    certificates: state('ca'),
    scratch: state('scratch'),
  };
}
