// Keeps some of a commit's files out of a checkout, and out of its `.git`, while `setup` is online.
import { join } from 'node:path';
import { checkoutGit } from '../git/checkout.ts';
import { zeroTerminated } from '../git/paths.ts';
import type { Stores } from '../git/stores.ts';
import { changesBetween, commitTree, overlay, setInIndex, type TreeEntry } from '../git/trees.ts';
import type { JobThat } from '../protocol/jobs.ts';
import type { SandboxedCheckout } from './checkout.ts';

export interface Withheld {
  /** The job's commit without the files. */
  commit: string;
  /** After `setup`. */
  place(checkout: SandboxedCheckout): Promise<void>;
  /** Runs `setup` again with no network, since it may be what compiles the files. */
  build(checkout: SandboxedCheckout, signal: AbortSignal): Promise<void>;
}

export async function withhold(stores: Stores, job: JobThat<'test'>): Promise<Withheld | undefined> {
  const { withheld, base, setup, limits, label } = job;
  if (!withheld || !setup) return undefined;
  const changes = (await changesBetween(stores.private, base, job.commit)).filter(({ path }) =>
    withheld.includes(path),
  );
  const on = (side: 'before' | 'after'): TreeEntry[] => changes.map((each) => ({ path: each.path, ...each[side] }));
  const without = await overlay(stores, job.commit, on('before'));
  return {
    commit: await commitTree(stores.private, without, base, 'The change, without its hidden tests'),
    async place({ dir }) {
      const git = checkoutGit(stores, dir);
      await setInIndex(git, on('after'));
      const input = zeroTerminated(changes.map(({ path }) => path));
      await git.run(['checkout-index', '--force', '-z', '--stdin'], { input });
    },
    async build({ sandbox, evidence }, signal) {
      await sandbox.run({ script: setup, log: join(evidence, `${label}.log`), timeLimit: limits.check_time, signal });
    },
  };
}
