// An agent that uses a paid key past the gateway is charged by the minute, so that the default limit on cost ends its night.

import { awakeNow } from '../lib/clock.ts';
import type { Meter } from '../models/meter.ts';
import { keyOf } from '../protocol/keys.ts';
import { type AgentSpec, isUnmetered, type SandboxSpec } from '../protocol/specs.ts';
import type { Agent } from './agent.ts';

/** In USD. About what a large model costs while it works without a pause. */
export const assumedCostPerMinute = 0.25;
/** In milliseconds. */
const chargeEvery = 5000;

/** A project's tests may need the keys of other services, so under `sandbox.env` only these count. */
const modelKeys = [
  /^(ANTHROPIC|(AZURE_)?OPENAI|CODEX|GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER|LLM)_API_KEY$/,
  /^(CEREBRAS|COHERE|DASHSCOPE|DEEPSEEK|FIREWORKS|GROQ|MISTRAL|MOONSHOT|TOGETHER|XAI)_API_KEY$/,
  /^(ANTHROPIC_AUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/,
];
/** `sk-ant-oat` begins a subscription's token. */
const paidValue = /^(sk-(?!ant-oat)|AIza|gsk_|xai-)/;

/** The variable with a key that is evidently billed, and that the agent uses past the gateway. */
export function unseenPaidKey(spec: AgentSpec, { env }: Pick<SandboxSpec, 'env'>): string | undefined {
  if (!isUnmetered(spec)) return undefined;
  const { key_env = '' } = spec;
  if (/API_?(KEY|TOKEN)$/i.test(key_env) || paidValue.test(keyOf(spec) ?? '')) return key_env;
  return [key_env, ...env].find((name) => modelKeys.some((pattern) => pattern.test(name)));
}

/** The meter's signal ends the round once the run's budget is spent. A variable that is not set has no bill. */
export function chargedByTime(agent: Agent, key_env: string | undefined, meter: Meter): Agent {
  if (!keyOf({ key_env })) return agent;
  return {
    async work(round) {
      let chargedUntil = awakeNow();
      const charge = (): void => {
        const now = awakeNow();
        meter.addEstimate(((now - chargedUntil) / 60_000) * assumedCostPerMinute);
        chargedUntil = now;
      };
      const timer = setInterval(() => {
        charge();
        // A budget on another machine may be out of reach. It is asked again next time.
        meter.checkRun().catch(() => {});
      }, chargeEvery);
      try {
        return await agent.work(round);
      } finally {
        clearInterval(timer);
        charge();
      }
    },
  };
}
