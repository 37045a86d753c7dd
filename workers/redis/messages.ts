// A job's data, progress and result travel through BullMQ. BullMQ has no way to reach a job that is running, so the
// scheduler uses two keys for that: `control`, and a `reply` to each progress message that asks for something.
import { createRequire } from 'node:module';
import { z } from 'zod';
import { Fault } from '../protocol/faults.ts';
import { attemptResultSchema, phaseSchema } from '../protocol/jobs.ts';
import { failureSchema, outcomeSchema } from '../protocol/outcomes.ts';
import { chargeSchema, grantSchema, spendSchema } from '../protocol/spend.ts';

export const { version }: { version: string } = createRequire(import.meta.url)('nightjar/package.json');

/** Each has its own queue and its own slots, so that agents cannot keep a clean run waiting. */
export const kinds = ['attempt', 'verify'] as const;
export type Kind = (typeof kinds)[number];

const fileName = z.string().regex(/^(?!\.\.?$)[^/\0]+$/);
const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);

/** Two workers may have the same name. One that is started again has a new id. */
export interface WorkerId {
  id: string;
  name: string;
}

export function workerId({ name, pid }: { name: string; pid: number }): string {
  return `${name}:${pid}`;
}

export const jobDataSchema = z.object({
  /** The scheduler's. Every version must keep this key, or a mismatch could not be reported. */
  version: z.string(),
  /** Nothing is sent on it. The scheduler subscribes, so that Redis knows at once when the scheduler has died. */
  channel: z.string(),
  /** Names the worker's mirror of this repository. */
  repository: fileName,
  /** After this many milliseconds of silence from the other, each side gives the job up. */
  timeout: z.number(),
  /** The scheduler's own folders. A worker may be on the same machine, and must hide them too. */
  maskedPaths: z.array(z.string()),
  /** The ids of workers that are to leave this job to others. */
  avoid: z.array(z.string()),
  /** Whether an attempt offers its work, and waits to hear how the clean run went. */
  offers: z.boolean(),
  job: z.unknown(),
});
export type JobData = z.infer<typeof jobDataSchema>;

/** The scheduler rewrites this every second, and deletes it when it gives the job up. */
export const controlSchema = z.object({ tick: z.number(), cancel: outcomeSchema.optional() });

const messageSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('started'), worker: z.string(), id: z.string() }),
  z.object({
    kind: z.literal('progress'),
    progress: z.union([
      z.object({ phase: phaseSchema }),
      z.object({ spend: spendSchema }),
      z.object({ note: z.string() }),
    ]),
  }),
  /** The run's budget is the scheduler's. Both get their reply at once. */
  z.object({ kind: z.literal('reserve'), most: z.number() }),
  z.object({ kind: z.literal('settle'), charge: chargeSchema }),
  /** Its reply comes after the clean run. */
  z.object({ kind: z.literal('offer'), result: attemptResultSchema, canRepair: z.boolean() }),
  /** `history` is the job's base, for the public store. `commits` is what the job has on top of it. */
  z.object({ kind: z.literal('fetch'), pack: z.enum(['history', 'commits']), has: z.array(objectId) }),
  /** The bytes in transfer are a pack, and then the files. */
  z.object({
    kind: z.literal('handover'),
    work: objectId.optional(),
    size: z.number(),
    packSize: z.number(),
    files: z.array(z.object({ name: fileName, size: z.number() })),
  }),
]);
export type Message = z.infer<typeof messageSchema>;

/** Numbered, because a command may be sent again after a reconnection. */
export const progressSchema = z.object({ number: z.number(), message: messageSchema });

/** Describes the pack that was fetched, or answers a reservation or an offer. Any other reply is empty. */
export const replySchema = z.object({
  grant: grantSchema.optional(),
  failure: failureSchema.optional(),
  size: z.number().default(0),
  shallow: z.array(objectId).default([]),
  submodules: z.array(objectId).default([]),
});
export type Reply = z.infer<typeof replySchema>;

export const returnValueSchema = z.union([z.object({ outcome: outcomeSchema }), z.object({ result: z.unknown() })]);
export type ReturnValue = z.infer<typeof returnValueSchema>;

export const sameVersion = 'Run the same version of nightjar on every machine.';

/** `what` is the subject of a sentence, as in "The job". */
export function parsed<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const message = `${what} is not in a form that nightjar ${version} knows. ${sameVersion}`;
  throw new Fault('internal', message, { excerpt: z.prettifyError(result.error) });
}
