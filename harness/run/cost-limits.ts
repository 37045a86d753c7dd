import { programNamed } from '../../workers/agents/programs/programs.ts';
import { modelBehind } from '../../workers/agents/programs/usage-tracker.ts';
import { assumedCostPerMinute, unseenPaidKey } from '../../workers/agents/unseen-spending.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { Budget } from '../../workers/models/budget.ts';
import { assumedPrice } from '../../workers/models/estimates.ts';
import { hasPrice } from '../../workers/models/prices.ts';
import type { Dispatcher } from '../../workers/protocol/jobs.ts';
import { keyOf } from '../../workers/protocol/keys.ts';
import { type AgentSpec, isUnmetered } from '../../workers/protocol/specs.ts';
import { addSpend } from '../../workers/protocol/spend.ts';
import { defaultRunCost } from '../settings/limits-schema.ts';
import type { Limits, Settings } from '../settings/settings.ts';
import type { Task } from '../tasks/task.ts';

/**
 * What one command may spend. The default is there to prevent a bill, so it leaves subscriptions out.
 * `settings` are for a command that sets their agents to work.
 */
export function runBudget({ run_cost }: Pick<Limits, 'run_cost'>, settings?: Settings): Budget {
  if (run_cost === 'none') return new Budget({ limit: Infinity });
  if (run_cost) return new Budget({ limit: run_cost, whenSpent: `The run reached limits.run_cost ($${run_cost}).` });
  const raise = `write \`limits: { run_cost: ${2 * defaultRunCost} }\` in nightjar.yaml, or \`none\` for no limit.`;
  const unseen = settings?.agents.flatMap(({ spec }) => estimateNote(spec, settings) ?? []) ?? [];
  // A limit that is written is refused for as long as there is such an agent.
  const remedy =
    unseen.length > 0
      ? `${unseen.join(' ')} Then you can raise \`run_cost\`. For no limit, write \`limits: { run_cost: none }\`.`
      : `To raise it, ${raise}`;
  const whenSpent = `The run reached the default limit on cost ($${defaultRunCost}). ${remedy}`;
  return new Budget({ limit: defaultRunCost, whenSpent, onlyBilled: true });
}

/** Every attempt job draws on the budget, wherever it runs. */
export function withBudget(budget: Budget, dispatcher: Dispatcher): Dispatcher {
  return {
    async attempt(job, control) {
      const account = budget.open();
      try {
        const result = await dispatcher.attempt(job, { ...control, account });
        return { ...result, spend: addSpend(result.spend, account.close()) };
      } finally {
        account.close();
      }
    },
    verify: (job, control) => dispatcher.verify(job, control),
    close: async () => dispatcher.close?.(),
  };
}

/** Refuses a limit that the user wrote and that could not be held. Under the default one, returns what to warn of. */
export async function checkCostLimits(settings: Settings, tasks: readonly Task[]): Promise<string[]> {
  const { limits, agents } = settings;
  const isWritten =
    typeof limits.run_cost === 'number' || [settings, ...tasks].some((each) => each.limits.attempt_cost !== undefined);
  const warnings: string[] = [];
  for (const { spec } of agents) {
    const key = unseenPaidKey(spec, settings.sandbox) ?? (isUnmetered(spec) && spec.key_env);
    if (key && isWritten)
      throw new Refusal(
        `A cost limit is set, but nightjar cannot see what the agent ${spec.name} spends with ${key}. Give it an ` +
          '`api` in nightjar.yaml, so that its requests are counted, or remove `run_cost` and `attempt_cost`.',
      );
    const note = estimateNote(spec, settings);
    if (note && limits.run_cost !== 'none') warnings.push(note);
    const model = await unpricedModelOf(spec);
    if (!model) continue;
    const remedy = `Give the agent ${spec.name} a \`price: { input, output }\` in nightjar.yaml, in USD per million tokens.`;
    if (isWritten) throw new Refusal(`A cost limit is set, but the price of ${model} is not known. ${remedy}`);
    const { input, output } = assumedPrice;
    warnings.push(
      `The price of ${model} is not known, so its cost is estimated at $${input} and $${output}. ${remedy}`,
    );
  }
  return warnings;
}

function estimateNote(spec: AgentSpec, { sandbox }: Settings): string | undefined {
  const key = unseenPaidKey(spec, sandbox);
  return (
    key &&
    `nightjar cannot see what the agent ${spec.name} spends with ${key}, so its cost is estimated at ` +
      `$${assumedCostPerMinute} a minute. For real figures, give it an \`api\` in nightjar.yaml.`
  );
}

/** A server with no key is free. A program may name its model by an alias, or leave the choice open. */
async function unpricedModelOf(spec: AgentSpec): Promise<string | undefined> {
  if ('command' in spec || !spec.model || spec.price) return undefined;
  if (spec.base_url && !spec.headers && !keyOf(spec)) return undefined;
  if (spec.kind === 'program' && programNamed(spec.cli).reportsCost) return undefined;
  return (await hasPrice(spec.kind === 'model' ? spec : modelBehind(spec))) ? undefined : spec.model;
}
