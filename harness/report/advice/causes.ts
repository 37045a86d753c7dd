import type { LoggedReason } from '../../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';

/** Something that costs attempts, and that a setting bears on. */
export interface Cause {
  cause: string;
  setting: string;
  remedy: string;
  fits(line: AttemptLine): boolean;
}

/** The first that fits is an attempt's cause. */
export const causes: Cause[] = [
  limit('agent_time', ['timeout'], 'The agent runs out of time', 'raise it, or write smaller tasks.'),
  limit('idle_time', ['timeout'], 'The agent falls silent', 'raise it if the agent works long without printing.'),
  limit('attempt_tokens', ['budget'], 'The agent runs out of tokens', 'raise it, or write smaller tasks.'),
  limit('attempt_cost', ['budget'], 'The agent runs out of money', 'raise it, or write smaller tasks.'),
  limit(
    'check_time',
    ['test_failed', 'suite_failed', 'lint_failed', 'setup_failed', 'clean_run_failed', 'hidden_failed'],
    'Checks run out of time',
    'raise it, unless the changes make them hang.',
  ),
  {
    cause: 'The repair rounds end with part of the work done',
    setting: 'limits.repairs',
    remedy: 'raise it, or name a stronger agent under roles.escalate for the last round.',
    fits: ({ reason, score = 0 }) => (reason === 'test_failed' || reason === 'suite_failed') && score > 0,
  },
  {
    cause: 'Work passes in the workspace and fails in a clean checkout',
    setting: 'setup',
    remedy: 'have it install or build whatever the tests need that git does not hold.',
    fits: ({ reason, facts }) => reason === 'clean_run_failed' && !facts?.hidden_files,
  },
  {
    cause: 'Agents change protected files or existing tests',
    setting: 'may_change',
    remedy: 'where a task does need to change them, list them there in its file.',
    fits: ({ reason }) => reason === 'tampered',
  },
  {
    cause: 'Changes conflict with what lands meanwhile',
    setting: 'workers',
    remedy: 'lower it, or use needs to order the tasks that touch the same files.',
    fits: ({ reason, commit }) => reason === 'conflict' && commit !== null,
  },
];

/** One reason covers several limits. */
function limit(key: string, reasons: LoggedReason[], cause: string, remedy: string): Cause {
  const setting = `limits.${key}`;
  return { cause, setting, remedy, fits: (line) => reasons.includes(line.reason) && line.facts?.limit === key };
}
