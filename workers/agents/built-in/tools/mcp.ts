import { z } from 'zod';
import { messageOf } from '../../../lib/errors.ts';
import { isRecord, parseJson } from '../../../lib/json.ts';
import { plainText } from '../../../lib/text.ts';
import type { McpServers } from '../mcp-servers.ts';
import type { Tool } from './tool.ts';
import { failure, tool } from './tool.ts';

/** One tool for all servers. A request carries only their tools' names, since full schemas can cost tens of thousands of tokens. */
export function mcpTool(servers: Pick<McpServers, 'running'>): Tool {
  const names = servers.running.map(({ name, tools }) => `${name}: ${tools.map((each) => each.name).join(' ')}`);
  return tool({
    name: 'mcp',
    description: `Use a tool of an MCP server. First leave out arguments, to get the tool's description and schema. The servers and their tools:\n${names.join('\n')}`,
    input: z.object({
      server: z.string(),
      tool: z.string(),
      arguments: z.string().or(z.record(z.string(), z.unknown())).optional().describe('A JSON object, as text'),
    }),
    async run(call, { toolContext, timeLeft }) {
      const server = servers.running.find(({ name }) => name === call.server);
      const found = server?.tools.find(({ name }) => name === call.tool);
      if (!server || !found) return failure(`There is no tool ${call.tool} on a server ${call.server}.`);
      if (call.arguments === undefined)
        return { text: `${found.description ?? ''}\n${JSON.stringify(found.inputSchema)}` };
      const given = typeof call.arguments === 'string' ? parseJson(call.arguments) : call.arguments;
      if (!isRecord(given)) return failure('arguments: must be a JSON object.');

      const { signal, limits } = toolContext.context;
      try {
        const timeout = Math.ceil(Math.min(timeLeft, limits.idle_time));
        const { content, structuredContent, isError } = await server.client.callTool(
          { name: found.name, arguments: given },
          { signal, timeout },
        );
        const texts = content.map((part) =>
          part.type === 'text'
            ? part.text
            : part.type === 'resource' && 'text' in part.resource
              ? part.resource.text
              : `[${part.type}]`,
        );
        return { text: plainText(texts.join('\n') || JSON.stringify(structuredContent ?? '')), failed: isError };
      } catch (error) {
        signal.throwIfAborted();
        return failure(messageOf(error));
      }
    },
  });
}
