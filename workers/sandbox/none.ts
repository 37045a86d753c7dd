import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { isWithin } from '../lib/files.ts';
import type { Backends } from './backend.ts';
import { passedVariables } from './environment.ts';
import { fingerprintOf } from './fingerprint.ts';
import { userMounts } from './mounts.ts';
import { sandboxStateIn } from './owner.ts';
import { killProcessTree, pidsOf, signalAll } from './processes.ts';
import type { SandboxHost } from './sandbox.ts';
import { spawner } from './spawn.ts';
import { findToolchains, placeToolchains } from './toolchains.ts';

/** In milliseconds. Pids cannot go full circle this fast, so older processes need no look after a quick command. */
const quick = 1000;

export async function prepare({ spec, stateDir, maskedPaths }: SandboxHost): Promise<Backends> {
  const spawn = spawner(sandboxStateIn(stateDir));
  const passed = passedVariables(spec);

  const open: Backends['open'] = (request) => {
    const { dir, workspace, home, tmp } = request;
    for (const { source, target } of userMounts(spec, home)) {
      if (!isWithin(target, home) || existsSync(target)) continue;
      mkdirSync(dirname(target), { recursive: true });
      symlinkSync(source, target);
    }
    const variables = { ...placeToolchains(findToolchains(maskedPaths, [], workspace), request, home), ...passed };
    return {
      workspace,
      start: async (launch) => {
        const env = { ...variables, HOME: home, TMPDIR: tmp, ...launch.env };
        const started = performance.now();
        const { processTree, exited } = await spawn(
          { ...launch, file: '/bin/sh', args: ['-c', launch.script, 'sh'], cwd: workspace, dir, env },
          (left) => killProcessTree({ ...left, lowestPid: performance.now() - started < quick ? left.session : 0 }),
        );
        return {
          exited: exited.then(({ status }) => status),
          signal: async (name) => void signalAll(pidsOf(processTree), name),
        };
      },
      close: async () => {},
    };
  };
  return { open, fingerprint: async () => fingerprintOf(findToolchains(maskedPaths)) };
}
