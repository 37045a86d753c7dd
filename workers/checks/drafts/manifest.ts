// Reads the file in which the test writer gives its plan and lists its tests, or asks its questions.

import { posix } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { messageOf } from '../../lib/errors.ts';
import { clip, oneLine } from '../../lib/text.ts';
import type { Plan } from '../../protocol/drafts.ts';

const longest = { manifest: 100_000, sentence: 300, question: 3000, list: 50, notes: 6000, step: 3000, steps: 12 };

const command = z.string().trim().min(1);
const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.preprocess(
    (value) => (value === undefined || Array.isArray(value) ? value : [value]),
    z.array(item).max(longest.list),
  );
const path = z.string().transform((text) => posix.normalize(text.trim()));
const paths = listOf(path);
const hiddenFiles = listOf(z.union([path.transform((to) => ({ from: to, to })), z.object({ from: path, to: path })]));
/** An unquoted `: ` makes YAML read a sentence as a mapping. */
const words = z.union([
  z.string(),
  z.record(z.string(), z.string()).transform((pairs) =>
    Object.entries(pairs)
      .map((pair) => pair.join(': '))
      .join(', '),
  ),
]);
const sentences = listOf(words.transform((text) => oneLine(text, longest.sentence)));
const some = <T>(list: z.ZodType<T[]>): z.ZodType<T[]> => list.refine(({ length }) => length > 0, 'is empty');

const stepSpec = z.string().trim().min(1).max(longest.step);
const step = z.preprocess(
  (value) => (typeof value === 'string' ? { spec: value } : value),
  z.object({ spec: stepSpec, test: command.optional() }),
);

const planSchema = z
  .object({
    kind: z
      .enum(['change', 'chore', 'tests'])
      .transform((kind) => (kind === 'change' ? undefined : kind))
      .optional(),
    covers: paths.transform((globs) => (globs.length > 0 ? globs : undefined)).optional(),
    steps: z
      .array(step)
      .max(longest.steps)
      .transform((steps) => (steps.length > 0 ? steps : undefined))
      .optional(),
    notes: z
      .union([words, z.array(words).transform((lines) => lines.join('\n'))])
      .transform((text) => clip(text.trim(), longest.notes))
      .optional(),
  })
  .refine(
    ({ kind, covers }) => (kind === 'tests') === (covers !== undefined),
    '`kind: tests` and `covers` go together',
  );

const testsSchema = z.object({
  test: command,
  given: some(paths),
  hidden: z
    .object({ files: some(hiddenFiles), test: command })
    // When the command runs, each file is at its `to`.
    .transform(({ files, test }) => ({
      files,
      test: files.reduce((text, { from, to }) => text.split(from).join(to), test),
    }))
    .optional(),
  cases: some(sentences),
});
const questionsSchema = z.object({
  questions: some(listOf(words.transform((text) => oneLine(text, longest.question)))),
});

export type Manifest = Plan & z.infer<typeof testsSchema>;

/** `plan` stands alone where the work needs no drafted tests. */
type Read = Manifest | { plan: Plan } | { questions: string[] } | { mistake: string };

export function readManifest(text: string): Read {
  if (text.length > longest.manifest) return { mistake: `It is longer than ${longest.manifest} characters.` };
  try {
    const keys: unknown = parse(text, (_key, value) => (value === '' ? undefined : value), {
      schema: 'failsafe',
      logLevel: 'error',
    });
    return questionsSchema.safeParse(keys).data ?? planAndTests(keys);
  } catch (error) {
    return { mistake: error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error) };
  }
}

function planAndTests(keys: unknown): Read {
  const plan = planSchema.parse(keys);
  const { given = [], hidden } = z.object({ given: paths.optional(), hidden: z.unknown().optional() }).parse(keys);
  // A command with no file of the writer's proves nothing that the suite does not, so it is passed over.
  if (plan.kind && given.length === 0 && hidden === undefined) return { plan };
  if (plan.kind === 'tests')
    return { mistake: 'With `kind: tests` the other agent writes the tests. Remove yours, with `given` and `hidden`.' };
  return { ...plan, ...testsSchema.parse(keys) };
}
