// Whether the checks run a task's hidden files. If they do, they go differently without them.
import { extname } from 'node:path';
import { readablePath } from '../git/paths.ts';
import type { Stores } from '../git/stores.ts';
import { modes, type TreeEntry } from '../git/trees.ts';
import type { VerifyResult } from '../protocol/jobs.ts';

import type { Status } from './reports/tally.ts';

/** A script of theirs may ignore its arguments. */
const scriptRunners = /^(?:npm|pnpm|yarn|bun run|make|just)\b/;
const pathLike = /^[^-].*[./]/;

/** Whether a command of `script` has this file for its only one, and its failure is the script's. */
export function runsByName(script: string | undefined, path: string): boolean {
  if (script === undefined || /[|;\n#]/.test(script.trim())) return false;
  return script.split('&&').some((command) => {
    const [program = '', ...words] = command.trim().split(/\s+/);
    const paths = words.filter((word) => word === path || pathLike.test(word)).map((word) => word.replace(/^\.\//, ''));
    return program === `./${path}` || (!scriptRunners.test(command.trim()) && paths.join(' ') === path);
  });
}

/** By extension: a file that fails if it is run, and that a linter lets pass. */
const failing: [RegExp, string][] = [
  [/^\.[cm]?[jt]sx?$/, 'throw new Error();\n'],
  [/^\.py$/, 'raise RuntimeError\n'],
  [/^\.rb$/, 'raise\n'],
  [/^\.(?:ba)?sh$|^$/, '#!/bin/sh\nexit 1\n'],
];

/** Undefined for a language that has no such file. */
export async function failingInPlaceOf(stores: Stores, file: TreeEntry): Promise<TreeEntry | undefined> {
  const [, input] = failing.find(([extension]) => extension.test(extname(readablePath(file.path)))) ?? [];
  if (input === undefined) return undefined;
  return { ...file, id: await stores.private.text(['hash-object', '-w', '--stdin'], { input }) };
}

export interface Trial {
  stores: Stores;
  /** Of the checks with all the files. They passed. */
  reports: VerifyResult['reports'];
  /** The same checks, with this entry in the file's place. */
  runWith(entry: TreeEntry): Promise<VerifyResult>;
}

/** Whether the checks are seen to run `file`, or to need it. */
export async function isRun(file: TreeEntry, { stores, reports, runWith }: Trial): Promise<boolean> {
  const total = (all: VerifyResult['reports'], status: Status): number =>
    Object.values(all).reduce((sum, report) => sum + report[status], 0);
  const without = await runWith({ ...file, mode: modes.absent, id: '0'.repeat(file.id.length) });
  if (without.failure) return true;
  const adds = (status: Status): boolean => total(without.reports, status) < total(reports, status);
  // One of its tests failed, and only `known_failures` let that pass.
  if (adds('failed')) return false;
  if (adds('passed') || adds('skipped')) return adds('passed');

  // Its tests may be among those that nightjar cannot count.
  const standIn = await failingInPlaceOf(stores, file);
  if (!standIn) return false;
  const { failure, reports: after } = await runWith(standIn);
  if (!failure || failure.check === 'setup') return false;
  // A suite that stops before its runner has met a linter or a compiler.
  return reports[failure.check] === undefined || after[failure.check] !== undefined;
}
