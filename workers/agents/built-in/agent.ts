import type { ModelAgentSpec } from '../../protocol/specs.ts';
import type { Agent, AgentContext, Round, RoundEnd } from '../agent.ts';
import { instructionsPrompt } from '../instructions.ts';
import { Loop } from './loop.ts';
import type { McpServers } from './mcp-servers.ts';
import { systemPrompt, writerSystemPrompt } from './prompts.ts';
import { skillsPrompt } from './skills.ts';
import { mcpTool } from './tools/mcp.ts';
import { workingTools } from './tools/tool-sets.ts';

export function builtInAgent(spec: ModelAgentSpec, context: AgentContext, tools = workingTools(context)): Agent {
  const isWriter = context.variables.NIGHTJAR_ROLE === 'write_tests';
  let loop: Loop | undefined;
  let servers: McpServers | undefined;

  async function converse(round: Round): Promise<RoundEnd> {
    await servers?.start();
    loop ??= await Loop.open(spec, context, {
      system: [
        isWriter ? writerSystemPrompt : systemPrompt,
        instructionsPrompt(context, []),
        context.redact(await skillsPrompt(context)),
      ]
        .filter(Boolean)
        .join('\n\n'),
      tools: [...tools, ...(servers?.running.length ? [mcpTool(servers)] : [])],
      transcript: 'transcript.jsonl',
    });
    const end = await loop.run(round);
    // An agent that repeats itself may have done the work all the same. The checks will tell.
    return end.kind === 'stuck' ? { kind: 'finished', words: end.detail } : end;
  }

  return {
    async work(round) {
      if (context.mcp) servers ??= new (await import('./mcp-servers.ts')).McpServers(context);
      return converse(round).finally(() => servers?.close());
    },
  };
}
