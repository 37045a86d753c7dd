// Every tool call goes through these stages: repair, validate, confine, run, redact, cap, record.
// Nobody is awake to be asked, so a call either runs or is refused with a reason.
import type { ToolCall, ToolResult } from '../../models/adapter.ts';
import { repairArguments } from './arguments.ts';
import type { ToolContext } from './tool-context.ts';
import { failure, schemaOf, type Tool, type ToolOutput } from './tools/tool.ts';
import type { Transcript } from './transcript.ts';

/** Of a page. A command's output is mostly noise, and every later request would carry it. */
const outputShare = 1 / 4;

export interface ToolRun extends ToolResult {
  /** The call and its uncut result, for telling a repeat. */
  fingerprint: string;
  givesUp: boolean;
}

export class ToolRunner {
  readonly #tools: Tool[];
  readonly #toolContext: ToolContext;
  readonly #transcript: Transcript;

  constructor(tools: Tool[], toolContext: ToolContext, transcript: Transcript) {
    this.#tools = tools;
    this.#toolContext = toolContext;
    this.#transcript = transcript;
  }

  async run(call: ToolCall, timeLeft: number): Promise<ToolRun> {
    const { context, outputs, pageSize } = this.#toolContext;
    const { input, output } = await this.#execute(call, timeLeft);
    const whole = context.redact(output.text);
    const text = output.paged ? whole : outputs.cut(whole, pageSize * outputShare);
    const failed = output.failed ?? false;
    await this.#transcript.record({ type: 'tool', tool: call.name, arguments: call.arguments, result: whole, failed });
    const fingerprint = JSON.stringify([call.name, input ?? call.arguments, whole]);
    return { id: call.id, text, failed, fingerprint, givesUp: output.givesUp ?? false };
  }

  async #execute(call: ToolCall, timeLeft: number): Promise<{ input?: object; output: ToolOutput }> {
    const refuse = (reason: string): { output: ToolOutput } => ({ output: failure(reason) });
    const name = call.name.toLowerCase().replace(/^functions\./, '');
    const tool = this.#tools.find((each) => each.name === name);
    if (!tool) return refuse(`There is no tool ${call.name}. Use ${this.#tools.map((each) => each.name).join(', ')}.`);
    if (timeLeft <= 0) return refuse('This did not run: the round was over.');

    const repaired = repairArguments(call.arguments, schemaOf(tool));
    if (!repaired) return refuse('This did not run: its arguments are cut off, or not a JSON object.');
    const { data: input, error } = tool.input.safeParse(repaired);
    if (error) return refuse(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('\n'));

    const path = typeof input.path === 'string' ? input.path : '.';
    const location = await this.#toolContext.files.locate(path);
    if (!location) return refuse(`${path} does not lead to a place inside the workspace.`);
    return { input, output: await tool.run(input, { toolContext: this.#toolContext, location, timeLeft }) };
  }
}
