import { posix } from 'node:path';
import { z } from 'zod';
import { installerSettings, lockFiles, manifests, packageArchives } from '../../workers/lib/install-files.ts';
import { type CacheSpec, changesOnlyFiles, type SandboxSpec } from '../../workers/protocol/specs.ts';
import { flag, glob, list, mapping } from '../yaml/fields.ts';

const tidy = (pattern: string): string => posix.normalize(pattern).replace(/\/$/, '');

const path = glob
  .refine(
    (pattern) => !/^(\/|~[^/]|(~\/)?(\.|\*\*?|)$)|^~$|(^|\/)\.git(\/|$)/.test(tidy(pattern)),
    'must be a part of the checkout or of HOME, and not `.git`. Write it like node_modules or ~/.cache/pip.',
  )
  .transform(tidy);

const keyFile = glob
  .refine(
    (pattern) => !/^(\/|~|\.?$)/.test(tidy(pattern)),
    "must name files of the repository, from its root. Write it like package-lock.json or '**/pom.xml'.",
  )
  .transform(tidy);

const named = mapping({
  paths: list(path)
    .refine((paths) => paths.length > 0, 'is empty. Name what `setup` makes, such as node_modules.')
    .describe(
      "Everything that `setup` makes and later commands need: globs from the checkout's root, or `~/…` in " +
        "the sandbox's HOME.",
    ),
  key: list(keyFile)
    .refine((files) => files.length > 0, 'is empty. Name the files that `setup` reads, such as the lock file.')
    .describe(
      'Manifests and lock files, as globs. A folder stands for its files. Other files that `setup` reads are found ' +
        'by watching it.',
    ),
});

export const cacheSchema: z.ZodType<CacheSpec | boolean> = z.union(
  [flag, named],
  'must be `false`, or a mapping with `paths` and `key`.',
);

/** By default all that setup makes is kept, wherever that can only be files of the sandbox. */
export function cacheOf(
  written: CacheSpec | boolean,
  setup: string | undefined,
  sandbox: SandboxSpec,
): CacheSpec | undefined {
  if (typeof written === 'object') return written;
  const key = [...manifests, ...lockFiles, ...installerSettings, ...packageArchives];
  return written && setup && changesOnlyFiles(sandbox) ? { key } : undefined;
}
