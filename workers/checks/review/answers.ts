// What the model may answer at each stage. Anything else earns one correction.
import { z } from 'zod';
import { parseLoosely } from '../../agents/built-in/arguments.ts';
import { clipWithCount } from '../../lib/text.ts';

/** In characters. A sentence goes into the summary, and a command into a process's arguments. */
const longest = { sentence: 500, command: 20_000 };

const oneLine = (text: string): string => clipWithCount(text.replace(/[\s\p{Cc}]+/gu, ' ').trim(), longest.sentence);
const sentence = z.string().transform(oneLine).pipe(z.string().min(1));

/** Models write the value 5 as often as the text "5". */
const value = z
  .unknown()
  .optional()
  .transform((given) => (typeof given === 'string' ? given.trim() : (JSON.stringify(given) ?? '')));

const claimSchema = z.object({
  path: z.string(),
  line: z.int().positive().catch(1),
  claim: sentence,
  serious: z.boolean(),
  // A finding without one is a whole answer, and is dropped later.
  scenario: z
    .object({ input: value.transform(oneLine), expected: value.transform(oneLine), actual: value.transform(oneLine) })
    .nullish(),
});
export type Claim = z.infer<typeof claimSchema>;

/** New code at `path` is said to do what the symbol `existing` does already. */
const repeatSchema = z.object({ path: z.string(), line: claimSchema.shape.line, existing: z.string() });
export type Repeat = z.infer<typeof repeatSchema>;

export const findingsSchema = z.object({
  findings: z.array(claimSchema),
  // An opinion must not hold the work up, not even by being unreadable.
  repeats: z.array(repeatSchema).catch([]),
});

const probeSchema = z.object({
  command: z
    .string()
    .max(longest.command)
    .regex(/^[^\0]+$/, 'is empty or has a NUL character'),
  /** What the command would observe if the code were right, and what it will observe if the claim is. */
  expected: value,
  actual: value,
});
export type Probe = z.infer<typeof probeSchema>;

export const verdictSchema = z.object({ refuted: z.boolean(), reason: sentence, probe: probeSchema.nullish() });

/** The object must start a line and end the reply, so that one which is only quoted from the diff is no answer. */
const closingObject = /(?:^|\n)(\{.*\})\s*(?:```)?$/s;

export function readAnswer<T>(words: string, schema: z.ZodType<T>): { answer: T } | { problem: string } {
  const said = words.replace(/^\s*<think>.*?<\/think>/s, '').trim();
  const json = parseLoosely(closingObject.exec(said)?.[1] ?? '');
  if (json === undefined) return { problem: 'It does not end with one whole JSON object.' };
  const result = schema.safeParse(json);
  return result.success ? { answer: result.data } : { problem: z.prettifyError(result.error) };
}
