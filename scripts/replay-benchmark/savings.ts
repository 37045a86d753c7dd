// The agent's tools with some of their savings taken out, so that each saving can be measured.
import { SeenFiles } from '../../workers/agents/built-in/seen-files.ts';
import { filesMatching } from '../../workers/agents/built-in/tools/search.ts';
import type { Tool } from '../../workers/agents/built-in/tools/tool.ts';
import { clipWithCount } from '../../workers/lib/text.ts';

/** The ways in which the agent keeps its context small. */
export interface Savings {
  /** A re-read returns only unseen lines or a diff. */
  rereads: boolean;
  /** Large results are cut, and the rest can be recalled. */
  cuts: boolean;
  /** Search gives the best places instead of every matching line. */
  ranking: boolean;
}

export const allSavings: Savings = { rereads: true, cuts: true, ranking: true };

/** As the agent's own search has it. */
const lineLength = 160;

export function withSavings(tools: Tool[], { rereads, cuts, ranking }: Savings): Tool[] {
  return tools
    .map((tool) => (tool.name === 'read' && !rereads ? readingAfresh(tool) : tool))
    .map((tool) => (tool.name === 'search' && !ranking ? listingEveryMatch(tool) : tool))
    .map((tool) => (cuts ? tool : uncut(tool)));
}

function readingAfresh(read: Tool): Tool {
  return {
    ...read,
    async run(input, call) {
      // An edit needs the file to have been read.
      await read.run(input, call);
      return read.run(input, { ...call, toolContext: { ...call.toolContext, seen: new SeenFiles() } });
    },
  };
}

function listingEveryMatch(search: Tool): Tool {
  return {
    ...search,
    async run(input, call) {
      const { sources } = await filesMatching(call.toolContext, String(input.query), call.location.path);
      const found = sources.flatMap(({ path, lines, matches }) =>
        matches.map((index) => `${path}:${index + 1}:${clipWithCount(lines[index] ?? '', lineLength)}`),
      );
      return found.length > 0 ? { text: found.join('\n') } : search.run(input, call);
    },
  };
}

function uncut(tool: Tool): Tool {
  return { ...tool, run: async (input, call) => ({ ...(await tool.run(input, call)), paged: true }) };
}
