import { join } from 'node:path';
import { shellExit } from '../lib/shell.ts';
import { Fault } from '../protocol/faults.ts';
import type { CommandAgentSpec } from '../protocol/specs.ts';
import type { Agent, AgentContext, Round, RoundEnd } from './agent.ts';
import { closingOf, timedOut } from './limits.ts';
import { variablesFor } from './variables.ts';

/** EX_TEMPFAIL of sysexits.h: the one way in which a command says that its provider is unavailable. */
const providerUnavailable = 75;

/** Any program that reads a prompt on standard input and edits the files in its working folder. */
export function commandAgent(spec: CommandAgentSpec, context: AgentContext): Agent {
  async function work(round: Round): Promise<RoundEnd> {
    const { status, output } = await context.sandbox.run({
      script: spec.command,
      input: round.prompt,
      env: variablesFor(spec, context, round),
      online: true,
      timeLimit: round.timeLeft,
      clock: context.clock.now,
      idleLimit: context.limits.idle_time,
      signsOfLife: context.signsOfLife,
      signal: context.signal,
      log: join(context.evidence, 'transcript.log'),
    });
    const closing = closingOf(output).trim();
    switch (status) {
      case 0:
        return { kind: 'finished', words: closing };
      case 'timeout':
        return timedOut('agent_time', context.limits);
      case 'idle':
        return timedOut('idle_time', context.limits);
      case providerUnavailable:
        throw new Fault('provider', 'The agent said that its provider is unavailable (exit 75).', { excerpt: closing });
      case shellExit.notRunnable:
      case shellExit.notFound: {
        const remedy = 'A script must be committed or under sandbox.mounts, and executable.';
        return {
          kind: 'crashed',
          message: `The shell could not run the agent (exit ${status}). ${remedy}`,
          excerpt: closing,
          missing: true,
        };
      }
      default:
        return { kind: 'crashed', message: `The agent exited with ${status}.`, excerpt: closing };
    }
  }

  return { work };
}
