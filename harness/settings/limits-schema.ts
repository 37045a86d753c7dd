import { z } from 'zod';
import { budget, count, duration, mapping, number } from '../yaml/fields.ts';

/** In USD. The settings keep `run_cost` unset, since a limit that was written is held more strictly. */
export const defaultRunCost = 20;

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
    'USD that one attempt may spend. A run is refused if an agent has a key but no known price, or no `api`.',
  ),
}).partial();

const notRunCost = 'must be more than 0, or `none`. Write it like 20 or 0.5, with no unit.';

const { shape } = taskLimitsSchema;

export const limitsSchema = mapping({
  failures: shape.failures.unwrap().prefault(2),
  faults: shape.faults.unwrap().prefault(3),
  repairs: shape.repairs.unwrap().prefault(2),
  ci_rounds: count(0).prefault(2).describe("How often in a row a pull request's red CI goes back to the agent."),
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
  run_cost: z
    .union([number.refine((usd) => usd > 0, notRunCost), z.literal('none', notRunCost)], notRunCost)
    .optional()
    .describe(
      `USD that one run, \`draft\`, \`check\` or \`bench\` may spend, or \`none\`. Default: ${defaultRunCost}, not counting ` +
        'subscriptions. It counts an agent with a paid key and no `api` by the minute. If you set it, a run is refused as for `attempt_cost`.',
    ),
});
