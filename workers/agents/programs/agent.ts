import { firstFew, oneLine } from '../../lib/text.ts';
import { headersOf } from '../../models/headers.ts';
import { ResentTokens } from '../../models/prompt-size.ts';
import { mayPass } from '../../models/provider-errors.ts';
import { Retries } from '../../models/retries.ts';
import { keyToSend } from '../../protocol/keys.ts';
import type { ProgramAgentSpec } from '../../protocol/specs.ts';
import type { Agent, AgentContext, Round, RoundEnd } from '../agent.ts';
import { valuesOf } from '../variables.ts';
import type { Program } from './program.ts';
import { programNamed } from './programs.ts';
import { faultFrom, howToGiveUp, roundEnd } from './round-end.ts';
import { runProgram } from './run-program.ts';
import { trackUsage } from './usage-tracker.ts';

const goOn = 'The connection to the model was lost for a while. Go on from where you were.';

/** How many denied calls a remark names, and how much of each. */
const denialsShown = { count: 5, length: 120 };

interface Conversation {
  /** Absent until there is something to resume. */
  session?: string;
  nextRun: ReturnType<Program['startConversation']>;
  resent: ResentTokens;
}

/** An agent program, run headless in the sandbox. */
export async function programAgent(spec: ProgramAgentSpec, context: AgentContext): Promise<Agent> {
  const { meter, limits, clock, sandbox, signal } = context;
  const program = programNamed(spec.cli);
  const { placeholder, mcp = {} } = context;
  // A local server needs no key, but the programs insist on one. The gateway adds the headers too.
  const account = { credential: placeholder ?? keyToSend(spec) ?? 'none', headers: placeholder ? {} : headersOf(spec) };
  const server = placeholder ? { ...spec, base_url: sandbox.gatewayUrl } : spec;
  const retries = new Retries(limits.provider_wait, context);
  let open: Conversation | undefined;

  function run(
    { session, nextRun, resent }: Conversation,
    prompt: string,
    timeLeft: number,
  ): ReturnType<typeof runProgram> {
    const costLeft = limits.attempt_cost && limits.attempt_cost - (meter.total.cost ?? 0);
    const invocation = nextRun({ resume: session, costLeft, isSandboxed: sandbox.spec.kind !== 'none' });
    const env = { ...valuesOf(Object.values(mcp).flatMap(({ env }) => env)), ...invocation.env };
    const onUsage = placeholder ? undefined : trackUsage(spec, meter, resent);
    return runProgram({ run: { ...invocation, env }, prompt, timeLeft, onUsage }, context);
  }

  async function work({ prompt, followUp, timeLeft }: Round): Promise<RoundEnd> {
    const resumed = open && followUp !== undefined ? { conversation: open, text: followUp } : undefined;
    const conversation = resumed?.conversation ?? {
      nextRun: program.startConversation(server, account, mcp),
      resent: new ResentTokens(),
    };
    let text = resumed?.text ?? prompt + howToGiveUp;
    const end = clock.now() + timeLeft;
    open = undefined;

    // The programs give up on an overloaded provider within seconds, however many retries they are allowed.
    for (;;) {
      const spent = meter.exhausted();
      if (spent) return { kind: 'budget', reached: spent };
      const round = { spec, program, resumed: conversation.session !== undefined, context, retries };
      const { state, cause } = await run(conversation, text, end - clock.now());
      const { session, result, usage, denied } = state;
      if (denied.length > 0) context.remark?.(describeDenials(program, denied.map(context.redact)));
      if (session && usage.some(({ tokens }) => tokens.output > 0)) {
        retries.noteReply();
        conversation.session = session;
        text = goOn;
      }
      if (result?.kind !== 'error' || !mayPass(result.error)) {
        // A run that broke off may not have saved its conversation.
        if (session && result?.kind === 'answer') open = { ...conversation, session };
        return roundEnd(result, cause, round);
      }
      await retries.pauseAfter(faultFrom(result.error, round), signal);
    }
  }

  return { work };
}

function describeDenials({ title }: Program, denied: string[]): string {
  const calls = denied.map((call) => `\`${oneLine(call, denialsShown.length)}\``);
  return `${title} did not allow its model to run ${firstFew(calls, denialsShown.count)}.`;
}
