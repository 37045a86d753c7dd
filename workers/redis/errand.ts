// One ticket on a worker, from the claim to the last handover.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { attempt } from '../jobs/attempt/attempt.ts';
import { verify } from '../jobs/verify.ts';
import { messageOf } from '../lib/errors.ts';
import { removeTree } from '../lib/remove-tree.ts';
import { outcomeOf } from '../protocol/faults.ts';
import { attemptJobSchema, type JobControl, verifyJobSchema } from '../protocol/jobs.ts';
import type { Benches } from './benches.ts';
import { Courier, type Products } from './courier.ts';
import { Line } from './line.ts';
import { type End, type Kind, parsed, type Ticket, ticketSchema, version } from './messages.ts';
import type { Wire } from './wire.ts';
import type { Yard } from './yard.ts';

/** What the errands of one worker share. */
export interface Post {
  name: string;
  wire: Wire;
  yard: Yard;
  benches: Benches;
  /** Cuts off every job. */
  signal: AbortSignal;
  say(line: string): void;
}

/** A claimed ticket. Its folder is named for the holder, and lets the next worker speak for one that was killed. */
interface Claim {
  ticket: Ticket;
  folder: string;
  products: Products;
}

const ticketFile = 'ticket.json';
const namingSchema = z.object({ id: z.string(), base: z.string() });

function claimAt(yard: Yard, folder: string, ticket: Ticket): Claim {
  const { stores } = yard.depot(ticket.repository);
  const job = namingSchema.safeParse(ticket.job).data;
  return { ticket, folder, products: { stores, evidence: join(folder, 'evidence'), job } };
}

/** `onClaimed` is not called for a ticket that its scheduler no longer wants done. */
export async function runErrand(
  post: Post,
  kind: Kind,
  ticket: Ticket,
  onClaimed: (id: string) => void,
): Promise<void> {
  const holder = randomUUID();
  const line = new Line(post.wire, ticket, holder);
  try {
    const granted = await line.ask({ ask: 'claim', worker: post.name, version }).catch(() => undefined);
    if (!granted) return;
    line.keepAlive();
    const claim = claimAt(post.yard, post.yard.jobFolder(holder), ticket);
    const id = claim.products.job?.id ?? ticket.id;
    onClaimed(id);
    post.say(`${id}: started`);

    const courier = new Courier(line, claim.products);
    const control: JobControl = {
      signal: AbortSignal.any([line.signal, post.signal]),
      onProgress: (progress) => courier.progress(progress),
    };
    const end = await perform(post, kind, claim, line, control).catch((error): End => ({ ending: outcomeOf(error) }));
    // A scheduler that was asleep may be back by now, so a line that fell silent gets a successor.
    const handedOver = courier.finish(end).catch((error: unknown) => {
      if (line.dismissed) throw error;
      return handOverAnew(post.wire, claim, end);
    });
    await conclude(post, claim, handedOver, 'ending' in end ? end.ending.reason : 'done');
  } finally {
    line.close();
  }
}

async function perform(post: Post, kind: Kind, claim: Claim, line: Line, control: JobControl): Promise<End> {
  const { ticket, folder, products } = claim;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, ticketFile), JSON.stringify(ticket));
  const what = `The job for the worker ${post.name}`;
  const job =
    kind === 'attempt' ? parsed(attemptJobSchema, ticket.job, what) : parsed(verifyJobSchema, ticket.job, what);
  await post.yard.depot(ticket.repository).stock(job, line);
  const bench = {
    ...(await post.benches.for(ticket, products.stores, job, control.signal)),
    evidence: () => products.evidence,
  };
  return { result: await ('start' in job ? attempt(bench, job, control) : verify(bench, job, control)) };
}

/** Hands over what `Yard.clear` saved of a killed worker's job, if its scheduler is still waiting. */
export async function salvageErrand(post: Post, yard: Yard, folder: string): Promise<void> {
  const ticket = readTicket(folder);
  if (!ticket) return removeTree(folder);
  const claim = claimAt(yard, folder, ticket);
  const end = {
    ending: { reason: 'worker_lost' as const, message: `The worker ${post.name} was killed, and has started again.` },
  };
  await conclude(post, claim, handOverAnew(post.wire, claim, end), 'handed over what a killed worker left');
}

/** Nothing, if the kill came while it was being written. */
function readTicket(folder: string): Ticket | undefined {
  try {
    return ticketSchema.parse(JSON.parse(readFileSync(join(folder, ticketFile), 'utf8')));
  } catch {
    return undefined;
  }
}

async function handOverAnew(wire: Wire, { ticket, folder, products }: Claim, end: End): Promise<void> {
  const line = new Line(wire, ticket, basename(folder));
  line.keepAlive();
  await new Courier(line, products).finish(end).finally(() => line.close());
}

/** Work that the scheduler did not take stays under its ref. */
async function conclude({ say }: Post, claim: Claim, handedOver: Promise<void>, news: string): Promise<void> {
  const { stores, job } = claim.products;
  const id = job?.id ?? claim.ticket.id;
  try {
    await handedOver;
    stores.dropWork(id);
    say(`${id}: ${news}`);
  } catch (error) {
    const kept = stores.workOf(id) ? ` Its work is refs/work/${id} in ${stores.privateDir}.` : '';
    say(`${id}: dropped. ${messageOf(error)}${kept}`);
  }
  await removeTree(claim.folder);
}
