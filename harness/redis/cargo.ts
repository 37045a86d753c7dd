import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unpack } from '../../workers/git/packs.ts';
import type { Stores } from '../../workers/git/stores.ts';
import { readLines } from '../../workers/lib/files.ts';
import type { AttemptJob, VerifyJob } from '../../workers/protocol/jobs.ts';
import { type Fetch, type Handover, type Piece, pieceSize } from '../../workers/redis/messages.ts';
import { ownCommits, pack } from '../../workers/redis/packs.ts';

type Packed = Pick<Piece, 'shallow' | 'submodules'> & { whole: Buffer };

/** The commits that go out with one job, and the work and files that come back. */
export class Cargo {
  /** The latest work that has arrived. */
  work: string | undefined;
  readonly #stores: Stores;
  readonly #job: AttemptJob | VerifyJob;
  readonly #evidence: string;
  readonly #packs = new Map<Fetch['pack'], Promise<Packed>>();

  constructor(stores: Stores, job: AttemptJob | VerifyJob, evidence: string) {
    this.#stores = stores;
    this.#job = job;
    this.#evidence = evidence;
  }

  async piece({ pack: name, has, offset }: Fetch): Promise<Piece> {
    const packed = this.#packs.get(name) ?? (name === 'history' ? this.#history(has) : this.#commits());
    this.#packs.set(name, packed);
    const { whole, ...more } = await packed;
    return { ...more, size: whole.length, bytes: whole.toString('base64', offset, offset + pieceSize) };
  }

  async receive({ work, packSize, files }: Handover, body: Buffer): Promise<void> {
    if (work) {
      await unpack(this.#stores.private, body.subarray(0, packSize));
      this.#stores.keepWork(this.#job.id, work);
      this.work = work;
    }
    mkdirSync(this.#evidence, { recursive: true });
    let at = packSize;
    for (const { name, size } of files) {
      writeFileSync(join(this.#evidence, name), body.subarray(at, at + size));
      at += size;
    }
  }

  /** Packed from the public store, so nothing else can get into the worker's. */
  async #history(has: string[]): Promise<Packed> {
    const stores = this.#stores;
    const submodules = stores.submodules.filter((commit) => !has.includes(commit));
    const wanted = [this.#job.base, ...submodules];
    // A store that was put back from a copy may lack what the worker has.
    const whole = await pack(stores.public, wanted, has).catch(() => pack(stores.public, wanted, []));
    return { whole, submodules, shallow: readLines(join(stores.publicDir, 'shallow')) };
  }

  async #commits(): Promise<Packed> {
    const whole = await pack(this.#stores.private, ownCommits(this.#job), [this.#job.base]);
    return { whole, submodules: [], shallow: [] };
  }
}
