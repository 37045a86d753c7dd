// The forge as a channel for tasks and answers. What was read and posted is in the journal, and nothing here must last.
import { awakeNow } from '../../workers/lib/clock.ts';
import { messageOf } from '../../workers/lib/errors.ts';
import { ForgeFault } from '../land/forge/http.ts';
import { openForge } from '../land/forge/open.ts';
import type { RunContext } from '../run/context.ts';
import type { Settings } from '../settings/settings.ts';
import { IssueReader, type Step } from './issues.ts';
import { post, postsDue } from './posts.ts';
import { readCi } from './red-ci.ts';
import { takeReplies } from './replies.ts';

/** One thread that cannot be read fails at once. A forge that is down would keep each of them waiting. */
const mostWasted = 30_000;

/** Whether people can act on the project somewhere else than in this repository. */
export function hasRemoteSide({ remote, forge }: Settings): boolean {
  return Boolean(remote ?? forge?.label);
}

export class ForgeChannel {
  /** False if the forge failed in the last pass. */
  isAnswering = true;
  readonly #context: RunContext;
  readonly #signal: AbortSignal;
  readonly #issues: IssueReader;
  readonly #said = new Set<string>();

  constructor(context: RunContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
    this.#issues = new IssueReader(context, signal, (text) => this.#sayOnce(text));
  }

  /** Takes in issues, replies and red CI. It never throws. */
  async read(): Promise<void> {
    const { project, queue } = this.#context;
    const step = this.#pass(true);
    const label = project.settings.forge?.label;
    if (label) await this.#issues.read(label, step);
    for (const status of queue.statuses()) {
      const url = status.state === 'closed' ? undefined : status.pullRequest?.url;
      if (!url) continue;
      // CI comes first, so that one round gets both its log and a review.
      await step(`The CI of ${url} could not be read`, (forge) => readCi(this.#context, forge, status));
      await step(`${url} could not be read`, async (forge) => {
        const [comments, reviews] = [await forge.comments({ pullRequest: url }), await forge.changeRequests(url)];
        await takeReplies(this.#context, forge, status, { url, comments, reviews });
      });
    }
  }

  /** Brings nightjar's comments up to date, and closes the pull requests that are not to be merged. It never throws. */
  async write(): Promise<void> {
    const { project, queue, run } = this.#context;
    const step = this.#pass(false);
    for (const due of postsDue(project, queue.statuses(run), queue.issues()))
      await step(`Nothing could be posted on ${due.url}`, (forge) => post(project, forge, due));
  }

  #pass(isReading: boolean): Step {
    let wasted = 0;
    this.isAnswering = true;
    return async (about, work) => {
      if (this.#signal.aborted || wasted > mostWasted) return;
      const began = awakeNow();
      try {
        const forge = await openForge(this.#context.project, this.#signal);
        if (isReading && forge.isNearLimit)
          this.#sayOnce(`${forge.name}'s rate limit is nearly reached, so answers wait.`);
        else await work(forge);
      } catch (error) {
        const isOutage = error instanceof ForgeFault && ['down', 'limited', 'login'].includes(error.trouble);
        if (!this.#signal.aborted && (this.isAnswering || !isOutage))
          this.#sayOnce(`${about}, and that is tried again later. ${messageOf(error)}`);
        if (isOutage) this.isAnswering = false;
        wasted += awakeNow() - began;
      }
    };
  }

  #sayOnce(text: string): void {
    if (!this.#said.has(text)) this.#context.say(text);
    this.#said.add(text);
  }
}
