// What a program's run comes to. Faults rest on its typed events, never on words that a model or a tool printed.

import { shellExit } from '../../lib/shell.ts';
import { formatDuration } from '../../lib/text.ts';
import { inBrackets, keyRefused, noCredit, unavailable } from '../../models/faults.ts';
import { Fault } from '../../protocol/outcomes.ts';
import type { ProgramAgentSpec } from '../../protocol/specs.ts';
import type { AgentContext, RoundEnd } from '../agent.ts';
import { closingOf, isProviderSlow, timedOut } from '../limits.ts';
import { reasonToGiveUp } from './giving-up.ts';
import type { Program, Trouble, Verdict } from './program.ts';
import type { Close } from './watch.ts';

interface Scene {
  spec: ProgramAgentSpec;
  program: Program;
  resumed: boolean;
  context: AgentContext;
}

export function roundEnd(verdict: Verdict | undefined, close: Close, scene: Scene): RoundEnd {
  const { redact, meter, limits } = scene.context;
  switch (verdict?.kind) {
    case 'answer': {
      const words = closingOf(redact(verdict.words));
      const reason = reasonToGiveUp(words);
      return reason ? { kind: 'gave_up', reason } : { kind: 'finished', words };
    }
    case 'refused':
      return { kind: 'gave_up', reason: 'The model refused the task.' };
    case 'too_long':
      return { kind: 'budget', detail: "The conversation does not fit the model's context window." };
    case 'over_budget':
      return {
        kind: 'budget',
        detail: meter.exhausted() ?? `The agent reached limits.attempt_cost ($${limits.attempt_cost}).`,
      };
    case 'trouble':
      throw faultFrom(verdict.trouble, scene);
    default:
      return unfinished(close, scene);
  }
}

function unfinished(close: Close, scene: Scene): RoundEnd {
  const { program, resumed, context } = scene;
  const { limits, meter } = context;
  switch (close.by) {
    case 'budget':
      return { kind: 'budget', detail: meter.exhausted() ?? 'The agent reached its budget.' };
    case 'grace':
      return { kind: 'crashed', detail: `${program.title} broke off.`, excerpt: '' };
    case 'exit': {
      const { status, output } = close.exit;
      const excerpt = closingOf(output).trim();
      // After a signal another try may well work.
      if (close.silent && !resumed && Number(status) <= shellExit.notFound)
        throw cannotStart(status === shellExit.notFound, excerpt, scene);
      return { kind: 'crashed', detail: `${program.title} exited with ${status}.`, excerpt };
    }
    default: {
      const { by, retrying, waitedForProvider: waited } = close;
      const stalled = isProviderSlow(waited, limits);
      const words = retrying ?? (stalled ? `no answer for ${formatDuration(waited)}` : undefined);
      if (words) throw faultFrom({ kind: 'provider', words }, scene);
      return timedOut(by, limits);
    }
  }
}

/** Like a bad key, it needs a person, so it stops the agent for the run. */
function cannotStart(missing: boolean, excerpt: string, { spec, program }: Scene): Fault {
  const cause = missing ? 'or something that it needs is missing in the sandbox' : 'exited before its first event';
  const remedy = `Install a current ${program.package}; with Docker, in the image.`;
  const detail = `Agent ${spec.name} cannot start ${program.title}: ${spec.cli} ${cause}. ${remedy}`;
  return new Fault('agent_missing', detail, { excerpt });
}

function faultFrom(trouble: Trouble, { spec, context }: Scene): Fault {
  const { kind, retryAt } = trouble;
  const words = context.redact(trouble.words);
  const said = inBrackets(words);
  const agent = `agent ${spec.name}`;
  switch (kind) {
    case 'key':
      return keyRefused(spec.name, words, `check ${spec.key_env}`);
    case 'money':
      return noCredit(spec.name, words);
    case 'model':
      return new Fault('auth', `The model of ${agent} was not found ${said}: check model and base_url.`);
    case 'usage_limit':
      return new Fault('usage_limit', `The plan of ${agent} is used up for now ${said}.`, { retryAt });
    case 'provider':
      return unavailable(spec.name, words);
  }
}
