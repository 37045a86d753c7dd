// The agent loop: ask the model, run its tool calls, and go on until something ends the round.
import { join } from 'node:path';
import type { Reply, ToolResult } from '../../models/adapter.ts';
import { AttemptSpent } from '../../models/meter.ts';
import { windowOf } from '../../models/prices.ts';
import { Fault } from '../../protocol/faults.ts';
import type { ModelAgentSpec } from '../../protocol/specs.ts';
import type { AgentContext, Round, RoundEnd } from '../agent.ts';
import { timedOut } from '../limits.ts';
import { CompactingConversation } from './compaction.ts';
import { Deadline } from './deadline.ts';
import { budgetWarning, correction, cutOff, textCallResult } from './prompts.ts';
import { toolCallsInText } from './text-tool-calls.ts';
import { createToolContext } from './tool-context.ts';
import { ToolRunner } from './tool-runner.ts';
import { schemaOf, type Tool } from './tools/tool.ts';
import { Transcript } from './transcript.ts';

/** The share of a budget at which the model is warned, with enough left to tidy up. */
const warnAt = 0.8;

/** What makes the loop a worker or a reviewer. */
export interface Role {
  system: string;
  tools: Tool[];
  /** A file name in the evidence folder. */
  transcript: string;
}

/** Only `finished` carries the model's own closing message. */
export type LoopEnd = Exclude<RoundEnd, { kind: 'crashed' }> | { kind: 'stuck'; detail: string };

export class Loop {
  readonly #context: AgentContext;
  readonly #tools: string[];
  readonly #transcript: Transcript;
  readonly #toolRunner: ToolRunner;
  readonly #conversation: CompactingConversation;
  /** What the model has yet to be told. It outlasts a round, since every call must get its result. */
  #unsent: { results: ToolResult[]; texts: string[] } = { results: [], texts: [] };
  #warned = false;

  static async open(spec: ModelAgentSpec, context: AgentContext, role: Role): Promise<Loop> {
    return new Loop(spec, context, role, await windowOf(spec));
  }

