import type { Git } from '../../git/git.ts';
import type { TreeEntry, Work } from '../../git/trees.ts';
import type { Concern } from '../../protocol/concerns.ts';
import { placesOf } from '../globs.ts';
import { lintRemarks } from '../lint/remarks.ts';
import { findTricks } from '../tricks.ts';
import { type Change, concernsAbout, mustBeRead } from './concerns.ts';
import { Difference } from './difference.ts';
import { askedFor, describeLeftOut } from './left-out.ts';
import { Request } from './request.ts';

interface Asked extends Omit<Change, 'edits'> {
  /** The task's own files, given and hidden. */
  placed: string[];
  /** Laid over the work, so that what the agent wrote there is lost. It cannot be told so. */
  hidden?: TreeEntry[];
  /** The setting `test_files`. */
  testFiles: string[];
}

/** Reads a change from git for the rules. `remarks` are signs too weak to hold it. */
export async function findConcerns(
  git: Git,
  work: Work,
  asked: Asked,
): Promise<{ concerns: Concern[]; remarks: string[] }> {
  const { words, placed, testFiles } = asked;
  const difference = await Difference.between(git, work.base, work.commit);
  const edits = (await difference.edits(mustBeRead)).filter(({ name }) => !placed.includes(name));
  const tricks = await findTricks(git, difference, work.commit, { spec: words, placed, testFiles });
  // A later round may have made git take it after all.
  const leftOut = asked.leftOut.filter(
    (path) => !edits.some(({ name }) => placesOf(name).includes(path.replace(/\/$/, ''))),
  );
  // The task's own files land as they were given, so the change does not lose them.
  const lost = askedFor(leftOut, new Request(words)).filter((path) => !placed.includes(path));
  const concerns = concernsAbout({ ...asked, edits, leftOut: lost });
  const replaced = difference.files
    .filter(({ path, after }) => asked.hidden?.some((file) => file.path === path && file.id !== after.id))
    .map(({ name }) => name);
  const lacks = describeLeftOut([...leftOut.filter((path) => !lost.includes(path)), ...replaced]);
  return {
    concerns: [
      ...concerns,
      ...tricks.filter(({ isSure }) => isSure).map(({ text }) => ({ cause: 'trick' as const, text })),
    ],
    remarks: [
      ...(asked.lint ? lintRemarks(asked.lint.altered, edits) : []),
      ...tricks.filter(({ isSure }) => !isSure).map(({ text }) => text),
      ...lacks,
    ],
  };
}
