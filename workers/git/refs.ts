// The target's names and tags, which suites use through `git describe` or `git diff origin/main`.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Refs } from '../protocol/jobs.ts';
import type { Git } from './git.ts';
import type { Stores } from './stores.ts';

/** They travel with every job. The newest are taken. */
const mostTags = 1000;

export interface Tag {
  id: string;
  /** Raw: see paths.ts. */
  name: string;
  isAnnotated: boolean;
}

/** Only tags that name a commit in the history of `commit`, so that none leads to anything else. */
export async function tagsOf(git: Git, commit: string): Promise<Tag[]> {
  const format = '--format=%(objectname) %(refname) %(objecttype) %(type)';
  const options = [`--merged=${commit}`, '--sort=-creatordate', `--count=${mostTags}`, format];
  const { stdout } = await git.run(['for-each-ref', ...options, 'refs/tags']);
  const rows = stdout.toString('latin1').matchAll(/^(\w+) ([^ ]+) (commit |tag commit)$/gm);
  return [...rows].map(([, id = '', name = '', kind]) => ({ id, name, isAnnotated: kind === 'tag commit' }));
}

export async function packTags(git: Git, stores: Stores, tags: Tag[]): Promise<Omit<Refs, 'branches'>> {
  const lines = Buffer.from(tags.map(({ id, name }) => `${id} ${name}\n`).join(''), 'latin1').toString('base64');
  const input = tags.flatMap(({ id, isAnnotated }) => (isAnnotated ? `${id}\n` : [])).join('');
  if (!input) return { tags: lines };
  const dir = mkdtempSync(join(stores.workDir, 'tags-'));
  try {
    const pack = (await git.run(['pack-objects', '--quiet', '--stdout'], { input })).stdout;
    writeFileSync(join(dir, 'tags.pack'), pack);
    await stores.private.run(['index-pack', join(dir, 'tags.pack')]);
    return {
      tags: lines,
      pack: { data: pack.toString('base64'), index: readFileSync(join(dir, 'tags.idx'), 'base64') },
    };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Into a new `.git` folder. */
export function writeRefs(gitDir: string, base: string, { branches, tags, pack }: Refs): void {
  const heads = Buffer.from(branches.map((name) => `${base} ${name}\n`).join(''));
  writeFileSync(join(gitDir, 'packed-refs'), Buffer.concat([heads, Buffer.from(tags, 'base64')]));
  if (!pack) return;
  writeFileSync(join(gitDir, 'objects/pack/pack-tags.pack'), pack.data, 'base64');
  writeFileSync(join(gitDir, 'objects/pack/pack-tags.idx'), pack.index, 'base64');
}
