import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Stores } from '../../workers/git/stores.ts';
import { removeTree } from '../../workers/lib/remove-tree.ts';
import type { Project } from './project.ts';

/** Stores that read the user's objects and leave nothing behind. They have no settings, so no merge driver runs. */
export async function withScratchObjects<T>(
  project: Project,
  sample: string,
  use: (stores: Stores) => Promise<T>,
): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'nightjar-'));
  const sources = [project.commonDir, project.stores.privateDir]
    .map((each) => join(each, 'objects'))
    .filter(existsSync);
  const stores = new Stores(dir, {
    GIT_ALTERNATE_OBJECT_DIRECTORIES: sources.map((each) => JSON.stringify(each)).join(':'),
  });
  try {
    stores.create(sample);
    return await use(stores);
  } finally {
    await removeTree(dir);
  }
}
