// What a scheduler and a worker say to each other. BullMQ gives a ticket to one worker. From then on the worker asks
// and the scheduler answers, and a question is repeated until it is answered, so any message may be lost.
import { createRequire } from 'node:module';
import { z } from 'zod';
import { Fault } from '../protocol/faults.ts';
import { phaseSchema } from '../protocol/jobs.ts';
import { outcomeSchema } from '../protocol/outcomes.ts';
import { spendSchema } from '../protocol/spend.ts';

export const { version }: { version: string } = createRequire(import.meta.url)('nightjar/package.json');

/** Each has its own queue and its own slots, so that agents cannot keep a clean run waiting. */
export const kinds = ['attempt', 'verify'] as const;
export type Kind = (typeof kinds)[number];

/** Packs and files travel in pieces, since Redis drops a subscriber that falls 32 MB behind. */
export const pieceSize = 512 * 1024;

/** The scheduler keeps a `beat` waiting this long, so that it can answer the moment it wants the job stopped. */
export const beatInterval = 1000;

const fileName = z.string().regex(/^(?!\.\.?$)[^/\0]+$/);
const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);

export const ticketSchema = z.object({
  id: fileName,
  /** The address to ask at. */
  scheduler: z.string(),
  /** Names the worker's stores for this repository. */
  repository: fileName,
  /** After this many milliseconds without a word from the other, each side gives the job up. */
  patience: z.number(),
  /** The scheduler's own folders. A worker may be on the same machine, and must hide them too. */
  maskedPaths: z.array(z.string()),
  /** Parsed after the claim, when there is someone to tell that it does not fit. */
  job: z.unknown(),
});
export type Ticket = z.infer<typeof ticketSchema>;

/** Describes the bytes sent since the last handover: a pack, and then the files. */
const handoverSchema = z.object({
  kind: z.literal('handover'),
  work: objectId.optional(),
  packSize: z.number(),
  files: z.array(z.object({ name: fileName, size: z.number() })),
  /** Absent while the job goes on. */
  end: z.union([z.object({ ending: outcomeSchema }), z.object({ result: z.unknown() })]).optional(),
});
export type Handover = z.infer<typeof handoverSchema>;
export type End = NonNullable<Handover['end']>;

const newsSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('progress'),
    progress: z.union([z.object({ phase: phaseSchema }), z.object({ spend: spendSchema })]),
  }),
  z.object({ kind: z.literal('bytes'), bytes: z.string() }),
  handoverSchema,
]);
export type News = z.infer<typeof newsSchema>;

/** `history` is the job's base, for the public store. `commits` is what the job has on top of it. */
const fetchSchema = z.object({
  ask: z.literal('fetch'),
  pack: z.enum(['history', 'commits']),
  has: z.array(objectId),
  offset: z.number(),
});
export type Fetch = z.infer<typeof fetchSchema>;

export const questionSchema = z.discriminatedUnion('ask', [
  z.object({ ask: z.literal('claim'), worker: z.string(), version: z.string() }),
  z.object({ ask: z.literal('beat'), aborted: z.boolean() }),
  fetchSchema,
  /** Numbered within a series, so that a repeated one is taken in once. */
  z.object({ ask: z.literal('note'), series: z.string(), number: z.number(), news: newsSchema }),
]);
export type Question = z.infer<typeof questionSchema>;

/** This and the claim must stay the same in every version, or a mismatch could not be reported. */
export const envelopeSchema = z.object({
  id: z.string(),
  from: z.string(),
  ticket: z.string(),
  /** Of all who are given one ticket, the first to claim it holds it. */
  holder: z.string(),
  question: z.unknown(),
});
export type Envelope = z.infer<typeof envelopeSchema>;

const pieceSchema = z.object({
  /** Of the whole pack. */
  size: z.number(),
  bytes: z.string(),
  shallow: z.array(objectId),
  submodules: z.array(objectId),
});
export type Piece = z.infer<typeof pieceSchema>;

const answerSchema = z.object({
  /** The job is not, or no longer, this holder's. */
  gone: z.boolean().optional(),
  abort: outcomeSchema.optional(),
  piece: pieceSchema.optional(),
});
export type Answer = z.infer<typeof answerSchema>;

export const replySchema = z.object({ id: z.string(), answer: answerSchema });

export function mismatch(what: string, excerpt?: string): Fault {
  return new Fault('internal', `${what} Run the same version of nightjar on every machine.`, { excerpt });
}

/** `what` is the subject of a sentence, as in "The job". */
export function parsed<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw mismatch(`${what} is not in a form that nightjar ${version} knows.`, z.prettifyError(result.error));
}
