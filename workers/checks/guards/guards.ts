import { isPresent } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { lfsAttributes } from '../../git/lfs.ts';
import type { Stores } from '../../git/stores.ts';
import type { Redact } from '../../lib/redact.ts';
import type { Failure } from '../../protocol/outcomes.ts';
import type { GuardName } from '../../protocol/problems.ts';
import { matcher } from '../globs.ts';
import { type ChangedFile, Difference, mostGrowth } from './difference.ts';
import { isLockFile, outputAmong } from './generated.ts';
import { protectedAmong } from './protected.ts';
import { newSecrets } from './secrets.ts';

/** More than a person would review as one change. */
const mostNewFiles = 500;

/** The excerpt goes into a prompt and an email. */
const mostListed = 20;

export interface Guarded {
  /** The base, with the task's given files. */
  from: string;
  /** The agent's work. */
  to: string;
  protect: string[];
  /** Lifts every guard but those for Git LFS and for secrets. */
  mayChange: string[];
  /** Hides the run's own secrets. */
  redact: Redact;
}

interface Evidence extends Guarded {
  git: Git;
  difference: Difference;
  /** The changed files that `mayChange` does not cover. */
  files: ChangedFile[];
}

interface Guard {
  name: GuardName;
  reason: Failure['reason'];
  /** The number of files or bytes that it allows. */
  limit?: number;
  find(evidence: Evidence): string[] | Promise<string[]>;
}

/** Those that need only names come first, so that a stray node_modules is never read. */
const guards: Guard[] = [
  {
    name: 'protected',
    reason: 'tampered',
    find: ({ files, protect }) => protectedAmong(files, protect).map((file) => `${file.name} (${verbFor(file)})`),
  },
  {
    name: 'build_output',
    reason: 'oversized',
    find: ({ git, from, files }) => outputAmong(git, from, addedAmong(files)),
  },
  {
    name: 'many_files',
    limit: mostNewFiles,
    reason: 'oversized',
    find: ({ difference, files }) => {
      const added = addedAmong(files.filter((file) => !difference.isMoved(file)));
      return added.length > mostNewFiles ? added : [];
    },
  },
  {
    name: 'large_file',
    limit: mostGrowth,
    reason: 'oversized',
    find: async ({ difference, files }) =>
      (await difference.swollen())
        .filter(({ name }) => !isLockFile(name) && files.some((file) => file.name === name))
        .map(({ name, size }) => `${name} (${megabytes(size)})`),
  },
  {
    name: 'lfs',
    reason: 'tampered',
    find: ({ git, to, difference }) =>
      difference.files.some(({ name }) => name.endsWith('.gitattributes')) ? lfsAttributes(git, to) : [],
  },
  {
    name: 'secret',
    reason: 'secret',
    find: ({ git, from, difference, redact }) => newSecrets(git, from, difference, redact),
  },
];

/** The first guard that the change fails, if any. Both ends are commits or trees of the private store. */
export async function guard(stores: Stores, guarded: Guarded): Promise<Failure | undefined> {
  const difference = await Difference.between(stores.private, guarded.from, guarded.to);
  const isAllowed = matcher(guarded.mayChange);
  const files = difference.files.filter(({ name }) => !isAllowed(name));
  for (const { name, reason, limit, find } of guards) {
    const found = await find({ ...guarded, git: stores.private, difference, files });
    if (found.length === 0) continue;
    // File names are the agent's to choose, line breaks and escape codes included.
    const listed = found.slice(0, mostListed).map((finding) => guarded.redact(finding).replace(/\p{Cc}/gu, '?'));
    return {
      reason,
      problem: { kind: 'guard', guard: name, found: listed, count: found.length, limit, excerpt: listed.join('\n') },
    };
  }
  return undefined;
}

function addedAmong(files: ChangedFile[]): string[] {
  return files.filter(({ before }) => !isPresent(before)).map(({ name }) => name);
}

function verbFor({ before, after }: ChangedFile): string {
  if (!isPresent(before)) return 'added';
  return isPresent(after) ? 'changed' : 'deleted';
}

function megabytes(bytes: number): string {
  return `${Number((bytes / 1e6).toFixed(1))} MB`;
}
