import type { ModelAgentSpec } from '../../protocol/specs.ts';
import type { Agent, AgentContext } from '../agent.ts';
import { Loop } from './loop.ts';
import { systemPrompt, writerSystemPrompt } from './prompts.ts';
import { repositoryInstructions } from './repository-instructions.ts';
import type { Savings } from './tool-context.ts';
import { workingTools } from './tools/tool-sets.ts';

/** Only the replay benchmark passes `savings`. */
export function builtInAgent(spec: ModelAgentSpec, context: AgentContext, savings?: Savings): Agent {
  const isWriter = context.variables.NIGHTJAR_ROLE === 'write_tests';
  let loop: Loop | undefined;
  return {
    async work(round) {
      loop ??= await Loop.open(spec, context, {
        system: [isWriter ? writerSystemPrompt : systemPrompt, ...(await repositoryInstructions(context))].join('\n\n'),
        tools: workingTools(context),
        transcript: 'transcript.jsonl',
        savings,
      });
      const end = await loop.run(round);
      // An agent that repeats itself may have done the work all the same. The checks will tell.
      return end.kind === 'stuck' ? { kind: 'finished', words: end.detail } : end;
    },
  };
}
