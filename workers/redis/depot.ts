import { utimesSync } from 'node:fs';
import { unpack } from '../git/packs.ts';
import { Stores } from '../git/stores.ts';
import type { AttemptJob, VerifyJob } from '../protocol/jobs.ts';
import { sandboxStateIn } from '../sandbox/owner.ts';
import { markVariable } from '../sandbox/processes.ts';
import type { Line } from './line.ts';
import { type Fetch, mismatch, type Piece } from './messages.ts';
import { ownCommits } from './packs.ts';

/** A worker's stores for one repository, filled from the scheduler's as jobs need it. */
export class Depot {
  readonly stores: Stores;
  /** Commits whose whole history the public store has. */
  readonly #bases = new Set<string>();
  #turn: Promise<unknown> = Promise.resolve();

  constructor(dir: string) {
    // git carries the sandboxes' mark, so that one that outlives a kill is ended with them.
    this.stores = new Stores(dir, { [markVariable]: sandboxStateIn(dir).id });
  }

  /** Only history goes into the public store. The job's own commits may hold hidden tests. */
  async stock(job: AttemptJob | VerifyJob, line: Line): Promise<void> {
    const { stores } = this;
    stores.create(job.base);
    utimesSync(stores.dir, new Date(), new Date());
    // One at a time, or every job on a new worker would fetch the whole history.
    const history = this.#bases.has(job.base) ? undefined : this.#turn.then(() => this.#fetchHistory(job.base, line));
    if (history) this.#turn = history.catch(() => undefined);
    const own = ownCommits(job).length > 0 ? download(line, 'commits', []) : undefined;
    await Promise.all([history, own?.then(({ whole }) => unpack(stores.private, whole))]);
  }

  async #fetchHistory(base: string, line: Line): Promise<void> {
    const { stores } = this;
    const { published } = stores;
    if (this.#bases.has(base)) return;
    if (published !== base) {
      const has = [...(published ? [published] : []), ...stores.submodules];
      const { whole, shallow, submodules } = await download(line, 'history', has);
      stores.addShallow(shallow);
      await unpack(stores.public, whole);
      for (const commit of submodules) stores.noteSubmodule(commit);
      stores.notePublished(base);
    }
    this.#bases.add(base);
  }
}

async function download(line: Line, pack: Fetch['pack'], has: string[]): Promise<Piece & { whole: Buffer }> {
  const pieces: Buffer[] = [];
  for (let offset = 0; ; ) {
    line.signal.throwIfAborted();
    const { piece } = await line.ask({ ask: 'fetch', pack, has, offset });
    if (!piece) throw mismatch('The scheduler sent no pack.');
    const bytes = Buffer.from(piece.bytes, 'base64');
    pieces.push(bytes);
    offset += bytes.length;
    if (offset >= piece.size) return { ...piece, whole: Buffer.concat(pieces) };
  }
}
