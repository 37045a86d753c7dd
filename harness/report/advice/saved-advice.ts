import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { spendSchema } from '../../../workers/protocol/spend.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import type { Logs } from '../../log/logs.ts';
import type { TaskStatus } from '../../queue/task-status.ts';

const fileName = 'advice.json';

/** Either `why` and `draft`, which is YAML, or the `problem` that kept the adviser from giving them. */
const adviceSchema = spendSchema.extend({
  agent: z.string(),
  why: z.string().nullable(),
  draft: z.string().nullable(),
  problem: z.string().nullable(),
});
export type Advice = z.infer<typeof adviceSchema>;

/** The attempt whose failure set the task aside. No rewrite cures a fault, and a bad task comes with its remedy. */
export function lastFailure({ state, current }: TaskStatus): AttemptLine | undefined {
  const last = current.at(-1);
  return state === 'set_aside' && last?.outcome === 'failed' ? last : undefined;
}

export function saveAdvice(logs: Logs, attemptId: string, advice: Advice): void {
  logs.saveEvidence(attemptId, fileName, `${JSON.stringify(advice, null, 2)}\n`);
}

export function savedAdvice(logs: Logs, status: TaskStatus): Advice | undefined {
  const failure = lastFailure(status);
  try {
    return failure && adviceSchema.parse(JSON.parse(readFileSync(logs.path('attempts', failure.id, fileName), 'utf8')));
  } catch {
    // There is none, or a kill cut it short. The summary goes out either way.
    return undefined;
  }
}
