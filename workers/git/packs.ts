import { buffer } from 'node:stream/consumers';
import type { Git } from './git.ts';

/** Above this, objects stay in their pack. Below it, a pack per task would slow every later git command. */
const unpackLimit = 200;

/** The number of objects is at its end. */
const headerSize = 12;

/** By default git keeps large caches for each core, and looks for deltas among files of any size. */
const littleMemory = [
  'core.deltaBaseCacheLimit=32m',
  'core.bigFileThreshold=8m',
  'pack.deltaCacheSize=16m',
  'pack.windowMemory=16m',
  'pack.threads=1',
];

/** A history may be larger than memory, so it travels as a stream. */
type Pack = Buffer | AsyncIterable<Buffer>;

/** Copies `commit` and its history, leaving out what `known` already brings to the destination. */
export function copyCommits(from: Git, to: Git, commit: string, known?: string): Promise<void> {
  return unpack(to, packStream(from, [commit], known ? [known] : []));
}

/** `wanted` with their history, less what `known` brings. */
export async function* packStream(from: Git, wanted: string[], known: string[]): AsyncGenerator<Buffer> {
  const pack = (less: string[]): AsyncGenerator<Buffer> =>
    from
      .with({ config: littleMemory })
      .stream(['pack-objects', '--quiet', '--revs', '--stdout', '--delta-base-offset'], {
        input: [...wanted, ...less.map((commit) => `^${commit}`), ''].join('\n'),
      });
  let begun = false;
  try {
    for await (const chunk of pack(known)) {
      begun = true;
      yield chunk;
    }
  } catch (error) {
    // The source may lack `known`, after its history was rewritten or it was put back from a copy.
    if (begun || known.length === 0) throw error;
    yield* pack([]);
  }
}

/** For a change, which is small. */
export function packRange(from: Git, wanted: string[], known: string[]): Promise<Buffer> {
  return buffer(packStream(from, wanted, known));
}

export async function unpack(into: Git, pack: Pack): Promise<void> {
  const chunks = (async function* (): AsyncGenerator<Buffer> {
    yield* Buffer.isBuffer(pack) ? [pack] : pack;
  })();
  let head = Buffer.alloc(0);
  while (head.length < headerSize) {
    const next = await chunks.next();
    if (next.done) return;
    head = Buffer.concat([head, next.value]);
  }
  const input = (async function* (): AsyncGenerator<Buffer> {
    yield head;
    yield* chunks;
  })();
  const objects = head.readUInt32BE(headerSize - 4);
  const command = objects > unpackLimit ? ['index-pack', '--stdin'] : ['unpack-objects', '-q'];
  await (objects === 0 ? buffer(input) : into.with({ config: littleMemory }).run(command, { input }));
}
