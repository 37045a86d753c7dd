import { textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf, modes } from '../../git/trees.ts';
import { isSource } from '../../lib/source-files.ts';
import type { DuplicatesSpec, Reading } from '../../protocol/ratchets.ts';
import { matcher } from '../globs.ts';
import { isGenerated } from '../guards/generated.ts';
import { fileRole } from '../test-files.ts';
import { type Clone, findClones, type Scan } from './jscpd.ts';
import { newCopies } from './new-copies.ts';

/** How many tokens of `commit` repeat others. For a change, the finding names what it copied from where. */
export async function readDuplicates(
  git: Git,
  spec: DuplicatesSpec,
  { commit, isChange }: { commit: string; isChange: boolean },
  scan: Scan,
): Promise<Reading> {
  const files = await sourcesOf(git, commit, spec);
  if (files.length === 0) return { broke: `found no source file in ${spec.duplicates.join(', ')}`, excerpt: '' };
  const found = await findClones(files, spec, scan);
  if ('broke' in found) return found;
  const clones = found.filter((clone) => !overlapsItself(clone));
  const value = clones.reduce((sum, { tokens }) => sum + tokens, 0);
  return { value, finding: isChange && value > 0 ? await newCopies(git, commit, clones) : '' };
}

async function sourcesOf(
  git: Git,
  commit: string,
  { duplicates, except }: DuplicatesSpec,
): Promise<{ path: string; text: string }[]> {
  const isNamed = matcher(duplicates);
  const leftOut = [
    matcher(except),
    isGenerated,
    fileRole.testCase,
    (path: string) => fileRole.support(path) && !fileRole.product(path),
  ];
  const entries = (await entriesOf(git, commit))
    .filter(({ mode }) => mode === modes.file || mode === modes.program)
    .map(({ id, path }) => ({ id, path: readablePath(path) }))
    .filter(({ path }) => isSource(path) && isNamed(path) && !leftOut.some((matches) => matches(path)));
  const texts = await textsOf(
    git,
    entries.map(({ id }) => id),
  );
  return entries.map(({ id, path }) => ({ path, text: texts.get(id) ?? '' }));
}

/** As the rows of a table do. */
function overlapsItself({ passages: [one, other] }: Clone): boolean {
  return one.path === other.path && one.start < other.end && other.start < one.end;
}
