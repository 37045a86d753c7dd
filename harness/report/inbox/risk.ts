import { matcher } from '../../../workers/checks/globs.ts';
import { isLockFile, isManifest } from '../../../workers/checks/guards/generated.ts';
import { fileRole } from '../../../workers/checks/test-files.ts';
import { firstFew } from '../../../workers/lib/text.ts';
import { counted } from '../format.ts';
import type { ChangedFile, LandedChange } from './changes.ts';

export interface Risk {
  /** The sum of its reasons' points. It orders the reading, and is no probability. */
  risk: number;
  /** Most points first. */
  reasons: { signal: string; points: number; text: string }[];
}

type Change = Pick<LandedChange, 'files' | 'line' | 'failures'>;
type Signal = (change: Change) => false | undefined | [points: number, text: string];

const isRecipe = matcher(['**/{Makefile,Dockerfile}']);

/** A point for each of these that the changed lines reach. */
const sizeSteps = [50, 150, 400];
const manyFiles = 10;
const pathsNamed = 3;

const signals: Record<string, Signal> = {
  concerns: ({ line }) =>
    line?.facts?.concerns && [
      5,
      `approved despite this: ${line.facts.concerns
        .map(({ text }) => text)
        .join(' ')
        .replace(/\.$/, '')}`,
    ],
  unconfirmed: ({ line }) => {
    const count = unconfirmedIn(line);
    return count > 0 && [4, `the reviewer had ${counted(count, 'finding')} that it could not confirm`];
  },
  tests: ({ files, line }) => {
    // `files` lacks the drafted ones, and a line of an earlier release lacks the edits.
    const edited = files.filter(({ path, removed }) => removed > 0 && isTest(path));
    const paths = [...new Set([...(line?.facts?.test_edits ?? []), ...edited].map(({ path }) => path))];
    return paths.length > 0 && [3, `edits or removes existing test code: ${firstFew(paths, pathsNamed)}`];
  },
  manifests: ({ files }) =>
    touching(files, 3, 'changes dependencies or the build', ({ path }) =>
      [isManifest, isRecipe, isLockFile, fileRole.runner].some((matches) => matches(path)),
    ),
  untested: ({ line }) => {
    const count = line?.untested?.length ?? 0;
    return count > 0 && [2, `no test notices a fault in ${counted(count, 'line')}`];
  },
  flaky: ({ line }) => line?.flaky && [3, 'the clean run passed only when repeated'],
  size: ({ files }) => {
    const lines = files.reduce((sum, file) => sum + (isLockFile(file.path) ? 0 : file.added + file.removed), 0);
    const points = sizeSteps.filter((step) => lines >= step).length;
    return points > 0 && [points, `${lines} changed lines`];
  },
  binary: ({ files }) => touching(files, 2, 'changes binary files', ({ binary }) => binary),
  unlogged: ({ line }) => !line && [2, 'the log does not say how it was checked'],
  remarks: ({ line }) => {
    const count = (line?.remarks?.length ?? 0) - unconfirmedIn(line);
    return count > 0 && [1, `the checks left ${counted(count, 'remark')}`];
  },
  retries: ({ failures }) =>
    failures > 0 && [Math.min(failures, 2), `merged after ${counted(failures, 'failed attempt')}`],
  escalated: ({ line }) => line?.assigned === 'escalated' && [1, 'a stronger agent had to finish it'],
  spread: ({ files }) => files.length >= manyFiles && [1, `spread over ${files.length} files`],
  unchecked: ({ line }) => {
    const { review, count, sandbox } = line?.checks ?? {};
    const gaps = Object.entries({ 'a review': review, 'a count of the tests': count, 'a sandbox': sandbox })
      .filter(([, result]) => result !== undefined && result !== 'passed')
      .map(([name]) => name);
    return (
      gaps.length > 0 && [1, `passed without ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(gaps)}`]
    );
  },
};

/** Among equals, the older goes first. */
export function riskiestFirst(changes: readonly LandedChange[]): (LandedChange & Risk)[] {
  return changes.map((change) => ({ ...change, ...riskOf(change) })).sort((a, b) => b.risk - a.risk || a.at - b.at);
}

export function riskOf(change: Change): Risk {
  const reasons = Object.entries(signals).flatMap(([signal, test]) => {
    const found = test(change);
    return found ? [{ signal, points: found[0], text: found[1] }] : [];
  });
  return {
    risk: reasons.reduce((sum, { points }) => sum + points, 0),
    reasons: reasons.sort((a, b) => b.points - a.points),
  };
}

function unconfirmedIn(line: LandedChange['line']): number {
  return line?.facts?.unconfirmed ?? 0;
}

function isTest(path: string): boolean {
  return fileRole.testCase(path) || fileRole.support(path);
}

function touching(
  files: ChangedFile[],
  points: number,
  what: string,
  matches: (file: ChangedFile) => boolean,
): ReturnType<Signal> {
  const paths = files.filter(matches).map(({ path }) => path);
  return paths.length > 0 && [points, `${what}: ${firstFew(paths, pathsNamed)}`];
}
