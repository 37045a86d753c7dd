import { priced } from '../../models/estimates.ts';
import type { Meter } from '../../models/meter.ts';
import type { ResentTokens } from '../../models/prompt-size.ts';
import { providers } from '../../protocol/providers.ts';
import type { ModelAgentSpec, ProgramAgentSpec } from '../../protocol/specs.ts';
import { addSpend, addTokens, noTokens, type Spend, unknownSpend } from '../../protocol/spend.ts';
import type { Usage } from './program.ts';
import { programNamed } from './programs.ts';

/** The model behind a program, as the table of prices knows it. */
export function modelBehind({ cli, ...spec }: ProgramAgentSpec): ModelAgentSpec {
  const { provider } = programNamed(cli);
  return { ...spec, provider, api: providers[provider].apis[0], kind: 'model', model: spec.model ?? '' };
}

/** Tells the meter what one run on a subscription's login has used. A program's last figures replace its running ones. */
export function trackUsage(
  spec: ProgramAgentSpec,
  meter: Meter,
  counter: ResentTokens,
): (usage: Usage[]) => Promise<void> {
  const known = new Map<Usage, Spend>();
  let told = unknownSpend;
  return async (usage) => {
    const fresh = usage.filter((each) => !known.has(each));
    if (fresh.length === 0) return;
    let resent = 0;
    for (const each of fresh) {
      const { tokens, model, isTotal } = each;
      if (!isTotal) resent += counter.countIn(tokens);
      const cost = spec.price ? undefined : each.cost;
      known.set(each, cost === undefined ? await priced(modelBehind(spec), [model], tokens) : { tokens, cost });
    }
    const now = usage.map((each) => known.get(each) ?? unknownSpend).reduce(addSpend);
    const tokens = addTokens(now.tokens ?? noTokens, told.tokens ?? noTokens, -1);
    meter.addReported({ ...now, tokens, cost: (now.cost ?? 0) - (told.cost ?? 0), resent });
    told = now;
    if (fresh.some(({ isTotal }) => !isTotal)) await meter.checkRun();
  };
}
