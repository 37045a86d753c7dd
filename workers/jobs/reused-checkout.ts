// A fresh checkout that is set up once, and then holds one tree after another. What a command changes in setup's
// output stays from one to the next, so no clean run is ever made in it.

import { rawPath } from '../git/paths.ts';
import { Workspace } from '../git/workspace.ts';
import type { CommitJob } from '../protocol/jobs.ts';
import type { CheckFailure } from '../protocol/problems.ts';
import { Setup } from './cache/setup.ts';
import type { SandboxedCheckout, WorkerContext } from './checkout.ts';
import { withCheckout } from './checkout.ts';
import { Leftovers } from './leftovers.ts';

export interface ReusedCheckout extends SandboxedCheckout {
  /** Puts a tree or a commit in place, and undoes what commands wrote. `keepBuilds` spares ignored files, HOME and /tmp. */
  switchTo(tree: string, options?: { keepBuilds: boolean }): Promise<void>;
  /** For the commit that is in place. */
  setUpAgain(commit: string): Promise<void>;
  /** After a check has passed on the target. */
  keepCompiled(): Promise<void>;
}

/** `use` is called even if setup failed on `job.commit`, and is then told how. */
export function withReusedCheckout<T>(
  worker: WorkerContext,
  job: CommitJob,
  signal: AbortSignal,
  use: (checkout: ReusedCheckout, setupFailure: CheckFailure | undefined) => Promise<T>,
): Promise<T> {
  const { id, base, commit, label } = job;
  return withCheckout(worker, job, { commit }, async (checkout) => {
    const copied = job.copied?.files.map(({ path }) => rawPath(path));
    const state = { attemptId: id, base, startTree: commit, fixed: [], copied };
    const workspace = new Workspace(worker.stores, checkout.dir, state);
    workspace.ignore([]);
    const setup = new Setup(worker, job, checkout, label, signal);
    const setupFailure = await setup.run(commit);
    await workspace.ignoreSetupOutput();
    let leftovers = await Leftovers.fromNowOn(checkout);
    const switchTo: ReusedCheckout['switchTo'] = async (tree, options) => {
      if (!options?.keepBuilds) await leftovers.remove();
      await workspace.undoCheckOutput();
      await workspace.apply(tree);
    };
    const setUpAgain = async (inPlace: string): Promise<void> => {
      await setup.runAgain(inPlace);
      await workspace.ignoreSetupOutput();
      leftovers = await Leftovers.fromNowOn(checkout);
    };
    return use({ ...checkout, switchTo, setUpAgain, keepCompiled: () => setup.keepCompiled() }, setupFailure);
  });
}
