import { z } from 'zod';
import { plainText } from '../../../lib/text.ts';
import type { SandboxSpec } from '../../../protocol/specs.ts';
import type { Exit } from '../../../sandbox/sandbox.ts';
import { type Tool, type ToolOutput, tool } from './tool.ts';

/** The command comes on standard input, so it can be of any length. Small images have no bash. */
const script = `exec "$(command -v bash || echo sh)" -c 'nightjar_command=$(cat) && eval "$nightjar_command"'`;

const endings = { timeout: 'stopped: out of time', idle: 'stopped: no output for too long' };

export function bash(sandbox: SandboxSpec): Tool {
  return tool({
    name: 'bash',
    description:
      `Run a command in a new shell at the repository's root. It has no input, and ${networkOf(sandbox)}. ` +
      'Whatever it starts ends with it.',
    input: z.object({ command: z.string(), timeout: z.number().positive().optional().describe('Seconds') }),
    async run({ command, timeout = Infinity }, { toolContext, timeLeft }) {
      const { sandbox, limits, signal } = toolContext.context;
      const timeLimit = Math.ceil(Math.min(timeout * 1000, limits.check_time, timeLeft));
      return outputOf(await sandbox.run({ script, input: command, timeLimit, idleLimit: limits.idle_time, signal }));
    },
  });
}

function networkOf({ kind, network, services = {}, ports = [] }: SandboxSpec): string {
  const general = kind === 'none' || network === 'all' ? 'a network' : 'no network';
  const names = [...Object.keys(services), ...ports.map((port) => `port ${port}`)];
  return names.length > 0 ? `${general}. These services are on localhost: ${names.join(', ')}` : general;
}

function outputOf({ status, output }: Exit): ToolOutput {
  const ending = typeof status === 'number' ? `exit ${status}` : endings[status];
  return { text: `${plainText(output).trimEnd()}\n[${ending}]`.replace(/^\n/, ''), failed: status !== 0 };
}

export function setup(runSetup: () => Promise<Exit>): Tool {
  return tool({
    name: 'setup',
    description: "Run the project's setup again, with a network. Use it after changing dependencies in the manifest.",
    input: z.object({}),
    run: async () => outputOf(await runSetup()),
  });
}
