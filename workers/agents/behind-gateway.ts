// Runs an agent with a placeholder for its key. What the gateway saw of the provider outweighs what the agent says.

import { ModelAccess } from '../gateway/model-access.ts';
import { AttemptSpent } from '../models/meter.ts';
import { shortMessage } from '../models/provider-errors.ts';
import { Retries } from '../models/retries.ts';
import { Fault } from '../protocol/faults.ts';
import { keyToSend } from '../protocol/keys.ts';
import { providers } from '../protocol/providers.ts';
import type { CommandAgentSpec, ProgramAgentSpec } from '../protocol/specs.ts';
import type { Agent, AgentContext, Round, RoundEnd } from './agent.ts';
import { isProviderSlow } from './limits.ts';
import { NoReply } from './no-reply.ts';
import { providerOfAgent } from './programs/programs.ts';

export async function behindGateway(
  agentSpec: ProgramAgentSpec | CommandAgentSpec,
  context: AgentContext,
  create: (context: AgentContext) => Promise<Agent>,
): Promise<Agent> {
  const { gateway, meter, clock, limits, redact } = context;
  const provider = providerOfAgent(agentSpec);
  if (!gateway || !provider) throw new Error(`Agent ${agentSpec.name} has no gateway.`);
  const { name, base_url, headers, price, key_env } = agentSpec;
  const api = ('api' in agentSpec && agentSpec.api) || providers[provider].apis[0];
  const key = keyToSend(agentSpec);

  // Either cause ends the attempt, so it is never needed again.
  const stopper = new AbortController();
  const signsOfLife = new EventTarget();
  const access = new ModelAccess({
    spec: { kind: 'model', name, provider, api, model: '', base_url, headers, price, key_env },
    key,
    redact,
    retries: new Retries(limits.provider_wait, context),
    meter,
    clock,
    onLife: () => signsOfLife.dispatchEvent(new Event('life')),
    isTooSlow: (silence) => isProviderSlow(silence, limits),
    stop: (cause) => stopper.abort(cause),
  });
  const signal = AbortSignal.any([context.signal, stopper.signal]);
  const agent = await create({ ...context, signal, signsOfLife, placeholder: gateway.addKeyRoute(access.route) });

  async function work(round: Round): Promise<RoundEnd> {
    const working = agent.work(round);
    const [ended] = await Promise.allSettled([working]);
    await access.settled();
    context.signal.throwIfAborted();
    const cause: unknown = stopper.signal.reason;
    const { error, isAside = false } = access.unanswered.take() ?? {};
    const words = ended.status === 'fulfilled' && ended.value.kind === 'finished' ? ended.value.words : '';

    if (cause instanceof Fault) throw new NoReply(cause, words, isAside);
    if (cause && !(cause instanceof AttemptSpent)) throw cause;
    if (error?.kind === 'blocked')
      return { kind: 'gave_up', reason: shortMessage(redact(error.message)), blocked: true };
    if (error?.kind === 'too_long') return { kind: 'budget', reached: { limit: 'context' } };
    if (error) throw new NoReply(access.faultOf(error), words, isAside);
    return cause instanceof AttemptSpent ? { kind: 'budget', reached: cause.reached } : working;
  }
  return { work };
}
