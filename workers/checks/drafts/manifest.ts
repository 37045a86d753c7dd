// Reads the file in which the test writer lists its tests, or asks its questions.

import { posix } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { messageOf } from '../../lib/errors.ts';
import { oneLine } from '../../lib/text.ts';

const longest = { manifest: 100_000, sentence: 300, list: 50 };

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
const sentences = listOf(
  z
    .union([
      z.string(),
      z.record(z.string(), z.string()).transform((pairs) =>
        Object.entries(pairs)
          .map((pair) => pair.join(': '))
          .join(', '),
      ),
    ])
    .transform((text) => oneLine(text, longest.sentence)),
);
const some = <T>(list: z.ZodType<T[]>): z.ZodType<T[]> => list.refine(({ length }) => length > 0, 'is empty');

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
const questionsSchema = z.object({ questions: some(sentences) });

export type Manifest = z.infer<typeof testsSchema>;

export function readManifest(text: string): Manifest | { questions: string[] } | { mistake: string } {
  if (text.length > longest.manifest) return { mistake: `It is longer than ${longest.manifest} characters.` };
  try {
    const keys: unknown = parse(text, (_key, value) => (value === '' ? undefined : value), {
      schema: 'failsafe',
      logLevel: 'error',
    });
    const tests = testsSchema.safeParse(keys);
    return (
      questionsSchema.safeParse(keys).data ?? tests.data ?? { mistake: tests.error ? z.prettifyError(tests.error) : '' }
    );
  } catch (error) {
    return { mistake: messageOf(error) };
  }
}
