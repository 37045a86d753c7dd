import type { Git } from './git.ts';
import { type Blob, type FileChange, modes } from './trees.ts';

export function isPresent({ mode }: Blob): boolean {
  return mode !== modes.absent;
}

/** A file or a link. A submodule's commit is not in the stores. */
export function hasContent(blob: Blob): boolean {
  return isPresent(blob) && blob.mode !== modes.submodule;
}

/** Not a link, to which git applies no attributes. */
export function isFile({ mode }: Blob): boolean {
  return mode === modes.file || mode === modes.program;
}

/** The id of each file on disk, by raw path. */
export async function hashFiles(git: Git, paths: string[], flags: string[] = []): Promise<string[]> {
  if (paths.length === 0) return [];
  const quoted = paths.map((path) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`);
  const input = Buffer.from(quoted.join(''), 'latin1');
  return (await git.text(['hash-object', ...flags, '--stdin-paths'], { input })).split('\n');
}

/** Of the content on both sides of each change. */
export function idsOf(changes: FileChange[]): string[] {
  return changes.flatMap(({ before, after }) => [before, after].filter(hasContent)).map(({ id }) => id);
}

/** The size of each blob, by id. Those that the repository lacks are left out. */
export async function sizesOf(git: Git, ids: string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const sizes = await git.text(['cat-file', '--batch-check=%(objectsize)'], { input: `${ids.join('\n')}\n` });
  return new Map(sizes.split('\n').flatMap((size, at) => (/^\d+$/.test(size) ? [[ids[at] ?? '', Number(size)]] : [])));
}

/** The text of each blob, by id or `tree:path`. Names that lead to no blob are left out. */
export async function textsOf(git: Git, names: string[]): Promise<Map<string, string>> {
  const contents = await contentsOf(git, names);
  return new Map([...contents].map(([name, bytes]) => [name, new TextDecoder().decode(bytes)]));
}

/** The same, as bytes. */
export async function contentsOf(git: Git, names: string[]): Promise<Map<string, Buffer>> {
  const asked = [...new Set(names)].filter((name) => !name.includes('\n'));
  const contents = new Map<string, Buffer>();
  if (asked.length === 0) return contents;
  const { stdout } = await git.run(['cat-file', '--batch'], { input: `${asked.join('\n')}\n` });
  let at = 0;
  for (const name of asked) {
    const start = stdout.indexOf('\n', at) + 1;
    const [, type, size] = /^[0-9a-f]+ (\w+) (\d+)\n$/.exec(stdout.toString('latin1', at, start)) ?? [];
    const end = start + Number(size ?? -1);
    if (type === 'blob') contents.set(name, stdout.subarray(start, end));
    at = end + 1;
  }
  return contents;
}
