import { attributeFiles, filterNames, isAttributeFile, linesAbout } from '../../git/attributes.ts';
import { isPresent } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import type { Stores } from '../../git/stores.ts';
import type { Redact } from '../../lib/redact.ts';
import type { Failure } from '../../protocol/outcomes.ts';
import type { GuardName } from '../../protocol/problems.ts';
import { matcher, placesOf } from '../globs.ts';
import { type ChangedFile, Difference, type GrownFile, mostGrowth } from './difference.ts';
import { isLockFile, outputAmong } from './generated.ts';
import { protectedAmong } from './protected.ts';
import { newSecrets } from './secrets.ts';

/** More than a person would review as one change. */
const mostNewFiles = 500;

const mostTotalGrowth = 10 * mostGrowth;

/** The excerpt goes into a prompt and an email. */
const mostListed = 20;

export interface Guarded {
  /** The base, with the task's given files. */
  from: string;
  /** The agent's work. */
  to: string;
  protect: string[];
  /** Lifts every guard but those for git filters and for secrets. */
  mayChange: string[];
  /** Hides the run's own secrets. */
  redact: Redact;
}

interface Evidence extends Guarded {
  git: Git;
  difference: Difference;
  /** The changed files that `mayChange` does not cover. */
  files: ChangedFile[];
  /** Those of `files` that add to the history's size, but for lock files. */
  grown: GrownFile[];
}

interface Guard {
  name: GuardName;
  reason: Failure['reason'];
  /** The number of files or bytes that it allows. */
  limit?: number;
  find(evidence: Evidence): string[] | Promise<string[]>;
}

/** Those that need only names come first, so that a stray node_modules is not scanned for secrets. */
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
    find: ({ grown }) => grown.filter(({ growth }) => growth > mostGrowth).map(withSize),
  },
  {
    name: 'large_change',
    limit: mostTotalGrowth,
    reason: 'oversized',
    find: ({ grown }) => (totalGrowth(grown) > mostTotalGrowth ? grown.map(withSize) : []),
  },
  {
    name: 'filter',
    reason: 'filtered_path',
    find: changedFilterRules,
  },
  {
    name: 'secret',
    reason: 'secret',
    find: async ({ git, from, difference, redact }) =>
      (await newSecrets(git, from, difference, redact)).map(({ place }) => place),
  },
];

/** The first guard that the change fails, if any. Both ends are commits or trees of the private store. */
export async function guard(stores: Stores, guarded: Guarded): Promise<Failure | undefined> {
  const evidence = await evidenceOf(stores, guarded);
  for (const { name, reason, limit, find } of guards) {
    const found = await find(evidence);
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

/** The changed files that must stay out of the user's repository, even on a branch: secrets and what is oversized. */
export async function secretOrOversized(stores: Stores, guarded: Guarded): Promise<ChangedFile[]> {
  const { git, from, redact, difference, files, grown } = await evidenceOf(stores, guarded);
  const output = new Set(await outputAmong(git, from, addedAmong(files)));
  const isOutput = ({ name }: ChangedFile): boolean => placesOf(name).some((place) => output.has(place));
  const names = new Set((await newSecrets(git, from, difference, redact)).map(({ name }) => name));
  const small = grown.filter((file) => !isOutput(file) && file.growth <= mostGrowth);
  // Of a change that is too large as a whole, only the smallest files are kept.
  let room = totalGrowth(small) > mostTotalGrowth ? mostGrowth / 10 : mostTotalGrowth;
  for (const { name, growth } of grown.filter((file) => !isOutput(file)).reverse()) {
    if (growth > Math.min(mostGrowth, room)) names.add(name);
    else room -= growth;
  }
  return difference.files.filter((file) => names.has(file.name) || isOutput(file));
}

async function evidenceOf(stores: Stores, guarded: Guarded): Promise<Evidence> {
  const git = stores.private;
  const difference = await Difference.between(git, guarded.from, guarded.to);
  const isAllowed = matcher(guarded.mayChange);
  const files = difference.files.filter(({ name }) => !isAllowed(name));
  const grown = (await difference.grown()).filter(({ name }) => !isAllowed(name) && !isLockFile(name));
  const paths = totalGrowth(grown) > mostGrowth ? grown.map(({ path }) => path) : [];
  const filters = await filterNames(stores, git, guarded.from, paths);
  return { ...guarded, git, difference, files, grown: grown.filter(({ path }) => filters.get(path) !== 'lfs') };
}

/** Filters run outside the sandbox, and keep secrets and large files out of the history. Only the user assigns them. */
async function changedFilterRules({ git, from, to, difference }: Evidence): Promise<string[]> {
  const files = difference.files.filter(({ path }) => isAttributeFile(path));
  if (files.length === 0) return [];
  const sides = await Promise.all([attributeFiles(git, from), attributeFiles(git, to)]);
  const rulesIn = (path: string): string[] => sides.map((side) => linesAbout(['filter'], side.get(path)).join('\n'));
  return files.filter(({ path }) => new Set(rulesIn(path)).size > 1).map(({ name }) => name);
}

function addedAmong(files: ChangedFile[]): string[] {
  return files.filter(({ before }) => !isPresent(before)).map(({ name }) => name);
}

function verbFor({ before, after }: ChangedFile): string {
  if (!isPresent(before)) return 'added';
  return isPresent(after) ? 'changed' : 'deleted';
}

function totalGrowth(files: GrownFile[]): number {
  return files.reduce((sum, { growth }) => sum + growth, 0);
}

function withSize({ name, size }: GrownFile): string {
  return `${name} (${Number((size / 1e6).toFixed(1))} MB)`;
}
