// The one way from a tool call to its result: repair, validate, confine, run, redact, cap, record.
// Nobody is awake to be asked, so a call either runs or is refused with a reason.
import type { ToolCall, ToolResult } from '../../models/wire.ts';
import { repairArguments } from './arguments.ts';
import type { ToolContext } from './tool-context.ts';
import { failure, type Output, schemaOf, type Tool } from './tools/tool.ts';
import type { Transcript } from './transcript.ts';

/** Of a page. A command's output is mostly noise, and every later request would carry it. */
const outputShare = 1 / 4;

export interface Passage extends ToolResult {
  /** The call and its uncut result, for telling a repeat. */
  fingerprint: string;
  givesUp: boolean;
}

export class ToolRunner {
  readonly #tools: Tool[];
  readonly #desk: ToolContext;
  readonly #transcript: Transcript;

  constructor(tools: Tool[], desk: ToolContext, transcript: Transcript) {
    this.#tools = tools;
    this.#desk = desk;
    this.#transcript = transcript;
  }

  async pass(call: ToolCall, timeLeft: number): Promise<Passage> {
    const { context, savings, shelf, page } = this.#desk;
    const { input, output } = await this.#run(call, timeLeft);
    const whole = context.redact(output.text);
    const text = output.paged || !savings.cuts ? whole : shelf.cut(whole, page * outputShare);
    const failed = output.failed ?? false;
    await this.#transcript.record({ type: 'tool', tool: call.name, arguments: call.arguments, result: whole, failed });
    const fingerprint = JSON.stringify([call.name, input ?? call.arguments, whole]);
    return { id: call.id, text, failed, fingerprint, givesUp: output.givesUp ?? false };
  }

  async #run(call: ToolCall, timeLeft: number): Promise<{ input?: object; output: Output }> {
    const refuse = (reason: string): { output: Output } => ({ output: failure(reason) });
    const name = call.name.toLowerCase().replace(/^functions\./, '');
    const tool = this.#tools.find((each) => each.name === name);
    if (!tool) return refuse(`There is no tool ${call.name}. Use ${this.#tools.map((each) => each.name).join(', ')}.`);
    if (timeLeft <= 0) return refuse('This did not run: the round was over.');

    const repaired = repairArguments(call.arguments, schemaOf(tool));
    if (!repaired) return refuse('This did not run: its arguments are cut off, or not a JSON object.');
    const { data: input, error } = tool.input.safeParse(repaired);
    if (error) return refuse(error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('\n'));

    const path = typeof input.path === 'string' ? input.path : '.';
    const place = await this.#desk.files.locate(path);
    if (!place) return refuse(`${path} does not lead to a place inside the workspace.`);
    return { input, output: await tool.run(input, { desk: this.#desk, place, timeLeft }) };
  }
}
