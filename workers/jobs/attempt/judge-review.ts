import type { Copy } from '../../checks/review/request.ts';
import type { AttemptJob } from '../../protocol/jobs.ts';
import { type Ending, Fault, Halt } from '../../protocol/outcomes.ts';
import { Setup } from '../cache/setup.ts';
import { withCheckout } from '../checkout.ts';
import { setupFailed } from './failures.ts';
import type { Scene } from './scene.ts';

/** Puts the work to the reviewer, if there is one. Only a defect that was reproduced fails it. */
export async function judgeReview(scene: Scene, work: string): Promise<Ending | undefined> {
  const { worker, job, checkout, meter, result, signal, enter } = scene;
  if (!job.review) return undefined;
  enter('review');
  const { review } = await import('../../checks/review/review.ts');
  const earlier = result.review?.refuted ?? [];
  const found = await review({
    reviewer: job.review.reviewer,
    refuted: [...job.review.refuted, ...earlier],
    task: job.task,
    stores: worker.stores,
    from: job.start.commit,
    to: work,
    round: result.rounds,
    limits: job.limits,
    meter,
    evidence: checkout.evidence,
    redact: checkout.redact,
    signal,
    atCopy: ({ setup }, use) => atCopy(scene, work, setup, use),
  }).catch((error: unknown) => {
    if (!(error instanceof Fault)) throw error;
    throw new Halt({ ...error.ending, detail: `The review failed. ${error.message}`, holdsAll: true });
  });
  result.review = { ...found, refuted: [...earlier, ...found.refuted] };
  return found.defect;
}

function atCopy<T>(scene: Scene, work: string, withSetup: boolean, use: (copy: Copy) => Promise<T>): Promise<T> {
  const { worker, job, signal } = scene;
  // A reviewer's command has no network, whatever the checks have.
  const network = job.sandbox.network === 'all' ? 'limited' : job.sandbox.network;
  const confined: AttemptJob = { ...job, id: `${job.id}-review`, sandbox: { ...job.sandbox, network } };
  return withCheckout(worker, confined, { commit: work }, async (checkout) => {
    const failure = withSetup && (await new Setup(worker, job, checkout, 'clean-run-review', signal).run(work));
    if (failure) throw new Halt(setupFailed(failure));
    return use(checkout);
  });
}
