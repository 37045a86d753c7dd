import { randomUUID } from 'node:crypto';
import { type AwakeTimer, awakeNow, awakeTimer, settlesWithin } from '../lib/clock.ts';
import { formatDuration } from '../lib/text.ts';
import { Fault, Halt } from '../protocol/faults.ts';
import { type Answer, beatInterval, type Question, replySchema, type Ticket } from './messages.ts';
import type { Wire } from './wire.ts';

const repeatAfter = 2 * beatInterval;

/** If Redis is well and nobody listens, the scheduler has most likely died, so the job stops this much sooner. */
const unheardShare = 1 / 6;

/** A worker's conversation with the scheduler about one ticket. */
export class Line {
  /** Whether the scheduler has said that the job is gone. */
  dismissed = false;
  readonly #wire: Wire;
  readonly #ticket: Ticket;
  readonly #holder: string;
  readonly #stop = new AbortController();
  readonly #waiting = new Map<string, (answer: Answer | undefined) => void>();
  readonly #silence: AwakeTimer;
  #unheardSince: number | undefined;
  #cut: Fault | undefined;

  constructor(wire: Wire, ticket: Ticket, holder: string) {
    this.#wire = wire.on('message', this.#receive);
    this.#ticket = ticket;
    this.#holder = holder;
    const silent = `The worker heard nothing from the scheduler for ${formatDuration(ticket.patience)}.`;
    this.#silence = awakeTimer(ticket.patience, () => this.close(silent));
  }

  /** Aborted when the scheduler says so, gives the job up or falls silent. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Asks until there is an answer. Rejects once the line is closed. */
  async ask(question: Question): Promise<Answer> {
    const { id: ticket, scheduler, patience } = this.#ticket;
    const envelope = { id: randomUUID(), from: this.#wire.address, ticket, holder: this.#holder, question };
    const answered = new Promise<Answer | undefined>((resolve) => this.#waiting.set(envelope.id, resolve));
    let wait = repeatAfter;
    while (!this.#cut) {
      const sent = this.#wire.send(scheduler, envelope);
      const fate = await Promise.race([sent, answered.then(() => 'heard' as const)]);
      this.#unheardSince = fate === 'unheard' ? (this.#unheardSince ?? awakeNow()) : undefined;
      // A ticket that is dropped by mistake is sent again, so a claim need not wait.
      const grace = question.ask === 'claim' ? 0 : patience * unheardShare;
      if (this.#unheardSince !== undefined && awakeNow() - this.#unheardSince >= grace) {
        this.close('The scheduler has gone.');
      }
      if (await settlesWithin(wait, answered)) break;
      // On a slow link, repeating a large piece would only hold it up.
      if (fate === 'heard' && question.ask !== 'beat') wait = Math.min(2 * wait, patience);
    }
    this.#waiting.delete(envelope.id);
    const answer = this.#cut ? undefined : await answered;
    if (!answer) throw this.#cut;
    return answer;
  }

  /** Tells the scheduler that the job goes on, and hears of an abort, until the line is closed. */
  keepAlive(): void {
    this.ask({ ask: 'beat', aborted: this.signal.aborted }).then(
      () => this.keepAlive(),
      () => undefined,
    );
  }

  close(why = 'The job is over.'): void {
    this.#cut ??= new Fault('worker_lost', why);
    this.#silence.cancel();
    this.#wire.off('message', this.#receive);
    this.#stop.abort(this.#cut);
    for (const resolve of this.#waiting.values()) resolve(undefined);
  }

  readonly #receive = (message: unknown): void => {
    const reply = replySchema.safeParse(message).data;
    const resolve = reply && this.#waiting.get(reply.id);
    if (!resolve) return;
    const { answer } = reply;
    this.#silence.restart();
    this.dismissed = answer.gone === true;
    if (this.dismissed) this.close('The scheduler has given the job up.');
    else if (answer.abort) this.#stop.abort(new Halt(answer.abort));
    resolve(answer);
  };
}
