// Migrations, decision records and the like take the next number of their folder. To git, two that take the same one are no conflict.
import { isPresent } from '../git/blobs.ts';
import type { Git } from '../git/git.ts';
import { readablePath } from '../git/paths.ts';
import { changesBetween, entriesOf, type Work } from '../git/trees.ts';

/** `002_a`, `2.1-a`, `V2__a`, or a word and a padded number, as in `adr-002-a`. Not `2fa` or `utf8-a`. */
const numberedName = /^(|v(?=[\d._]+__)|[a-z]+[-_]?(?=0\d))(\d+(?:[._-]\d+)*)(?:[-_ ]+|(?=\.|$))([^.]*)/i;
/** `002_users_down.sql` belongs with `002_users.sql`. */
const companion = /(^|[-_])(up|down|undo|rollback|test|spec)$/i;
/** Many posts may share a day. */
const day = /^\d{4}-\d\d-\d\d$/;

/** A file, or a folder on the way to it. */
interface Numbered {
  path: string;
  /** Its folder, and what stands before the number. */
  series: string;
  number: string;
  title: string;
}

export interface Clash {
  path: string;
  other: string;
}

function numberedIn(path: string): Numbered[] {
  return path.split('/').flatMap((name, at, names) => {
    const [, lead, digits, title = ''] = numberedName.exec(name) ?? [];
    if (digits === undefined || day.test(digits)) return [];
    const series = [...names.slice(0, at), lead?.toLowerCase()].join('/');
    return { path, series, number: digits.replace(/(?<!\d)0+(?=\d)/g, ''), title: title.replace(companion, '') };
  });
}

export function isNumbered(path: string): boolean {
  return numberedIn(path).length > 0;
}

function clash(a: Numbered, b: Numbered): boolean {
  return a.series === b.series && a.number === b.number && a.title !== b.title;
}

/** Which of `added` take the number of one of `others`. `settled` are the files that show whether a folder shares its numbers. */
export function clashesAmong(added: string[], others: string[], settled: string[]): Clash[] {
  const [theirs, old] = [others.flatMap(numberedIn), settled.flatMap(numberedIn)];
  return added.flatMap(numberedIn).flatMap((own) => {
    const other = theirs.find((each) => clash(own, each));
    if (!other) return [];
    const series = old.filter((each) => each.series === own.series);
    // A file that goes into a numbered folder which is there already takes no number.
    if (series.some(({ number, title }) => number === own.number && title === own.title)) return [];
    const firsts = new Map(series.map((each) => [each.number, each]));
    const shared = new Set(
      series.filter((each) => clash(each, firsts.get(each.number) ?? each)).map(({ number }) => number),
    );
    const isUsual = shared.has(own.number) || (shared.size > 1 && shared.size * 4 > firsts.size);
    return isUsual ? [] : { path: own.path, other: other.path };
  });
}

export async function addedFiles(git: Git, { base, commit }: Work): Promise<string[]> {
  const changes = await changesBetween(git, base, commit);
  return changes.filter(({ before }) => !isPresent(before)).map(({ path }) => readablePath(path));
}

/** The work's new files whose number a file beside them has, or one of `coming`. */
export async function takenNumbers(git: Git, work: Work, coming: string[] = []): Promise<Clash[]> {
  const added = (await addedFiles(git, work)).filter(isNumbered);
  if (added.length === 0) return [];
  const settled = (await filesOf(git, work.commit)).filter((path) => !added.includes(path));
  return clashesAmong(added, [...settled, ...coming], settled);
}

/** The work's new files whose number `onto` has taken since the work began. */
export async function takenSince(git: Git, work: Work, onto: string): Promise<string[]> {
  const added = onto === work.base ? [] : (await addedFiles(git, work)).filter(isNumbered);
  if (added.length === 0) return [];
  const since = await addedFiles(git, { base: work.base, commit: onto });
  return clashesAmong(added, since, await filesOf(git, work.base)).map(({ path }) => path);
}

async function filesOf(git: Git, commit: string): Promise<string[]> {
  return (await entriesOf(git, commit)).map(({ path }) => readablePath(path));
}
