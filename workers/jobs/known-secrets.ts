import { readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { secretsByForm } from '../checks/guards/secret-values.ts';
import { namesIn } from '../lib/files.ts';
import { type Redact, redactorOfVariables } from '../lib/redact.ts';
import type { JobBasics } from '../protocol/jobs.ts';
import { mountedPaths } from '../sandbox/mounts.ts';

/** No settings file is larger. */
const largestFile = 100_000;

/** Hides every secret that this machine can know to be in the job's sandbox. */
export function redactorOfJob({ secrets, copied, sandbox }: Pick<JobBasics, 'secrets' | 'copied' | 'sandbox'>): Redact {
  return redactorOfVariables(secrets, [...(copied?.secrets ?? []), ...mountedPaths(sandbox).flatMap(secretsAt)]);
}

/** In a file such as ~/.npmrc, or at the top of a tool's folder such as ~/.m2. Other folders hold data. */
function secretsAt(path: string): string[] {
  const isToolFolder =
    statSync(path).isDirectory() && [path, join(path, '..')].some((each) => basename(each).startsWith('.'));
  return (isToolFolder ? namesIn(path).map((name) => join(path, name)) : [path]).flatMap((file) => {
    try {
      const stats = statSync(file);
      const text = stats.isFile() && stats.size <= largestFile ? readFileSync(file, 'utf8') : '';
      return text.includes('\0') ? [] : secretsByForm(text);
    } catch {
      // What this user cannot read, the sandbox cannot either.
      return [];
    }
  });
}
