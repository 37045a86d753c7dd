import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { matcher } from '../../checks/globs.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf, modes } from '../../git/trees.ts';
import { realPaths } from '../../lib/files.ts';
import type { JobBasics } from '../../protocol/jobs.ts';
import type { CacheSpec, SandboxSpec } from '../../protocol/specs.ts';
import { nodeVersionFiles } from '../../sandbox/project-node.ts';
import type { WorkerContext } from '../checkout.ts';

/** Raise it when entries are laid out anew. */
const layout = 3;

export function mountedPaths({ mounts }: SandboxSpec): string[] {
  return realPaths(mounts.map((mount) => mount.replace(/^~(?=\/|$)/, homedir())));
}

/** Names what setup would make of `commit`. Undefined if the user's key names no file, and so is mistaken. */
export async function cacheKey(
  worker: WorkerContext,
  { setup, sandbox, copied }: JobBasics,
  { key, paths }: CacheSpec,
  commit: string,
): Promise<string | undefined> {
  const [entries, programs] = await Promise.all([
    entriesOf(worker.stores.private, commit),
    worker.sandboxes(sandbox).then((sandboxes) => sandboxes.fingerprint()),
  ]);
  // A restored path replaces what the commit has there, so its tracked files must be the same ones.
  // A submodule may hold either kind of file.
  const counts = matcher([...key, ...(paths ?? []), ...nodeVersionFiles]);
  const files = entries.filter(({ mode, path }) => mode === modes.submodule || counts(readablePath(path)));
  const isKeyFile = matcher(key);
  if (paths && !files.some(({ path }) => isKeyFile(readablePath(path)))) return undefined;

  const variables = sandbox.env.map((name) => [name, process.env[name]]);
  const inputs = [
    layout,
    setup,
    paths,
    files,
    sandbox.kind,
    programs,
    variables,
    sandbox.mounts,
    mountedPaths(sandbox),
    ...(copied?.files ?? []),
  ];
  return createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 32);
}
