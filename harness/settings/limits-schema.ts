import { budget, count, duration, mapping } from '../yaml/fields.ts';

/** The limits that a task may set for itself. */
export const taskLimitsSchema = mapping({
  failures: count(1).describe('Failed attempts of one revision before the task is set aside.'),
  faults: count(1).describe('Faults or conflicts in a row, of this task alone, before it is set aside.'),
  repairs: count(0).describe('How often an attempt sends a failed check back to the agent.'),
  agent_time: duration.describe('How long the agent may work. With `steps`, for each step.'),
  idle_time: duration.describe('How long the agent may show no sign of life.'),
  check_time: duration.describe(
    'How long setup, a test or the suite may run. A check is stopped sooner if it takes ten times as long as ' +
      'usual, but the suite never before 1 minute, and a test never before 5. A task that sets this key gets all of it.',
  ),
  attempt_tokens: count(1).describe(
    'New input tokens plus output tokens, in one attempt. What was cached or sent before is not new. Does not ' +
      'limit a `command` agent that has no `api`.',
  ),
  attempt_cost: budget.describe(
    'USD that one attempt may spend. Needs a known price, so Codex needs a `model` or a `price`. Does not ' +
      'limit a `command` agent that has no `api`.',
  ),
}).partial();

const { shape } = taskLimitsSchema;

export const limitsSchema = mapping({
  failures: shape.failures.unwrap().prefault(2),
  faults: shape.faults.unwrap().prefault(3),
  repairs: shape.repairs.unwrap().prefault(2),
  agent_time: shape.agent_time.unwrap().prefault('45m'),
  idle_time: shape.idle_time.unwrap().prefault('10m'),
  check_time: shape.check_time.unwrap().prefault('30m'),
  attempt_tokens: shape.attempt_tokens.unwrap().prefault(300_000),
  attempt_cost: shape.attempt_cost,
  provider_wait: duration
    .prefault('5m')
    .describe(
      "How long a conversation waits out a rate limit or an outage before that is a fault. Before the agent's " +
        'first reply, a tenth of this. Not counted in `agent_time`.',
    ),
  fault_wait: duration.prefault('30s').describe('The first pause after a fault. It doubles, up to 32 times this.'),
  outage: duration
    .prefault('6h')
    .describe('A fault that lasts this long stops that agent, or all work, for the rest of the run.'),
  run_cost: budget
    .optional()
    .describe(
      'USD that one run may spend. Attempts then stop, but work that only has to land still lands. Agents ' +
        'that report no cost are not counted.',
    ),
});
