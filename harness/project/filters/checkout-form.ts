// Jobs get copies of their commits in which filtered files are as a checkout has them, so a worker needs no filter.
import type { Stores } from '../../../workers/git/stores.ts';
import { overlay } from '../../../workers/git/trees.ts';
import { groupBy } from '../../../workers/lib/collections.ts';
import { Fault } from '../../../workers/protocol/faults.ts';
import type { Commit } from '../../../workers/protocol/jobs.ts';
import { describeFilterObstacle } from '../../../workers/protocol/outcome-text.ts';
import type { Project } from '../project.ts';
import { filtersOf } from './filters.ts';

/** A header of the copy, which names the original. */
const copyHeader = 'nightjar-checkout-of';

interface Base {
  stored: string;
  sent: string;
}

/**
 * The copy of `commit`, unless none is needed. That of a job's base is a child of the base, and goes into the public
 * store. The job's other commits are put `on` that copy, so that they share its files.
 */
export async function checkoutForm(project: Project, commit: string, on?: Base): Promise<Commit | undefined> {
  const { stores } = project;
  const filters = filtersOf(project);
  const store = on ? 'private' : 'public';
  if (!(await filters.areNamedIn(commit))) return undefined;
  // A filter may garble what it did not store: git-crypt empties a short file.
  const unfiltered = new Set(on ? await filters.unfilteredIn(commit, on.stored) : []);
  const entries = (await filters.filtered(commit)).filter(
    (entry) => !filters.obstacleTo(entry) && !unfiltered.has(entry.path),
  );
  const smudged = await filters.smudge(entries, store).catch((error: unknown) => {
    if (!(error instanceof Fault) || error.outcome.reason === 'disk') throw error;
    const message = `A git filter could not check out the files of ${commit.slice(0, 7)}. With Git LFS, try \`git lfs fetch\`.`;
    throw new Fault('setup', message, { excerpt: error.outcome.excerpt });
  });
  const differing = smudged.filter(({ id }, at) => id !== entries[at]?.id);
  if (differing.length === 0) return undefined;

  const git = stores[store];
  const tree = await overlay(stores, commit, differing, git);
  const original = (await git.run(['cat-file', 'commit', commit])).stdout.toString('latin1');
  const end = original.indexOf('\n\n');
  const people = original.slice(0, end).match(/^(author|committer|encoding) .*/gm) ?? [];
  const headers = [`tree ${tree}`, `parent ${on?.sent ?? commit}`, ...people, `${copyHeader} ${commit}`];
  const input = Buffer.from(headers.join('\n') + original.slice(end), 'latin1');
  return { tree, commit: await git.text(['hash-object', '-t', 'commit', '-w', '--literally', '--stdin'], { input }) };
}

/** The commit that this one is the copy of, or else itself. */
export async function originalOf(stores: Stores, commit: string): Promise<string> {
  const [headers = ''] = (await stores.private.text(['cat-file', 'commit', commit])).split('\n\n');
  return new RegExp(`^${copyHeader} (\\w+)$`, 'm').exec(headers)?.[1] ?? commit;
}

/** A sentence for each filter whose files sandboxes get only as git stores them. */
export async function unusedFilters(project: Project, commit: string): Promise<string[]> {
  const filters = filtersOf(project);
  if (!(await filters.areNamedIn(commit))) return [];
  const entries = (await filters.filtered(commit)).filter((entry) => filters.obstacleTo(entry));
  return [...groupBy(entries, ({ filter }) => filter)].map(([{ name, obstacle }]) => {
    const why = describeFilterObstacle(name, obstacle ?? 'encrypted');
    return `Tests see some files as git stores them, and agents cannot change those files: ${why}.`;
  });
}
