// Which of a commit's files setup depends on, whatever `cache.key` says. The file system's access times tell.
import { lstatSync, lutimesSync, mkdirSync, type Stats, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { matcher } from '../../checks/globs.ts';
import { testMatcher } from '../../checks/test-files.ts';
import { isFile, isPresent, sizesOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { onDisk, parents, readablePath } from '../../git/paths.ts';
import { changesBetween, entriesOf, type FileChange, modes } from '../../git/trees.ts';
import { isSource } from '../../lib/source-files.ts';
import type { SandboxedCheckout } from '../checkout.ts';

/** Paths are raw. The root is `.`. */
export interface Reads {
  files: string[];
  listed: string[];
  /** Folders that were listed or written to. */
  folders: string[];
  /** False where a file can be cloned, and so copied without a read. */
  seesCopies: boolean;
}

/** Inside `.git`, where setup does not look. Each is used once from the sandbox, to see whether that leaves a trace. */
const samples = { folder: '.git/nightjar', read: '.git/nightjar/read', copied: '.git/nightjar/copied' };
const useSamples = `cd ${samples.folder} && ls && cat read && { cp --reflink=auto copied copy || cp -c copied copy || cp copied copy; }`;
/** git reads the first to tell about files, and the second to tell about commits. */
const ofGit = ['.git/index', '.git/refs/heads/nightjar'];

/**
 * For a fresh checkout of `commit`. What it returns tells what has been read since, or nothing if that cannot be known:
 * the file system keeps no access times, or git was asked about the files or the commit.
 */
export async function watchReads(
  git: Git,
  commit: string,
  { hostWorkspace, sandbox }: SandboxedCheckout,
  within: { timeLimit: number; signal: AbortSignal },
): Promise<() => Promise<Reads | undefined>> {
  mkdirSync(join(hostWorkspace, samples.folder));
  for (const path of [samples.read, samples.copied]) writeFileSync(join(hostWorkspace, path), 'A sample.\n');
  const files = (await entriesOf(git, commit)).map(({ path }) => path);
  const folders = ['.', ...new Set(files.flatMap(parents))];

  const statsOf = (path: string): Stats | undefined => {
    try {
      return lstatSync(onDisk(hostWorkspace, path));
    } catch {
      return undefined;
    }
  };
  const before = new Map<string, Stats | undefined>();
  for (const path of [...files, ...folders, ...Object.values(samples), ...ofGit]) {
    const place = onDisk(hostWorkspace, path);
    // Linux records an access only if the last one is older than the file.
    lutimesSync(place, 1, lstatSync(place).mtime);
    before.set(path, statsOf(path));
  }
  const wasRead = (path: string): boolean => statsOf(path)?.atimeMs !== before.get(path)?.atimeMs;
  const wasUsed = (path: string): boolean => wasRead(path) || statsOf(path)?.ctimeMs !== before.get(path)?.ctimeMs;

  return async () => {
    const reads = { files: files.filter(wasUsed), listed: folders.filter(wasRead), folders: folders.filter(wasUsed) };
    await sandbox.run({ script: useSamples, ...within });
    const isKnown = wasRead(samples.read) && wasRead(samples.folder) && !ofGit.some(wasUsed);
    return isKnown ? { ...reads, seesCopies: wasRead(samples.copied) } : undefined;
  };
}

const isScript = matcher([
  '**/{*.sh,*.bash,*.mk,{GNUm,M,m}akefile,{J,j,.j}ustfile,Taskfile.*,Rakefile,tox.ini,noxfile.py}',
  '**/{setup,install,preinstall,postinstall,bootstrap}.*',
  '**/{script,scripts}/**',
]);

/** Whether a script that setup ran on `from` differs in `to`. It may then download less. */
export async function changesScript(
  git: Git,
  { from, to }: { from: string; to: string },
  reads: Reads | undefined,
): Promise<boolean> {
  return (from === to ? [] : await changesBetween(git, from, to)).some(
    ({ path, before }) =>
      (before.mode === modes.program || isScript(readablePath(path))) && (reads?.files.includes(path) ?? true),
  );
}

/** More files than this are not searched for a name. */
const mostSearched = 200;
/** No installer looks for such a file of its own accord. */
const prose = /^(?!requirements|constraints|conanfile|runtime|CMakeLists).*\.(?:md|rst|txt)$/;

/** The first path that differs between `from`, where setup ran, and `to`, in a way that setup may notice. */
export async function changeThatMatters(
  git: Git,
  { from, to }: { from: string; to: string },
  setup: string,
  reads: Reads | undefined,
): Promise<string | undefined> {
  const changes = from === to ? [] : await changesBetween(git, from, to);
  if (!reads) return changes[0]?.path;
  const read = new Set(reads.files);
  // Tools look for their settings in each folder above a file.
  const used = new Set(['.', ...reads.folders, ...reads.files.flatMap(parents)]);
  const isEdit = ({ before, after }: FileChange): boolean => isFile(after) && before.mode === after.mode;
  const isNew = ({ before, after }: FileChange): boolean => isFile(after) && !isPresent(before);
  const isTest = testMatcher([]);
  // Any other new file may be some tool's settings.
  const isUsual = (name: string): boolean => isSource(name) || isTest(name) || prose.test(basename(name));
  const plain = changes.find(
    (change) => read.has(change.path) || !(isEdit(change) || (isNew(change) && isUsual(readablePath(change.path)))),
  );
  if (plain) return plain.path;

  // Asking whether a file exists leaves no trace, and nor does copying an empty one. So such a file must be where setup
  // never was, under a name that it never saw.
  const sizes = await sizesOf(
    git,
    changes.filter(isEdit).map(({ before }) => before.id),
  );
  const untraced = changes
    .filter((change) => isNew(change) || sizes.get(change.before.id) === 0 || !reads.seesCopies)
    .map(({ path }) => path);
  if (untraced.length === 0) return undefined;
  const folders = new Set((await entriesOf(git, from)).flatMap(({ path }) => parents(path)));
  const near = untraced.find((path) => {
    const folder = parents(path).findLast((each) => folders.has(each)) ?? '.';
    return prose.test(basename(path)) && folder === dirname(path) ? reads.listed.includes(folder) : used.has(folder);
  });
  if (near) return near;
  const names = untraced.map((path) => readablePath(basename(path)));
  if (names.some((name) => setup.includes(name)) || read.size > mostSearched) return untraced[0];
  if (read.size === 0) return undefined;
  const search = [
    'grep',
    '-ohF',
    '-f',
    '-',
    from,
    '--',
    ...reads.files.map((path) => `:(literal)${readablePath(path)}`),
  ];
  const found = await git.text(search, { input: names.join('\n'), allow: [1] });
  return found ? (untraced.find((_, at) => found.includes(names[at] ?? '')) ?? untraced[0]) : undefined;
}
