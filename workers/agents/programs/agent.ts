import { Fault } from '../../protocol/faults.ts';
import type { ProgramAgentSpec } from '../../protocol/specs.ts';
import type { Agent, AgentContext, Round, RoundEnd } from '../agent.ts';
import type { Program } from './program.ts';
import { programNamed } from './programs.ts';
import { howToGiveUp, roundEnd } from './round-end.ts';
import { runProgram } from './run-program.ts';
import { trackUsage } from './usage-tracker.ts';

/** An agent program, run headless in the sandbox. */
export async function programAgent(spec: ProgramAgentSpec, context: AgentContext): Promise<Agent> {
  const { meter, limits } = context;
  const program = programNamed(spec.cli);
  const credential = credentialOf(spec);
  let open: { session: string; nextRun: ReturnType<Program['startConversation']> } | undefined;

  async function work({ prompt, followUp, timeLeft }: Round): Promise<RoundEnd> {
    const spent = meter.exhausted();
    if (spent) return { kind: 'budget', reached: spent };

    const resumed = open && followUp !== undefined ? { ...open, prompt: followUp } : undefined;
    const nextRun = resumed?.nextRun ?? program.startConversation(spec, credential);
    const costLeft = limits.attempt_cost && limits.attempt_cost - (meter.total.cost ?? 0);
    const { state, cause } = await runProgram(
      {
        run: nextRun({ resume: resumed?.session, costLeft }),
        prompt: resumed?.prompt ?? prompt + howToGiveUp,
        timeLeft,
        onUsage: trackUsage(spec, meter),
      },
      context,
    );
    const { session, result } = state;
    // A run that broke off may not have saved its conversation.
    open = session && result?.kind === 'answer' ? { session, nextRun } : undefined;
    return roundEnd(result, cause, { spec, program, resumed: resumed !== undefined, context });
  }

  return { work };
}

function credentialOf({ name, key_env, base_url }: ProgramAgentSpec): string {
  const credential = process.env[key_env]?.trim();
  if (credential) return credential;
  // A local server needs no key, but the programs insist on one.
  if (base_url) return 'none';
  throw new Fault('auth', `Agent ${name} has no key: set ${key_env}, or name a subscription's token in key_env.`);
}
