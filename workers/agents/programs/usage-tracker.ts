import { costOf, hasPrice } from '../../models/prices.ts';
import type { ResentTokens } from '../../models/prompt-size.ts';
import { providers } from '../../protocol/providers.ts';
import type { ModelAgentSpec, ProgramAgentSpec } from '../../protocol/specs.ts';
import { addSpend, type Spend, unknownSpend } from '../../protocol/spend.ts';
import type { SpendMeter } from '../spend-meter.ts';
import type { Usage } from './program.ts';
import { programNamed } from './programs.ts';

/** The model behind a program, as the table of prices knows it. */
function pricedAs({ cli, ...spec }: ProgramAgentSpec, model: string | undefined): ModelAgentSpec {
  const { provider } = programNamed(cli);
  return { ...spec, provider, api: providers[provider].apis[0], kind: 'model', model: model ?? spec.model ?? '' };
}

export async function hasKnownCost(spec: ProgramAgentSpec): Promise<boolean> {
  return programNamed(spec.cli).reportsCost || hasPrice(pricedAs(spec, undefined));
}

/** Keeps the meter at what one run has used. A program's last figures replace its running ones. */
export function trackUsage(
  spec: ProgramAgentSpec,
  meter: SpendMeter,
  counter: ResentTokens,
): (usage: Usage[]) => Promise<void> {
  const before = meter.total;
  const priced = new Map<Usage, Spend>();
  let resent = 0;
  return async (usage) => {
    const fresh = usage.filter((each) => !priced.has(each));
    if (fresh.length === 0) return;
    for (const each of fresh) {
      if (!each.isTotal) resent += counter.countIn(each.tokens);
      const own = spec.price ? undefined : each.cost;
      priced.set(each, { tokens: each.tokens, cost: own ?? (await costOf(pricedAs(spec, each.model), each.tokens)) });
    }
    meter.total = before;
    meter.add({ ...usage.map((each) => priced.get(each) ?? unknownSpend).reduce(addSpend), resent });
  };
}

/** Behind the gateway, which does the counting. Only a price that the table lacks is taken from the program. */
export function fillInCost(meter: SpendMeter): (usage: Usage[]) => Promise<void> {
  const { tokens, cost } = meter.total;
  const before = tokens ? cost : 0;
  return async (usage) => {
    const costs = usage.flatMap((each) => each.cost ?? []);
    if (meter.total.cost !== null || before === null || costs.length === 0 || costs.length < usage.length) return;
    meter.total = { ...meter.total, cost: costs.reduce((sum, each) => sum + each, before) };
  };
}
