// `update_lockfile`: the one way by which an agent without a network can change dependencies.
import { join } from 'node:path';
import { matcher } from '../../checks/globs.ts';
import { readablePath } from '../../git/paths.ts';
import { changesBetween } from '../../git/trees.ts';
import { lockFiles, manifests } from '../../lib/install-files.ts';
import type { Exit } from '../../sandbox/sandbox.ts';
import type { AttemptContext } from './context.ts';

const isManifest = matcher(manifests);
const isLockfile = matcher(lockFiles);

/** What the agent's `setup` tool runs, if there is anything to run. */
export function setupForAgent(context: AttemptContext): (() => Promise<Exit>) | undefined {
  const { job, checkout, signal } = context;
  if (job.setup === undefined && job.updateLockfile === undefined) return undefined;
  return async () => {
    const update = job.updateLockfile === job.setup ? undefined : job.updateLockfile;
    const updated = update === undefined ? undefined : await runUpdate(context, update);
    if (updated && (updated.status !== 0 || job.setup === undefined)) return updated;
    return checkout.checks('agent-setup', signal).run('setup', job.setup ?? '');
  };
}

/**
 * After a round's snapshot, if the round changed a manifest. `before` is the commit that the round began with.
 * Returns a remark if the command failed.
 */
export async function updateAfterRound(context: AttemptContext, before: string): Promise<string | undefined> {
  const { worker, job, workspace } = context;
  if (job.updateLockfile === undefined || !workspace.work) return undefined;
  const changes = await changesBetween(worker.stores.private, before, workspace.work);
  if (!changes.some(({ path }) => isManifest(readablePath(path)))) return undefined;

  const { status } = await runUpdate(context, job.updateLockfile);
  // A `setup` that freezes nothing may well write a lock file that the project does not keep.
  await workspace.ignoreInstallOutput((path) => job.updateLockfile !== job.setup && isLockfile(readablePath(path)));
  await workspace.snapshot();
  return status === 0 ? undefined : 'update_lockfile failed after a change to a manifest. See update-lockfile.log.';
}

function runUpdate({ job, checkout, signal }: AttemptContext, script: string): Promise<Exit> {
  const log = join(checkout.evidence, 'update-lockfile.log');
  // In CI, pnpm and Yarn freeze the lock file unasked.
  return checkout.sandbox.run({
    script,
    env: { CI: 'false' },
    online: true,
    timeLimit: job.limits.check_time,
    log,
    signal,
  });
}
