// git reads attributes from a work tree, and the stores have none. Commands that need them get a folder that holds
// only a commit's .gitattributes files.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RecentMap } from '../lib/collections.ts';
import type { Git } from './git.ts';
import { onDisk, parents, zeroTerminated } from './paths.ts';
import type { Stores } from './stores.ts';

/** The lines of each .gitattributes, by raw path. */
export type AttributeFiles = ReadonlyMap<string, string[]>;

/** A commit is asked about several times on its way to the target, and its id fixes the answer. */
const recent = new RecentMap<string, AttributeFiles>(100);

export function isAttributeFile(path: string): boolean {
  return /(^|\/)\.gitattributes$/.test(path);
}

/** `id` is that of a commit or a tree, and no other kind of name. */
export async function attributeFiles(git: Git, id: string): Promise<AttributeFiles> {
  const known = recent.get(id);
  if (known) return known;
  const plainly = ['--text', '--no-color', '--no-line-number', '--no-column', '--no-recurse-submodules'];
  const grep = ['grep', '-z', ...plainly, '-e', '', id, '--', ':(glob)**/.gitattributes'];
  const output = (await git.run(grep, { allow: [1] })).stdout.toString('latin1');
  const files = new Map<string, string[]>();
  for (const [, path = '', line = ''] of output.matchAll(/\w+:([^\0]+)\0([^\n]*)\n/g))
    files.set(path, (files.get(path) ?? []).concat(line));
  recent.set(id, files);
  return files;
}

/** Saves asking git about `commit`, which differs from `parent` only in these raw paths. */
export function inheritAttributes(parent: string, commit: string, changed: string[]): void {
  const known = recent.get(parent);
  if (known && !changed.some(isAttributeFile)) recent.set(commit, known);
}

/** The lines that set or unset one of these attributes. */
export function linesAbout(attributes: string[], lines: readonly string[] = []): string[] {
  const pattern = new RegExp(`^[^#].*\\s[-!]?(${attributes.join('|')})(=|\\s|$)`);
  return lines.map((line) => line.trim().replace(/\s+/g, ' ')).filter((line) => pattern.test(line));
}

/** Runs `use` with a git for which these files are the only ones in the work tree. */
export function withAttributes<T>(
  stores: Stores,
  git: Git,
  files: AttributeFiles,
  use: (git: Git) => Promise<T>,
): Promise<T> {
  return stores.withFolder((dir) => {
    const cwd = join(dir, 'tree');
    mkdirSync(cwd);
    for (const [path, lines] of files) {
      mkdirSync(onDisk(cwd, parents(path).at(-1) ?? ''), { recursive: true });
      writeFileSync(onDisk(cwd, path), `${lines.join('\n')}\n`, 'latin1');
    }
    return use(git.with({ cwd, env: { GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(dir, 'index') } }));
  });
}

/** The name of the filter of each raw path that has one in the commit or tree `id`. */
export async function filterNames(stores: Stores, git: Git, id: string, paths: string[]): Promise<Map<string, string>> {
  const input = zeroTerminated(paths.filter((path) => !isAttributeFile(path)));
  const names = new Map<string, string>();
  if (input.length === 0) return names;
  const fields = await withAttributes(stores, git, await attributeFiles(git, id), (inFolder) =>
    inFolder.fields(['check-attr', '-z', '--stdin', 'filter'], { input }),
  );
  for (let at = 0; at < fields.length; at += 3) {
    const [path = '', , name = ''] = fields.slice(at, at + 3);
    if (!['', 'set', 'unset', 'unspecified'].includes(name)) names.set(path, name);
  }
  return names;
}
