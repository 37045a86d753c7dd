import { type AwakeTimer, awakeTimer, settlesWithin } from '../../workers/lib/clock.ts';
import { formatDuration } from '../../workers/lib/text.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { JobControl } from '../../workers/protocol/jobs.ts';
import {
  type Answer,
  beatInterval,
  type End,
  type Envelope,
  mismatch,
  type News,
  parsed,
  type Question,
  questionSchema,
  version,
} from '../../workers/redis/messages.ts';
import type { Cargo } from './cargo.ts';

/** The notes that one line of a worker has sent. */
interface Series {
  number: number;
  pieces: Buffer[];
}

/** One job on the scheduler's side. It answers the worker that holds it, and no one once it has ended. */
export class Order {
  readonly ended: Promise<End>;
  /** The holder's name. */
  worker = '';
  readonly #cargo: Cargo;
  readonly #control: JobControl;
  readonly #patience: number;
  readonly #say: (line: string) => void;
  readonly #unclaimed = new AbortController();
  readonly #series = new Map<string, Series>();
  #holder: string | undefined;
  #timers: AwakeTimer[] = [];
  #over = false;
  #resolve: (end: End) => void = () => {};
  #wakeBeat: () => void = () => {};
  #intake: Promise<unknown> = Promise.resolve();

  constructor(cargo: Cargo, control: JobControl, patience: number, say: (line: string) => void) {
    this.#cargo = cargo;
    this.#control = control;
    this.#patience = patience;
    this.#say = say;
    this.ended = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    control.signal.addEventListener('abort', this.#onAbort);
    if (control.signal.aborted) this.#onAbort();
  }

  /** Aborted when the job no longer waits for a worker. */
  get unclaimed(): AbortSignal {
    return this.#unclaimed.signal;
  }

  async answer({ holder, question: asked }: Envelope): Promise<Answer> {
    if (this.#over || holder !== (this.#holder ?? holder)) return { gone: true };
    try {
      const question = parsed(questionSchema, asked, 'A message from a worker');
      const { signal } = this.#control;
      // After an abort it is not enough to be alive: the worker has to hand over.
      if (!signal.aborted || question.ask === 'note') for (const timer of this.#timers) timer.restart();
      const answer = await this.#attend(holder, question);
      return signal.aborted ? { ...answer, abort: outcomeOf(signal.reason) } : answer;
    } catch (error) {
      this.fail(error);
      return { gone: true };
    }
  }

  fail(error: unknown): void {
    this.#end({ ending: outcomeOf(error) });
  }

  async #attend(holder: string, question: Question): Promise<Answer> {
    switch (question.ask) {
      case 'claim':
        if (question.version !== version)
          throw mismatch(`The worker ${question.worker} runs nightjar ${question.version}, and this is ${version}.`);
        if (!this.#holder) this.#grant(holder, question.worker);
        return {};
      case 'beat':
        if (question.aborted || !this.#control.signal.aborted) {
          await settlesWithin(beatInterval, new Promise<void>((resolve) => (this.#wakeBeat = resolve)));
        }
        return {};
      case 'fetch':
        return { piece: await this.#cargo.piece(question) };
      case 'note': {
        const series = this.#series.get(question.series) ?? { number: 0, pieces: [] };
        this.#series.set(question.series, series);
        if (question.number > series.number) {
          series.number = question.number;
          this.#intake = this.#intake.then(() => this.#takeIn(question.news, series));
        }
        await this.#intake;
        return {};
      }
    }
  }

  #grant(holder: string, worker: string): void {
    this.#holder = holder;
    this.worker = worker;
    this.#unclaimed.abort();
    const { signal } = this.#control;
    const patience = formatDuration(this.#patience);
    const lost = {
      reason: 'worker_lost' as const,
      message: `Nothing was heard from the worker ${worker} for ${patience}.`,
    };
    const warning = `The worker ${worker} is silent. After ${patience} of that, its jobs are given up.`;
    this.#timers = [
      awakeTimer(this.#patience / 2, () => this.#say(warning)),
      awakeTimer(this.#patience, () => this.#end({ ending: signal.aborted ? outcomeOf(signal.reason) : lost })),
    ];
  }

  async #takeIn(news: News, series: Series): Promise<void> {
    if (this.#over) return;
    if (news.kind === 'progress') this.#control.onProgress?.(news.progress);
    else if (news.kind === 'bytes') series.pieces.push(Buffer.from(news.bytes, 'base64'));
    else {
      await this.#cargo.receive(news, Buffer.concat(series.pieces.splice(0)));
      if (news.end) this.#end(news.end);
    }
  }

  readonly #onAbort = (): void => {
    if (this.#holder) this.#wakeBeat();
    else this.fail(this.#control.signal.reason);
  };

  #end(end: End): void {
    if (this.#over) return;
    this.#over = true;
    this.#unclaimed.abort();
    this.#wakeBeat();
    for (const timer of this.#timers) timer.cancel();
    this.#control.signal.removeEventListener('abort', this.#onAbort);
    // Work that is half taken in must not arrive after the attempt's line is written.
    const resolve = (): void => this.#resolve(end);
    this.#intake.then(resolve, resolve);
  }
}
