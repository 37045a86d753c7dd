import { awakeNow } from '../../workers/lib/clock.ts';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import { draftTests } from '../attempt/draft-tests.ts';
import { revertTask } from '../land/revert.ts';
import type { RunContext } from '../run/context.ts';
import { type OpenRequest, openRequests, type Request, respond } from '../run/requests.ts';

/** Carries out what commands ask of a run. A person is waiting, so each starts at once, beside the attempts. */
export class RequestServer {
  /** When someone last asked for the approved changes to be landed, on the awake clock. Negative if nobody has. */
  approvedAt = -1;
  readonly #context: RunContext;
  readonly #stop: AbortSignal;
  readonly #onEnd: () => void;
  /** By the request's path. */
  readonly #underWay = new Map<string, AbortController>();

  constructor(context: RunContext, stop: AbortSignal, onEnd: () => void) {
    this.#context = context;
    this.#stop = stop;
    this.#onEnd = onEnd;
  }

  get isBusy(): boolean {
    return this.#underWay.size > 0;
  }

  /** Starts the new requests, and stops those that were withdrawn. */
  poll(): void {
    const open = openRequests(this.#context.project);
    for (const [path, abort] of this.#underWay)
      if (!open.some((each) => each.path === path))
        abort.abort(new Halt({ reason: 'stopped', message: 'The command that asked for it was stopped.' }));
    for (const each of open.filter(({ path }) => !this.#underWay.has(path))) void this.#serve(each);
  }

  async #serve(open: OpenRequest): Promise<void> {
    const abort = new AbortController();
    const signal = AbortSignal.any([this.#stop, abort.signal]);
    this.#underWay.set(open.path, abort);
    const response = await this.#carryOut(open.request, signal).then(
      (result) => ({ result }),
      (error: unknown) => (error instanceof Refusal ? { refused: error.message } : { failed: messageOf(error) }),
    );
    try {
      // One that this run's end has cut off stays open, and its asker starts a run of its own.
      if (!signal.aborted || 'result' in response) respond(open, response);
    } catch (error) {
      this.#context.say(`A waiting command could not be answered: ${messageOf(error)}`);
    }
    this.#underWay.delete(open.path);
    this.#onEnd();
  }

  async #carryOut(request: Request, signal: AbortSignal): Promise<unknown> {
    switch (request.do) {
      case 'approve':
        this.approvedAt = awakeNow();
        return null;
      case 'draft':
        return draftTests(this.#context, request.tasks, { again: request.again, signal });
      case 'revert':
        return revertTask(this.#context, request.task, signal, request.why);
    }
  }
}