  private constructor(spec: ModelAgentSpec, context: AgentContext, role: Role, window: number) {
    const { system, tools } = role;
    const toolContext = createToolContext(context, window);
    this.#context = context;
    this.#tools = tools.map(({ name }) => name);
    this.#transcript = new Transcript(join(context.evidence, role.transcript), context.redact);
    this.#toolRunner = new ToolRunner(tools, toolContext, this.#transcript);
    this.#conversation = new CompactingConversation(
      { spec, system, tools: tools.map(schemaOf) },
      window,
      toolContext,
      this.#transcript,
    );
  }

  async run(round: Round): Promise<LoopEnd> {
    if (this.#conversation.hasStarted) this.#unsent.texts.push(round.followUp ?? round.prompt);
    else this.#unsent = { results: [], texts: [round.prompt] };
    const deadline = new Deadline(round.timeLeft, this.#context);
    const repeats = new RepeatDetector();
    let end: LoopEnd | undefined;
    while (!end) end = this.#checkBudgets(deadline) ?? (await this.#step(round, deadline, repeats).catch(endIfSpent));
    await this.#transcript.record({ type: 'end', round: round.number, ...end });
    return end;
  }

  #checkBudgets(deadline: Deadline): LoopEnd | undefined {
    const { meter, limits, signal } = this.#context;
    signal.throwIfAborted();
    const exhausted = meter.exhausted();
    if (exhausted) return { kind: 'budget', reached: exhausted };
    if (deadline.left() <= 0) return timedOut('agent_time', this.#context.limits);
    const shortOfTime = deadline.left() < limits.agent_time * (1 - warnAt);
    if (this.#warned || !(shortOfTime || meter.share() >= warnAt)) return undefined;
    this.#warned = true;
    this.#unsent.texts.push(budgetWarning(shortOfTime ? 'time' : 'budget'));
    return undefined;
  }

  async #step({ prompt }: Round, deadline: Deadline, repeats: RepeatDetector): Promise<LoopEnd | undefined> {
    const turn = { results: this.#unsent.results, text: this.#unsent.texts.join('\n\n') };
    const isFirst = !this.#conversation.hasStarted;
    const reply = await deadline.race((signal) => this.#conversation.send(turn, prompt, signal));
    if (!reply) return timedOut('agent_time', this.#context.limits);
    // Calls that might not be whole never run. They are only answered.
    const unrun = reply.stop === 'done' ? [] : reply.calls;
    this.#unsent = { results: unrun.map(({ id }) => ({ id, text: 'This did not run.', failed: true })), texts: [] };

    switch (reply.stop) {
      case 'done':
        // A broken server, which says nothing about the task. After tool results, silence is an answer.
        if (isFirst && reply.calls.length === 0 && !reply.text.trim())
          throw new Fault('provider', 'The model sent an empty reply.');
        return this.#act(reply, deadline, repeats);
      case 'cut_off':
        this.#unsent.texts.push(cutOff);
        return this.#checkRepeats(repeats, ['cut off'], 'a reply that was cut off');
      case 'paused':
        return undefined;
      case 'refused':
        return { kind: 'gave_up', reason: this.#context.redact(`The model declined to go on. ${reply.text}`.trim()) };
      case 'blocked':
        return { kind: 'gave_up', reason: this.#context.redact(reply.text), blocked: true };
      case 'too_long':
        return { kind: 'budget', reached: { limit: 'context' } };
    }
  }

  async #act(reply: Reply, deadline: Deadline, repeats: RepeatDetector): Promise<LoopEnd | undefined> {
    const inText = reply.calls.length === 0;
    const calls = inText ? toolCallsInText(reply.text, this.#tools) : reply.calls;
    if (calls.length === 0) return { kind: 'finished', words: this.#context.redact(reply.text) };

    let end: LoopEnd | undefined;
    const fingerprints: string[] = [];
    for (const call of calls) {
      const { fingerprint, givesUp, ...result } = await this.#toolRunner.run(call, end ? 0 : deadline.left());
      // The provider never saw a call that was written as text, and would refuse a result for it.
      if (inText) this.#unsent.texts.push(textCallResult(call.name, result.text));
      else this.#unsent.results.push(result);
      if (givesUp) end = { kind: 'gave_up', reason: result.text };
      fingerprints.push(fingerprint);
    }
    return end ?? this.#checkRepeats(repeats, fingerprints, `the same ${calls[0]?.name} call`);
  }

  #checkRepeats(repeats: RepeatDetector, fingerprints: string[], what: string): LoopEnd | undefined {
    const repetition = repeats.note(fingerprints);
    if (repetition === 'correct') this.#unsent.texts.push(correction);
    return repetition === 'stuck'
      ? { kind: 'stuck', detail: `The agent was stopped for repeating ${what}.` }
      : undefined;
  }
}

/** One step may take two requests, when it starts a new conversation. */
function endIfSpent(error: unknown): LoopEnd {
  if (error instanceof AttemptSpent) return { kind: 'budget', reached: error.reached };
  throw error;
}

/** The same call this many times earns a correction. One more ends the round. */
const toleratedRepeats = 3;

/** Notices a model that repeats itself within one round. */
class RepeatDetector {
  readonly #seen = new Set<string>();
  readonly #sinceProgress = new Map<string, number>();
  #corrected = false;

  /** Anything not seen before is progress and clears the counts: a test may fail the same way after each new edit. */
  note(fingerprints: string[]): 'fine' | 'correct' | 'stuck' {
    // Calls in one reply were made before any of their results was known, so they count once.
    const distinct = [...new Set(fingerprints)];
    if (distinct.some((each) => !this.#seen.has(each))) this.#sinceProgress.clear();
    for (const each of distinct) {
      this.#seen.add(each);
      this.#sinceProgress.set(each, (this.#sinceProgress.get(each) ?? 0) + 1);
    }
    if (distinct.every((each) => (this.#sinceProgress.get(each) ?? 0) < toleratedRepeats)) return 'fine';
    if (this.#corrected) return 'stuck';
    this.#corrected = true;
    return 'correct';
  }
}
