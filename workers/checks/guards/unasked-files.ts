// New files that nothing asked for: the task does not name them, nothing refers to them, and no tool would find them.
import { posix } from 'node:path';
import { isPresent } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf } from '../../git/trees.ts';
import { isSource } from '../../lib/source-files.ts';
import { matcher } from '../globs.ts';
import { fileRole, testMatcher } from '../test-files.ts';
import type { Difference } from './difference.ts';
import { isFixture, isLockFile, isManifest } from './generated.ts';
import { namesIn, Request } from './request.ts';

export interface Wanted {
  /** All that the task says, with its commands and the replies to it. */
  words: string;
  mayChange: string[];
  /** The setting `test_files`. */
  testFiles: string[];
}

/** These look like leftovers wherever they are, so only their full name counts as asking for them. */
const isScratch = matcher([
  '**/{*.{bak,backup,orig,rej,old,tmp,temp,swp,log,pid},*~,nohup.out,.DS_Store}',
  '**/{,*[-_]}{plan,summary,todo,scratch}.{md,txt}',
]);
const scratchName = /^(?:debug|scratch|te?mp|repro|reproduce)(?:[-_.\d]|$)|[-_.](?:old|backup|copy)\.\w+$/i;

/** Tools and people find these by their names. */
const isConventional = matcher([
  '**/{.*,*.config.*,*.stories.*,*.d.ts,*.pyi,{ts,js}config*.json,__init__.py,__main__.py,py.typed,{package,module}-info.java}',
  '**/{Makefile,Dockerfile,CMakeLists.txt,{readme,changelog,licen[cs]e,contributing,security}{,.md,.rst,.txt}}',
  '**/{src/main/resources,src/bin,src/main.rs,src/lib.rs,examples,benches,migrations}',
]);

/** The compiler takes every file of the folder, and nothing names them. */
const isCompiledWithItsFolder = matcher(['**/*.{go,cs,swift,kt,scala,ex,tf}']);

/** How many of a folder's files are looked up, to see whether its files are usually referred to. */
const neighboursTried = 3;
const mostLookedUp = 20;

function looksLeft(path: string): boolean {
  return !isFixture(path) && (isScratch(path) || scratchName.test(posix.basename(path)));
}

/** As far as a new file's name can tell. */
export function mayBeUnasked({ words, mayChange, testFiles }: Wanted): (path: string) => boolean {
  const request = new Request(words);
  const [isAllowed, isTest] = [matcher(mayChange), testMatcher(testFiles)];
  const isExpected = (path: string): boolean =>
    request.mentions(path) ||
    (path.includes('/') && (isTest(path) || request.namesWholeFolder(`${posix.dirname(path)}/`))) ||
    [isConventional, isManifest, isLockFile, fileRole.runner, isCompiledWithItsFolder].some((is) => is(path));
  return (path) => !isAllowed(path) && !request.namesFile(path) && (looksLeft(path) || !isExpected(path));
}

export async function unaskedFiles(git: Git, difference: Difference, work: string, wanted: Wanted): Promise<string[]> {
  const isTest = testMatcher(wanted.testFiles);
  const added = difference.files.filter((file) => !isPresent(file.before));
  // A backup has the old content of a file too.
  let open = added
    .filter((file) => looksLeft(file.name) || !difference.isMoved(file))
    .map(({ name }) => name)
    .filter(mayBeUnasked(wanted));
  if (open.length === 0) return [];

  // What a wanted file refers to is wanted too, so leftovers cannot vouch for each other.
  const namesBy = new Map<string, Set<string>>();
  for await (const { name, lines, added: at } of difference.writings())
    namesBy.set(name, namesOf(lines.filter((_, index) => at.has(index)).join('\n')));
  const isReferredTo = (path: string): boolean =>
    [...namesBy].some(([name, names]) => !open.includes(name) && namesFor(path).some((each) => names.has(each)));
  const dropReferred = (): void => {
    for (let count = -1; count !== open.length; ) {
      count = open.length;
      open = open.filter((path) => !isReferredTo(path));
    }
  };
  dropReferred();
  if (open.length === 0) return [];

  const isNew = new Set(added.map(({ name }) => name));
  const old = (await entriesOf(git, work)).map(({ path }) => readablePath(path)).filter((path) => !isNew.has(path));
  const isInTree = async (text: string, except: string[]): Promise<boolean> => {
    const others = [':(exclude,glob)**/.*ignore', ...except.map((path) => `:(exclude,literal)${path}`)];
    return git.succeeds(['grep', '-qIwF', '-e', text, work, '--', ...others]);
  };
  /** As pages, migrations and plugins are: its folder has others of its kind, and nothing refers to one of them either. */
  const isFoundByPlace = async (path: string): Promise<boolean> => {
    const { dir, ext } = posix.parse(path);
    const alike = old.filter((other) => other.endsWith(ext) && posix.parse(other).dir === dir);
    // The top folder holds a bit of everything, and a test there is a trial, unless the project keeps its tests there.
    if (dir === '') return isTest(path) && (alike.some(isTest) || !old.some(isTest));
    if (!isSource(path)) return alike.length > 0;
    const tried = alike.filter((other) => !isTest(other) && !entry.test(other)).slice(0, neighboursTried);
    for (const other of tried) if (!(await isInTree(posix.parse(other).name, [other]))) return true;
    return false;
  };
  const found = new Set<string>();
  for (const path of open.slice(0, mostLookedUp)) {
    const isWanted = looksLeft(path)
      ? path.includes('/') && (fileRole.testCase(path) || (await isInTree(path, open)))
      : (await isInTree(posix.basename(path), open)) || (await isFoundByPlace(path));
    if (isWanted) found.add(path);
  }
  open = open.filter((path) => !found.has(path));
  dropReferred();
  return open;
}

const entry = /(?:^|\/)(?:index|__init__|mod|main)\.\w+$/;

/** How a file may be referred to. Code leaves out the extension, and names an index by its folder. */
function namesFor(path: string): string[] {
  const { base, name, dir } = posix.parse(path);
  const folder = posix.basename(dir);
  if (looksLeft(path)) return isSource(path) ? [base, `/${name}`] : [base];
  if (entry.test(path)) return [base, folder];
  return isSource(path) || dir !== '' ? [base, name, `${folder}/`] : [base];
}

/** Each word and file name in a text. A part of a path is also there with its slash: `/b` and `a/` for `a/b`. */
function namesOf(text: string): Set<string> {
  const ends = namesIn(text).flatMap((word) => word.split('/'));
  const imported = [...text.matchAll(/(?:[./]|\b(?:import|from|mod) )([\w-]+)(?=['"`;]| import\b|$)/gm)];
  const folders = text.match(/[\w-]+\/(?=['"`*${\s])/g) ?? [];
  const words = text.match(/[\w-]+/g) ?? [];
  return new Set([...ends, ...words, ...folders, ...imported.map(([, name]) => `/${name}`)]);
}
