import { outcomeOf } from '../../workers/protocol/faults.ts';
import type {
  AttemptJob,
  AttemptResult,
  Commit,
  Dispatcher,
  JobControl,
  VerifyJob,
  VerifyResult,
} from '../../workers/protocol/jobs.ts';
import { resultWithoutWork } from '../../workers/protocol/jobs.ts';
import { checkoutForm } from '../project/filters/checkout-form.ts';
import type { Project } from '../project/project.ts';
import { receiveWork } from './received-work.ts';

/** Sends jobs out with their files as a checkout has them, and takes work back as git stores it. */
export class ConvertingDispatcher implements Dispatcher {
  readonly #project: Project;
  readonly #workers: Dispatcher;
  /** Many jobs in a row have the same base. */
  #latest: { base: string; copy: Promise<Commit | undefined> } | undefined;

  constructor(project: Project, workers: Dispatcher) {
    this.#project = project;
    this.#workers = workers;
  }

  async attempt(job: AttemptJob, control: JobControl): Promise<AttemptResult> {
    try {
      const { base, copyOf } = await this.#copiesOn(job.base);
      const converted = async <T extends Commit>(named: T): Promise<T> => ({
        ...named,
        ...(await copyOf(named.commit)),
      });
      const sent = {
        ...job,
        base,
        start: await converted(job.start),
        carried: job.carried && (await converted(job.carried)),
        buildsOn: job.buildsOn && (await converted(job.buildsOn)),
      };
      const received = (result: AttemptResult): Promise<AttemptResult> => this.#received(job, sent, result);
      const offer: JobControl['offer'] = async (result, canRepair) =>
        control.offer?.(await received(result), canRepair);
      return await received(await this.#workers.attempt(sent, { ...control, offer: control.offer && offer }));
    } catch (error) {
      return resultWithoutWork(job, outcomeOf(error));
    }
  }

  async #received(job: AttemptJob, sent: AttemptJob, result: AttemptResult): Promise<AttemptResult> {
    if (!result.work) return result;
    try {
      const start = { stored: job.start.commit, sent: sent.start.commit };
      const delivery = { jobId: job.id, base: job.base, start, work: result.work };
      const { commit, problem } = await receiveWork(this.#project, delivery);
      // What is left of the work has not earned the score of the whole.
      if (problem && !result.outcome)
        return { ...result, work: commit, credit: undefined, outcome: { reason: 'filtered_path', problem } };
      return { ...result, work: commit };
    } catch (error) {
      return { ...result, work: undefined, outcome: outcomeOf(error) };
    }
  }

  async verify(job: VerifyJob, control: JobControl): Promise<VerifyResult> {
    const { base, copyOf } = await this.#copiesOn(job.base);
    const copy = await copyOf(job.commit);
    const converted = { ...job, base, ...(copy && { commit: copy.commit, copyOf: job.commit }) };
    if (converted.does === 'try_tests')
      converted.testsToTry = await Promise.all(
        converted.testsToTry.map(async (each) => ({
          ...each,
          commit: (await copyOf(each.commit))?.commit ?? each.commit,
        })),
      );
    return this.#workers.verify(converted, control);
  }

  async close(): Promise<void> {
    await this.#workers.close?.();
  }

  async #copiesOn(base: string): Promise<{ base: string; copyOf(commit: string): Promise<Commit | undefined> }> {
    if (this.#latest?.base !== base) this.#latest = { base, copy: checkoutForm(this.#project, base) };
    const copy = await this.#latest.copy.catch((error: unknown) => {
      this.#latest = undefined;
      throw error;
    });
    const sent = copy?.commit ?? base;
    return {
      base: sent,
      copyOf: async (commit) => (commit === base ? copy : checkoutForm(this.#project, commit, { stored: base, sent })),
    };
  }
}
