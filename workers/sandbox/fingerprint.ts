import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { shortHash } from '../lib/hash.ts';
import { installedNodes } from './project-node.ts';
import type { Toolchains } from './toolchains.ts';

/** Of the platform and every program on PATH. Nobody knows which of them a command will call. */
export function fingerprintOf({ deciding, env, downloaded }: Toolchains): string {
  const stamps = deciding.map((path) => stamp(path, true));
  return shortHash(JSON.stringify([process.platform, process.arch, env, stamps, downloaded, installedNodes()]));
}

/** A folder on PATH goes by its files, since its own time changes whenever a version manager takes a lock there. */
function stamp(path: string, byItsFiles: boolean): string {
  try {
    const stats = statSync(path);
    if (!byItsFiles || !stats.isDirectory()) return `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
    return readdirSync(path)
      .map((name) => `${name} ${stamp(join(path, name), false)}`)
      .join('\n');
  } catch {
    // It is missing, a broken link or closed to this user, and so no use to a command either.
    return '';
  }
}
