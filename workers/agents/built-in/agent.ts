import type { ModelAgentSpec } from '../../protocol/specs.ts';
import type { Agent, AgentContext } from '../agent.ts';
import { briefing } from './briefing.ts';
import { Loop } from './loop.ts';
import { systemPrompt } from './prompts.ts';
import type { Savings } from './tool-context.ts';
import { workingTools } from './tools/sets.ts';

/** Only the replay benchmark passes `savings`. */
export function builtInAgent(spec: ModelAgentSpec, context: AgentContext, savings?: Savings): Agent {
  let loop: Loop | undefined;
  return {
    async work(round) {
      loop ??= await Loop.open(spec, context, {
        system: [systemPrompt, ...(await briefing(context))].join('\n\n'),
        tools: workingTools(context),
        transcript: 'transcript.jsonl',
        savings,
      });
      const end = await loop.run(round);
      // An agent that goes in circles may have done the work all the same. The checks will tell.
      return end.kind === 'stuck' ? { kind: 'finished', words: end.detail } : end;
    },
  };
}
