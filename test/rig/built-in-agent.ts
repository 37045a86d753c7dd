import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Api, Script, ScriptedRequest } from '../../harness/demo/scripted-model/script.ts';
import { type ScratchOptions, scratchContext } from '../../scripts/replay-benchmark/scratch.ts';
import type { AgentContext, Round, RoundEnd } from '../../workers/agents/agent.ts';
import { builtInAgent } from '../../workers/agents/built-in/agent.ts';
import { createToolContext } from '../../workers/agents/built-in/tool-context.ts';
import { ToolRunner } from '../../workers/agents/built-in/tool-runner.ts';
import { workingTools } from '../../workers/agents/built-in/tools/tool-sets.ts';
import { Transcript } from '../../workers/agents/built-in/transcript.ts';
import type { ModelAgentSpec } from '../../workers/protocol/specs.ts';
import { madeUpKey, scriptedModel } from './scripted-model.ts';

interface Scratch {
  context: AgentContext;
  /** A file of the workspace, read on the host. */
  file(path: string): Promise<string>;
}

async function scratch(options: ScratchOptions): Promise<Scratch> {
  const context = await scratchContext({ secrets: [madeUpKey], ...options });
  onTestFinished(context.close);
  return { context, file: (path) => readFile(join(context.hostWorkspace, path), 'utf8') };
}

interface AgentRig extends Scratch {
  spec: ModelAgentSpec;
  requests: ScriptedRequest[];
  work(round?: Partial<Round>): Promise<RoundEnd>;
  transcript(): Promise<string>;
}

/** The built-in agent in a real sandbox, talking to a scripted model. */
export async function agentRig(
  script: Script,
  options: ScratchOptions & { api?: Api; spec?: Partial<ModelAgentSpec>; setup?: string } = {},
): Promise<AgentRig> {
  const model = await scriptedModel(options.api ?? 'messages', script);
  const { context, file } = await scratch(options);
  const spec = { ...model.spec, context: 200_000, ...options.spec };
  const { sandbox, signal } = context;
  const { setup } = options;
  if (setup) context.runSetup = () => sandbox.run({ script: setup, online: true, timeLimit: 60_000, signal });
  const agent = builtInAgent(spec, context);
  return {
    context,
    file,
    spec,
    requests: model.requests,
    work: (round) => agent.work({ number: 1, prompt: 'The task.', timeLeft: context.limits.agent_time, ...round }),
    transcript: () => readFile(join(context.evidence, 'transcript.jsonl'), 'utf8'),
  };
}

interface ToolRig extends Scratch {
  /** What the model would be told. */
  use(name: string, args?: object | string): Promise<string>;
}

/** The agent's tools, with no model. */
export async function toolRig(files: ScratchOptions['files'], options: ScratchOptions = {}): Promise<ToolRig> {
  const { context, file } = await scratch({ files, ...options });
  const transcript = new Transcript(join(context.evidence, 'transcript.jsonl'), context.redact);
  const runner = new ToolRunner(workingTools(context), createToolContext(context, 200_000), transcript);
  return {
    context,
    file,
    async use(name, args = {}) {
      const json = typeof args === 'string' ? args : JSON.stringify(args);
      return (await runner.run({ id: 'call', name, arguments: json }, context.limits.agent_time)).text;
    },
  };
}

/** `line 1` to `line <count>`. */
export function countedLines(count: number): string {
  return Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');
}
