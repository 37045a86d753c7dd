import type { Git } from './git.ts';

/** Above this, objects stay in their pack. Below it, a pack per task would slow every later git command. */
const unpackLimit = 200;

/** Copies `commit` and its history, leaving out what `known` already brings to the destination. */
export async function copyCommits(from: Git, to: Git, commit: string, known?: string): Promise<void> {
  await unpack(to, await packCommits(from, commit, known));
}

export async function packCommits(from: Git, commit: string, known?: string): Promise<Buffer> {
  const pack = ['pack-objects', '--quiet', '--revs', '--stdout'];
  const partial = known && (await from.run(pack, { input: `${commit}\n^${known}\n`, allow: [128] }));
  // The source may have dropped `known` after its history was rewritten.
  const { stdout } = partial && partial.code === 0 ? partial : await from.run(pack, { input: `${commit}\n` });
  return stdout;
}

/** `wanted` with their history, less what `known` brings. */
export async function packRange(from: Git, wanted: string[], known: string[]): Promise<Buffer> {
  const input = [...wanted, ...known.map((commit) => `^${commit}`), ''].join('\n');
  return (await from.run(['pack-objects', '--quiet', '--revs', '--stdout', '--delta-base-offset'], { input })).stdout;
}

export async function unpack(into: Git, pack: Buffer): Promise<void> {
  const objects = pack.length > 0 ? pack.readUInt32BE(8) : 0;
  if (objects === 0) return;
  await into.run(objects > unpackLimit ? ['index-pack', '--stdin'] : ['unpack-objects', '-q'], { input: pack });
}
