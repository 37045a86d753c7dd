import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../workers/lib/package.ts';
import { Logs, ownFiles } from '../log/logs.ts';

/**
 * Where the demo's logs stay. In a checkout of nightjar that is logs/demo, apart from the log of any real night there.
 * An installed package has no logs folder and is never written to.
 */
export function keepLogs(logs: Logs): Logs {
  if (!existsSync(join(packageRoot, 'logs/README.md'))) return logs;
  const kept = new Logs(join(packageRoot, 'logs/demo'));
  for (const name of ownFiles) {
    rmSync(kept.path(name), { recursive: true, force: true });
    if (existsSync(logs.path(name))) cpSync(logs.path(name), kept.path(name), { recursive: true });
  }
  return kept;
}
