// Any Agent Client Protocol program. It is ended after each round, since nothing may run in the workspace while the
// work is saved and checked. A repair round loads the same session in a new process.

import { join } from 'node:path';
import {
  type ClientContext,
  type InitializeResponse,
  type NewSessionRequest,
  RequestError,
  type SessionUpdate,
  type StopReason,
} from '@agentclientprotocol/sdk';
import type { AwakeTimer } from '../../lib/clock.ts';
import { awakeTimer } from '../../lib/clock.ts';
import { shellExit } from '../../lib/shell.ts';
import { classifyReply, inBrackets } from '../../models/provider-errors.ts';
import type { CommandAgentSpec } from '../../protocol/specs.ts';
import type { Exit } from '../../sandbox/sandbox.ts';
import type { Agent, AgentContext, Round, RoundEnd } from '../agent.ts';
import { closingOf, timedOut } from '../limits.ts';
import { endOfError, howToGiveUp, reasonToGiveUp } from '../programs/round-end.ts';
import { valuesOf, variablesFor } from '../variables.ts';
import type { Exchange } from './connection.ts';
import { fieldOf, withAcpProgram } from './connection.ts';
import { launchOf } from './programs.ts';

const authRequired = -32_000;
/** In milliseconds: for a turn that was cancelled to end by itself. */
const timeToCancel = 2000;

export function acpAgent(spec: CommandAgentSpec, context: AgentContext): Agent {
  const { sandbox, limits, clock, redact } = context;
  const launch = launchOf(spec, Object.keys(context.mcp ?? {}));
  let sessionId: string | undefined;
  let hasHadReply = false;

  async function work(round: Round): Promise<RoundEnd> {
    context.signal.throwIfAborted();
    let words = '';
    const onUpdate = (update: SessionUpdate): void => {
      hasHadReply ||= /^(tool_call|agent_)/.test(update.sessionUpdate);
      if (update.sessionUpdate === 'tool_call') words = '';
      else if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
        words = closingOf(words + update.content.text);
    };

    // A stop first cancels the turn, and only then ends the program.
    const [cancel, kill] = [new AbortController(), new AbortController()];
    const stop = AbortSignal.any([context.signal, cancel.signal]);
    const time = awakeTimer(round.timeLeft, () => cancel.abort(), clock.now);
    let killTimer: AwakeTimer | undefined;
    const onStop = (): void => {
      killTimer = awakeTimer(timeToCancel, () => kill.abort());
    };
    stop.addEventListener('abort', onStop);

    const exchange: Exchange<StopReason> = async (agent, initialized) => {
      const earlier = round.followUp && sessionId && (await reopen(agent, initialized, sessionId));
      const session = earlier || (await openSession(agent, initialized));
      sessionId = session;
      // A session that is loaded repeats all that was said.
      words = '';
      stop.throwIfAborted();
      stop.addEventListener('abort', () => agent.notify('session/cancel', { sessionId: session }).catch(() => {}));
      const text = (earlier && round.followUp) || round.prompt + howToGiveUp;
      const answer = await agent.request('session/prompt', { sessionId: session, prompt: [{ type: 'text', text }] });
      return fieldOf(answer, 'stopReason');
    };
    const command = {
      script: launch.script,
      env: { ...launch.env, ...variablesFor(spec, context, round) },
      online: true,
      timeLimit: Number.POSITIVE_INFINITY,
      idleLimit: limits.idle_time,
      signsOfLife: context.signsOfLife,
      log: join(context.evidence, 'transcript.log'),
      signal: kill.signal,
    };
    const running = withAcpProgram(sandbox, command, onUpdate, exchange);
    await Promise.allSettled([running]);
    stop.removeEventListener('abort', onStop);
    for (const timer of [time, killTimer]) timer?.cancel();
    context.signal.throwIfAborted();
    if (cancel.signal.aborted) return timedOut('agent_time', limits);

    try {
      const end = await running;
      if ('breach' in end)
        return { kind: 'crashed', message: `The agent broke the protocol: it ${end.breach}.`, excerpt: '' };
      return 'exit' in end ? endOfExit(end.exit) : endOfTurn(end.result, redact(words).trim());
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      const message = redact(`${error.message} ${JSON.stringify(error.data) ?? ''}`.trim());
      const asked = { spec, context, retries: { hasHadReply } };
      if (error.code === authRequired) return endOfError({ kind: 'key', message }, asked);
      // Gemini CLI and Qwen Code give the provider's HTTP status as the code.
      if (error.code >= 400 && error.code < 600) return endOfError(classifyReply(message, error.code), asked);
      return {
        kind: 'crashed',
        message: `The agent answered with an error ${inBrackets(message)}.`,
        excerpt: closingOf(message),
      };
    }
  }

  function place(): NewSessionRequest {
    const mcpServers = Object.entries(context.mcp ?? {}).map(([name, { command, env }]) => ({
      name,
      command: '/bin/sh',
      args: ['-c', command],
      env: Object.entries(valuesOf(env)).map(([name, value]) => ({ name, value })),
    }));
    return { cwd: sandbox.workspace, mcpServers };
  }

  async function openSession(agent: ClientContext, initialized: InitializeResponse): Promise<string> {
    const open = async (): Promise<string> => fieldOf(await agent.request('session/new', place()), 'sessionId');
    return loggedIn(agent, initialized, open);
  }

  /** Undefined if the program cannot go on with a session. It then gets the whole prompt in a new one. */
  async function reopen(
    agent: ClientContext,
    initialized: InitializeResponse,
    id: string,
  ): Promise<string | undefined> {
    const { loadSession, sessionCapabilities } = initialized.agentCapabilities ?? {};
    if (!loadSession && !sessionCapabilities?.resume) return undefined;
    const session = { ...place(), sessionId: id };
    const load = (): Promise<unknown> =>
      loadSession ? agent.request('session/load', session) : agent.request('session/resume', session);
    return loggedIn(agent, initialized, load).then(
      () => id,
      () => undefined,
    );
  }

  function endOfExit({ status, output }: Exit): RoundEnd {
    if (typeof status !== 'number') return timedOut('idle_time', limits);
    const missing = status === shellExit.notFound || status === shellExit.notRunnable;
    const message = missing
      ? `The shell could not run the agent (exit ${status}). Install it where the sandbox can see it.`
      : `The agent exited with ${status} before its turn had ended.`;
    return { kind: 'crashed', message, excerpt: closingOf(output).trim(), missing };
  }
  return { work };
}

/** Some programs must be told to use the key that is in their environment. Nobody is there to log in otherwise. */
async function loggedIn<T>(
  agent: ClientContext,
  { authMethods }: InitializeResponse,
  request: () => Promise<T>,
): Promise<T> {
  return request().catch(async (error: unknown) => {
    const method = (Array.isArray(authMethods) ? authMethods : []).find(({ id }) => /api.?key|^openai$/i.test(id));
    if (!(error instanceof RequestError) || error.code !== authRequired || !method) throw error;
    await agent.request('authenticate', { methodId: method.id });
    return request();
  });
}

function endOfTurn(reason: StopReason, words: string): RoundEnd {
  if (reason === 'refusal') return { kind: 'gave_up', reason: 'The model refused the task.' };
  const why = reasonToGiveUp(words);
  return why ? { kind: 'gave_up', reason: why } : { kind: 'finished', words };
}
