import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Stores } from '../../workers/git/stores.ts';
import type { WorkerContext } from '../../workers/jobs/checkout.ts';
import { awakeNow, settlesWithin } from '../../workers/lib/clock.ts';
import { readLines } from '../../workers/lib/files.ts';
import { Fault, Halt, outcomeOf } from '../../workers/protocol/faults.ts';
import {
  type AttemptJob,
  type AttemptResult,
  attemptResultSchema,
  type Dispatcher,
  type JobControl,
  type VerifyJob,
  type VerifyResult,
  verifyResultSchema,
} from '../../workers/protocol/jobs.ts';
import { type End, envelopeSchema, type Kind, parsed } from '../../workers/redis/messages.ts';
import { farewell, Wire } from '../../workers/redis/wire.ts';
import { Cargo } from './cargo.ts';
import { Order } from './order.ts';
import { type Terms, Tickets } from './tickets.ts';

/** Every waiting job has the same to say, and says it at every look. */
const repeatAfter = 10 * 60_000;

type Home = Pick<WorkerContext, 'stores' | 'evidence'>;

/** Sends jobs through BullMQ to `nightjar worker` processes. */
export class ThroughRedis implements Dispatcher {
  readonly #home: Home;
  readonly #terms: Terms;
  readonly #repository: string;
  readonly #wire: Wire;
  readonly #tickets: Tickets;
  readonly #orders = new Map<string, Order>();
  readonly #offers = new Set<Promise<void>>();
  /** Questions that are being answered. Their repetitions need no answer of their own. */
  readonly #answering = new Set<string>();

  constructor(home: Home, terms: Terms) {
    this.#home = home;
    this.#terms = { ...terms, say: sparingly(terms.say) };
    this.#repository = nameOf(home.stores);
    this.#wire = new Wire(terms.url).on('message', (message) => void this.#answer(message));
    this.#tickets = new Tickets(this.#wire, this.#terms);
  }

  async attempt(job: AttemptJob, { signal, onProgress }: JobControl): Promise<AttemptResult> {
    // All that is known of a job whose result never comes.
    const spend = job.spent;
    const sofar: AttemptResult = { rounds: 0, spend, escalated: false, remarks: [] };
    const cargo = this.#cargoOf(job);
    try {
      const { result, what } = await this.#send('attempt', job, cargo, {
        signal,
        onProgress: (progress) => {
          if ('spend' in progress) sofar.spend = progress.spend;
          if ('phase' in progress && progress.phase === 'agent') sofar.rounds += 1;
          onProgress?.(progress);
        },
      });
      return parsed(attemptResultSchema, result, what);
    } catch (error) {
      return { ...sofar, work: cargo.work, outcome: outcomeOf(error) };
    }
  }

  async verify(job: VerifyJob, control: JobControl): Promise<VerifyResult> {
    const { result, what } = await this.#send('verify', job, this.#cargoOf(job), control).catch((error: unknown) => {
      control.signal.throwIfAborted();
      throw error;
    });
    return parsed(verifyResultSchema, result, what);
  }

  async close(): Promise<void> {
    for (const order of this.#orders.values()) order.fail(new Fault('interrupted', 'The run has ended.'));
    await settlesWithin(
      farewell,
      Promise.all(this.#offers).then(() => this.#tickets.close()),
    );
    await this.#wire.close();
  }

  #cargoOf(job: AttemptJob | VerifyJob): Cargo {
    return new Cargo(this.#home.stores, job, this.#home.evidence(job.attemptId));
  }

  async #send(kind: Kind, job: object, cargo: Cargo, control: JobControl): Promise<{ result: unknown; what: string }> {
    const { patience, maskedPaths, say } = this.#terms;
    const ticket = {
      id: randomUUID(),
      scheduler: this.#wire.address,
      repository: this.#repository,
      patience,
      maskedPaths,
      job,
    };
    const order = new Order(cargo, control, patience, say);
    this.#orders.set(ticket.id, order);
    const offer = this.#tickets.offer(kind, ticket, order).finally(() => this.#offers.delete(offer));
    this.#offers.add(offer);
    const end: End = await order.ended;
    this.#orders.delete(ticket.id);
    if (!('ending' in end)) return { result: end.result, what: `The result from the worker ${order.worker}` };
    const { ending } = end;
    throw 'message' in ending && ending.reason !== 'stopped'
      ? new Fault(ending.reason, ending.message, ending)
      : new Halt(ending);
  }

  async #answer(message: unknown): Promise<void> {
    const envelope = envelopeSchema.safeParse(message).data;
    if (!envelope || this.#answering.has(envelope.id)) return;
    const { id, from, ticket } = envelope;
    this.#answering.add(id);
    const answer = (await this.#orders.get(ticket)?.answer(envelope)) ?? { gone: true };
    await this.#wire.send(from, { id, answer });
    this.#answering.delete(id);
  }
}

/** Two machines may have different repositories at the same path, so the name has a random part. */
function nameOf({ dir }: Stores): string {
  const file = join(dir, 'name');
  const [known] = readLines(file);
  if (known) return known;
  const name = `${basename(dir).replace(/-[0-9a-f]{12}$/, '')}-${randomBytes(6).toString('hex')}`;
  mkdirSync(dir, { recursive: true });
  writeFileSync(file, `${name}\n`);
  return name;
}

function sparingly(say: Terms['say']): Terms['say'] {
  const said = new Map<string, number>();
  return (line) => {
    if (awakeNow() - (said.get(line) ?? -repeatAfter) < repeatAfter) return;
    said.set(line, awakeNow());
    say(line);
  };
}
