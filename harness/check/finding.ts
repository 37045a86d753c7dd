import type { TaskLocation } from '../tasks/task.ts';

/** As `nightjar check --json` prints it. */
export interface Finding {
  /** A problem would cost the night something for certain. */
  level: 'problem' | 'warning';
  reason: string;
  detail: string;
  /** Null, as are `file` and `line`, for what concerns every task. */
  task: string | null;
  file: string | null;
  line: number | null;
  failing_lines: string | null;
}

export function finding(
  level: Finding['level'],
  { reason, detail, excerpt }: { reason: string; detail: string; excerpt?: string },
  about?: TaskLocation & { id: string },
): Finding {
  const where = { task: about?.id ?? null, file: about?.file ?? null, line: about?.line ?? null };
  return { level, reason, detail, ...where, failing_lines: excerpt ?? null };
}
