import { existsSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { spendSchema } from '../../../workers/protocol/spend.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import type { Logs } from '../../log/logs.ts';
import type { TaskStatus } from '../../queue/task-status.ts';

/** Formatters would take `advice.json`, its name until 0.2.0, for the project's. */
const fileNames = ['advice.jsonl', 'advice.json'] as const;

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
  logs.saveEvidence(attemptId, fileNames[0], `${JSON.stringify(advice)}\n`);
}

export function savedAdvice(logs: Logs, status: TaskStatus): Advice | undefined {
  const failure = lastFailure(status);
  try {
    const path = failure && fileNames.map((name) => logs.path('attempts', failure.id, name)).find(existsSync);
    return path ? adviceSchema.parse(JSON.parse(readFileSync(path, 'utf8'))) : undefined;
  } catch {
    // There is none, or a kill cut it short. The summary goes out either way.
    return undefined;
  }
}
