// Turns a program's run into the end of a round. Faults come from its typed events, never from text that a model or
// a tool printed.

import { shellExit } from '../../lib/shell.ts';
import { formatDuration } from '../../lib/text.ts';
import { faultOfProvider, type ProviderError, shortMessage } from '../../models/provider-errors.ts';
import type { Retries } from '../../models/retries.ts';
import { Fault } from '../../protocol/faults.ts';
import type { AgentSpec, ProgramAgentSpec } from '../../protocol/specs.ts';
import type { AgentContext, RoundEnd } from '../agent.ts';
import { closingOf, isProviderSlow, timedOut } from '../limits.ts';
import type { Program, RunResult } from './program.ts';
import type { StopCause } from './run-program.ts';

interface RoundContext {
  spec: ProgramAgentSpec;
  program: Program;
  resumed: boolean;
  context: AgentContext;
  retries: Retries;
}

export function roundEnd(result: RunResult | undefined, cause: StopCause, round: RoundContext): RoundEnd {
  const { redact, meter, limits } = round.context;
  switch (result?.kind) {
    case 'answer': {
      const words = closingOf(redact(result.words));
      const reason = reasonToGiveUp(words);
      return reason ? { kind: 'gave_up', reason } : { kind: 'finished', words };
    }
    case 'refused':
      return { kind: 'gave_up', reason: 'The model refused the task.' };
    case 'over_budget':
      return {
        kind: 'budget',
        reached: meter.exhausted() ?? { limit: 'attempt_cost', value: limits.attempt_cost },
      };
    case 'error':
      return endOfError(result.error, round);
    default:
      return unfinished(cause, round);
  }
}

function unfinished(cause: StopCause, round: RoundContext): RoundEnd {
  const { program, resumed, context } = round;
  const { limits, meter } = context;
  switch (cause.by) {
    case 'budget':
      return { kind: 'budget', reached: meter.exhausted() ?? { limit: 'attempt_cost', value: limits.attempt_cost } };
    case 'grace':
      return { kind: 'crashed', message: `${program.title} broke off.`, excerpt: '' };
    case 'exit': {
      const { status, output } = cause.exit;
      const excerpt = closingOf(output).trim();
      // After a signal another try may well work.
      if (cause.silent && !resumed && Number(status) <= shellExit.notFound)
        throw cannotStart(status === shellExit.notFound, excerpt, round);
      return { kind: 'crashed', message: `${program.title} exited with ${status}.`, excerpt };
    }
    default: {
      const { by, retrying, waitedForProvider: waited } = cause;
      const stalled = isProviderSlow(waited, limits);
      const message = retrying ?? (stalled ? `no answer for ${formatDuration(waited)}` : undefined);
      if (message) throw faultFrom({ kind: 'transient', message }, round);
      return timedOut(by, limits);
    }
  }
}

/** Like a bad key, it needs a person, so it stops the agent for the run. */
function cannotStart(missing: boolean, excerpt: string, { spec, program }: RoundContext): Fault {
  const problem = missing ? 'or something that it needs is missing in the sandbox' : 'exited before its first event';
  const remedy = `Install a current ${program.package}; with Docker, in the image.`;
  const detail = `Agent ${spec.name} cannot start ${program.title}: ${spec.cli} ${problem}. ${remedy}`;
  return new Fault('agent_missing', detail, { excerpt });
}

type ErrorContext = Pick<RoundContext, 'context'> & { spec: AgentSpec; retries: Pick<Retries, 'hasHadReply'> };

export function faultFrom(error: ProviderError, { spec, context, retries }: ErrorContext): Fault {
  return faultOfProvider({ ...error, message: context.redact(error.message) }, spec, retries);
}

/** Throws a Fault, unless the error is the task's own. */
export function endOfError(error: ProviderError, round: ErrorContext): RoundEnd {
  if (error.kind === 'too_long') return { kind: 'budget', reached: { limit: 'context' } };
  if (error.kind !== 'blocked') throw faultFrom(error, round);
  return { kind: 'gave_up', reason: shortMessage(round.context.redact(error.message)), blocked: true };
}

/** A program has no give_up tool, so it gives up in its closing message. */
export const howToGiveUp = `
# Giving up

If the task cannot be done honestly as written, end your last message with one line in this form, and a person will read it:

GIVE UP: the reason
`;

/** Only the last line counts, so that a message may quote the form. */
export function reasonToGiveUp(words: string): string | undefined {
  const last = words.trimEnd().split('\n').at(-1) ?? '';
  return /^[*_`\s]*GIVE UP:[*_\s]*(.+?)[*\s]*$/.exec(last)?.[1];
}
