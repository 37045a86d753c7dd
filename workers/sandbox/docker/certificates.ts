import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { certificatePaths } from '../environment.ts';
import type { Bind } from '../mounts.ts';

const folderInside = '/sandbox/ca';

/**
 * Copies what the CA variables name into `folder`, and points them at the copies.
 * Mounted in place, these files would replace the image's own, and their links would lead nowhere.
 */
export function copyCertificates(folder: string): { mount: Bind; env: Record<string, string> } {
  mkdirSync(folder, { recursive: true });
  const env: Record<string, string> = {};
  for (const [variable, paths] of certificatePaths()) {
    const copies = paths.filter(existsSync).map((path, index) => {
      copy(path, join(folder, `${variable}.${index}`));
      return `${folderInside}/${variable}.${index}`;
    });
    if (copies.length > 0) env[variable] = copies.join(':');
  }
  return { mount: { access: 'read', source: folder, target: folderInside }, env };
}

function copy(from: string, to: string): void {
  if (statSync(from).isFile()) {
    writeFileSync(to, readFileSync(from));
    return;
  }
  mkdirSync(to, { recursive: true });
  for (const name of readdirSync(from)) {
    if (statSync(join(from, name), { throwIfNoEntry: false })?.isFile()) copy(join(from, name), join(to, name));
  }
}
