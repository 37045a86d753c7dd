import { isPresent } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { lfsAttributes } from '../../git/lfs.ts';
import type { Stores } from '../../git/stores.ts';
import type { Redact } from '../../lib/redact.ts';
import { type Ending, ending, type Reason } from '../../protocol/outcomes.ts';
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
  reason: Reason<'failed'>;
  find(evidence: Evidence): string[] | Promise<string[]>;
  /** `what` is the first finding, and how many more there are. */
  say(what: string, count: number): string;
}

/** Those that need only names come first, so that a stray node_modules is never read. */
const guards: Guard[] = [
  {
    reason: 'tampered',
    find: ({ files, protect }) => protectedAmong(files, protect).map((file) => `${file.name} (${verbFor(file)})`),
    say: (what) => `The change touches protected paths, which must be left as they were: ${what}.`,
  },
  {
    reason: 'oversized',
    find: ({ git, from, files }) => outputAmong(git, from, addedAmong(files)),
    say: (what) => `The change adds build or install output, which must be deleted or ignored by git: ${what}.`,
  },
  {
    reason: 'oversized',
    find: ({ difference, files }) => {
      const added = addedAmong(files.filter((file) => !difference.isMoved(file)));
      return added.length > mostNewFiles ? added : [];
    },
    say: (_, count) => `The change adds ${count} files, and must be cut down to ${mostNewFiles} at most.`,
  },
  {
    reason: 'oversized',
    find: async ({ difference, files }) =>
      (await difference.swollen())
        .filter(({ name }) => !isLockFile(name) && files.some((file) => file.name === name))
        .map(({ name, size }) => `${name} (${megabytes(size)})`),
    say: (what) =>
      `The change adds over ${megabytes(mostGrowth)} to one file, which must be removed or cut down: ${what}.`,
  },
  {
    reason: 'tampered',
    find: ({ git, to, difference }) =>
      difference.files.some(({ name }) => name.endsWith('.gitattributes')) ? lfsAttributes(git, to) : [],
    say: (what) => `The change turns on Git LFS, which nightjar does not support. Take filter=lfs out of ${what}.`,
  },
  {
    reason: 'secret',
    find: ({ git, from, difference, redact }) => newSecrets(git, from, difference, redact),
    say: (what) => `The change adds what looks like a secret, which must be taken out: ${what}.`,
  },
];

/** The first guard that the change fails, if any. Both ends are commits or trees of the private store. */
export async function guard(stores: Stores, guarded: Guarded): Promise<Ending | undefined> {
  const difference = await Difference.between(stores.private, guarded.from, guarded.to);
  const isAllowed = matcher(guarded.mayChange);
  const files = difference.files.filter(({ name }) => !isAllowed(name));
  for (const { reason, find, say } of guards) {
    const found = await find({ ...guarded, git: stores.private, difference, files });
    if (found.length === 0) continue;
    // File names are the agent's to choose, line breaks and escape codes included.
    const listed = found.slice(0, mostListed).map((finding) => guarded.redact(finding).replace(/\p{Cc}/gu, '?'));
    const what = found.length > 1 ? `${listed[0]} and ${found.length - 1} more` : `${listed[0]}`;
    return ending('failed', reason, say(what, found.length), listed.join('\n'));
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
