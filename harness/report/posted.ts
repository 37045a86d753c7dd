import { closeSync, existsSync, openSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { messageOf } from '../../workers/protocol/outcomes.ts';
import { tryLock } from '../../workers/sandbox/file-lock.ts';
import { noticeSchema } from './notice.ts';

/** A file in the outbox. */
const postedSchema = z.object({ v: z.literal(1), id: z.string(), notice: noticeSchema });
export type Posted = z.infer<typeof postedSchema>;

export interface Claim {
  posted: Posted;
  release?: () => void;
}

/**
 * Reads a notice under a lock that the system releases, so that a run and `summary --send` do not both send it.
 * Undefined if another process is sending it, or has sent it.
 */
export function claim(path: string): Claim | undefined {
  let fd: number | undefined;
  const release = (): void => {
    if (fd !== undefined) closeSync(fd);
  };
  try {
    fd = openSync(path, 'r+');
    if (tryLock(fd) && existsSync(path)) {
      return { posted: postedSchema.parse(JSON.parse(readFileSync(fd, 'utf8'))), release };
    }
  } catch (error) {
    if (existsSync(path)) {
      release();
      const damaged = error instanceof SyntaxError || error instanceof z.ZodError;
      throw new Error(damaged ? `${path} is not a notice. Delete it.` : messageOf(error));
    }
  }
  release();
  return undefined;
}
