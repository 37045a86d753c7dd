import { hasKnownCost } from '../../workers/agents/programs/usage-tracker.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { hasPrice } from '../../workers/models/prices.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';

/** An unknown cost is never taken for 0, so a cost limit could not hold such a model back. */
export async function refuseUnpriced({ settings }: Project, tasks: readonly Task[]): Promise<void> {
  const limited = [settings.limits, ...tasks.map(({ limits }) => limits)].some(
    ({ attempt_cost }) => attempt_cost !== undefined,
  );
  if (!limited && settings.limits.run_cost === undefined) return;
  for (const { spec } of settings.agents) {
    if ('command' in spec || (await (spec.kind === 'model' ? hasPrice(spec) : hasKnownCost(spec)))) continue;
    throw new Refusal(
      `A cost limit is set, but the price of ${spec.model ?? `the default model of ${spec.name}`} is not known. ` +
        `Give the agent ${spec.name} a \`price: { input, output }\` in nightjar.yaml, in USD per million tokens.`,
    );
  }
}
