import { Mutex } from '../../workers/lib/concurrency.ts';
import type { Ending } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { succeeded } from '../log/attempt-line.ts';
import { beatenBy, byMerit } from '../queue/candidates.ts';
import type { ReadyStatus } from '../queue/task-status.ts';

interface Finalist {
  line: AttemptLine;
  admit(): void;
}

/**
 * The candidates of one task. They work side by side. Once all have finished, those that passed go to the clean run
 * one by one, the best first, until one lands.
 */
export class CandidateSet {
  /** The task as it stood before any of them began. */
  readonly status: ReadyStatus;
  /** Of each candidate that has started. */
  readonly agents: string[] = [];
  #size: number;
  /** By attempt number. */
  readonly #working = new Set<number>();
  readonly #waiting = new Map<number, Finalist>();
  readonly #landing = new Set<number>();
  #winner: AttemptLine | undefined;
  readonly #settling = new Mutex();

  constructor(status: ReadyStatus) {
    this.status = status;
    this.#size = status.task.candidates;
  }

  get wantsMore(): boolean {
    return this.agents.length < this.#size;
  }

  get isOver(): boolean {
    return !this.wantsMore && this.#working.size + this.#waiting.size + this.#landing.size === 0;
  }

  /** Returns the new candidate's attempt number. */
  join(agent: string): number {
    const attempt = this.status.tries + this.agents.push(agent);
    this.#working.add(attempt);
    return attempt;
  }

  /** For when no further candidate can start now. Unless one is still at work, the contest goes on without. */
  closeIfIdle(): void {
    if (this.#working.size === 0) this.#close();
  }

  /** Waits until this candidate may try to land, or says who beat it. */
  async turn(line: AttemptLine, signal: AbortSignal): Promise<Ending | undefined> {
    signal.throwIfAborted();
    await new Promise<void>((admit, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason), { once: true });
      this.#working.delete(line.attempt);
      this.#waiting.set(line.attempt, { line, admit });
      this.#callNext();
    });
    return this.#winner && beatenBy(this.#winner);
  }

  /** Ends a candidate. They share the task's branch, so one is settled at a time. */
  async leave(settle: () => Promise<AttemptLine>): Promise<AttemptLine> {
    const line = await this.#settling.run(settle);
    for (const stage of [this.#working, this.#waiting, this.#landing]) stage.delete(line.attempt);
    if (succeeded(line)) this.#winner = line;
    // What stopped it before its agent began would stop the next one too.
    if (line.reached === 'before') this.#close();
    else this.#callNext();
    return line;
  }

  #close(): void {
    this.#size = this.agents.length;
    this.#callNext();
  }

  #callNext(): void {
    if (this.wantsMore || this.#working.size + this.#landing.size > 0) return;
    const [next] = [...this.#waiting.values()].sort((a, b) => byMerit(a.line, b.line));
    if (!next) return;
    this.#waiting.delete(next.line.attempt);
    this.#landing.add(next.line.attempt);
    next.admit();
  }
}
