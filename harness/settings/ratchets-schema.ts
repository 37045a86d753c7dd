import { posix } from 'node:path';
import { z } from 'zod';
import type { RatchetSpec } from '../../workers/protocol/ratchets.ts';
import { command, count, flag, glob, list, mapping, notMapping } from '../yaml/fields.ts';

/** jscpd's own default, which is about five lines. */
const usualTokens = 50;
/** Below this, nearly every line repeats some other. */
const fewestTokens = 10;

/** A name that is a number would lose its place among an object's keys. */
const usableName = /^[A-Za-z][\w.-]*$/;

const path = glob.transform((pattern) => (/^\.?\/?$/.test(posix.normalize(pattern)) ? '**' : pattern));

const duplicates = mapping({
  duplicates: list(path)
    .refine((paths) => paths.length > 0, 'is empty. Name a folder, such as src.')
    .describe(
      'Folders or globs in which jscpd counts the tokens that repeat other code. `.` is the whole ' +
        'repository. Tests, build output, prose, data, submodules, comments and import lines are left out.',
    ),
  except: list(path)
    .prefault([])
    .describe('More paths to leave out. `.jscpd.json`, `.gitignore` and `jscpd:ignore` comments have no effect.'),
  min_tokens: count(fewestTokens)
    .prefault(usualTokens)
    .describe('The shortest copy that counts. 50 tokens are about five lines.'),
  renamed: flag
    .prefault(false)
    .describe(
      'Counts a copy even if its names differ. Raise `min_tokens` too, since short passages often share a ' + 'shape.',
    ),
});

const ratchet = z.union(
  [command.transform((line) => ({ command: line })), duplicates],
  'must be a command that prints a number, or `{ duplicates: src }`.',
);

export const ratchetsSchema: z.ZodType<RatchetSpec[] | undefined> = z
  .record(z.string(), ratchet, notMapping)
  .transform((byName, context) => {
    for (const name of Object.keys(byName).filter((each) => !usableName.test(each))) {
      const message = 'is not a usable name. Begin with a letter, and use letters, digits, `.`, `_` and `-`.';
      context.addIssue({ code: 'custom', path: [name], message });
    }
    const ratchets = Object.entries(byName).map(([name, spec]) => ({ name, ...spec }));
    return ratchets.length > 0 ? ratchets : undefined;
  });
