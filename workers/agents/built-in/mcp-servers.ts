// The built-in agent's MCP servers. Each runs in a sandbox beside the agent's, until the attempt's round ends.

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import {
  Client,
  type JSONRPCMessage,
  type Tool as McpTool,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../lib/errors.ts';
import { inBrackets } from '../../models/provider-errors.ts';
import type { Command, Sandbox } from '../../sandbox/sandbox.ts';
import type { AgentContext } from '../agent.ts';
import { valuesOf } from '../variables.ts';

/** In milliseconds. A server may first have to be downloaded. */
const startTime = 120_000;

export interface McpServer {
  name: string;
  client: Client;
  tools: McpTool[];
}

/** The stock transport would start the server on the host. */
class SandboxTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** What it printed, once it has ended. */
  ended: Promise<string> = Promise.resolve('');
  readonly #input = new PassThrough();
  readonly #sandbox: Sandbox;
  readonly #command: Omit<Command, 'timeLimit'>;

  constructor(sandbox: Sandbox, command: Omit<Command, 'timeLimit'>) {
    this.#sandbox = sandbox;
    this.#command = command;
  }

  async start(): Promise<void> {
    const buffer = new ReadBuffer();
    const onStdout = (chunk: Buffer): void => {
      buffer.append(chunk);
      for (let message = buffer.readMessage(); message; message = buffer.readMessage()) this.onmessage?.(message);
    };
    this.ended = this.#sandbox
      .run({ ...this.#command, input: this.#input, online: true, timeLimit: Number.POSITIVE_INFINITY, onStdout })
      .then(
        ({ output }) => output,
        () => '',
      )
      .finally(() => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#input.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    await this.#sandbox.close();
  }
}

export class McpServers {
  running: McpServer[] = [];
  readonly #context: AgentContext;
  readonly #transports: SandboxTransport[] = [];

  constructor(context: AgentContext) {
    this.#context = context;
  }

  /** A server that does not start costs a remark: the task may not need it. */
  async start(): Promise<void> {
    const { mcp = {}, openBeside, evidence, signal, remark } = this.#context;
    const starting = Object.entries(mcp).map(async ([name, { command, env }]): Promise<McpServer[]> => {
      if (!openBeside) return [];
      const log = join(evidence, `mcp-${name}.log`);
      const transport = new SandboxTransport(await openBeside(`mcp-${name}-${randomUUID()}`), {
        script: command,
        env: valuesOf(env),
        log,
        signal,
      });
      this.#transports.push(transport);
      const client = new Client({ name: 'nightjar', version: '1' });
      try {
        await client.connect(transport, { timeout: startTime, signal });
        return [{ name, client, tools: (await client.listTools(undefined, { signal })).tools }];
      } catch (error) {
        await transport.close();
        const said = (await transport.ended).trim().split('\n').at(-1) || messageOf(error);
        remark?.(`The MCP server ${name} did not start ${inBrackets(said)}.`);
        return [];
      }
    });
    await Promise.allSettled(starting);
    this.running = (await Promise.all(starting)).flat();
  }

  async close(): Promise<void> {
    await Promise.all(this.#transports.splice(0).map((transport) => transport.close()));
  }
}
