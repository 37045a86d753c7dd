import { z } from 'zod';
import type { ToolSchema } from '../../../models/adapter.ts';
import type { ToolContext } from '../tool-context.ts';
import type { FileLocation } from '../workspace-files.ts';

export interface ToolOutput {
  text: string;
  failed?: boolean;
  /** The tool has fitted the text to a page and relies on all of it being shown. */
  paged?: boolean;
  /** Ends the round. The text is the reason. */
  givesUp?: boolean;
}

interface CallContext {
  toolContext: ToolContext;
  /** Where the `path` argument leads. The workspace's root for a call without one. */
  location: FileLocation;
  /** What remains of the agent's time, in milliseconds. */
  timeLeft: number;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  run(input: z.infer<Input>, call: CallContext): Promise<ToolOutput>;
}

/** Lets `run` take its argument's type from `input`. */
export function tool<Input extends z.ZodObject>(definition: Tool<Input>): Tool {
  return definition;
}

export function failure(text: string): ToolOutput {
  return { text, failed: true };
}

/** Bounds are checked but not sent: they would cost tokens in every request. */
export function schemaOf({ name, description, input }: Tool): ToolSchema {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' });
  const brief = Object.entries(properties).map(([key, property]) => {
    const { type, anyOf, description } = property as z.core.JSONSchema.BaseSchema;
    // Of several forms that are accepted, the first is asked for.
    return [key, { type: type ?? anyOf?.[0]?.type, description }];
  });
  return { name, description, parameters: { type: 'object', properties: Object.fromEntries(brief), required } };
}

/** No longer than the system allows. */
export const pathArgument = z
  .string()
  .max(4096)
  .regex(/^[^\0]*$/, 'has a NUL character');
