import { posix } from 'node:path';
import { idsOf, isPresent, textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { readablePath } from '../../git/paths.ts';
import type { Stores } from '../../git/stores.ts';
import { type FileChange, modes, overlay, type TreeEntry } from '../../git/trees.ts';
import { type Matcher, matcher } from '../globs.ts';
import type { ChangedFile } from '../guards/difference.ts';
import { fileRole } from '../test-files.ts';
import { addedNames } from './added-helpers.ts';
import { CallGraph, type Commands } from './call-graph.ts';
import { ChangedTree } from './changed-tree.ts';
import { restorerOf, type Settings } from './manifests.ts';
import { namedAmong } from './named.ts';
import type { ManifestPlace } from './package-json.ts';
import { mayDecideResult } from './scripts.ts';

export interface BaseTests {
  /** The change: a tree, or a commit, of the private store. */
  tree: string;
  /** From the target to `tree`. */
  changes: FileChange[];
  /** The user's globs for more files that count as tests. */
  extra: string[];
  /** The task's `may_change` globs. */
  exempt: string[];
  /** Exact paths to leave as they are: the given and hidden files. */
  keep: string[];
  /** Those of `keep` that are hidden. They are never left out. */
  hidden?: string[];
  commands: Commands;
}

type Role = 'test' | 'support' | 'runner' | 'manifest' | 'product';

/**
 * The change's tree with the base's tests and the base's way of running them, or undefined if that is `tree` itself.
 * `restored` lists what was put back, in whole or in part, or left out. With `lacksOwnTests`, the task's test cannot run there.
 */
export async function withBaseTests(
  stores: Stores,
  { tree, changes, extra, exempt, keep, hidden = [], commands }: BaseTests,
): Promise<{ tree: string; restored: string[]; lacksOwnTests: boolean } | undefined> {
  const changedTree = new ChangedTree(stores.private, tree, changes);
  const isExtra = matcher(extra);
  const isExempt = matcher(exempt);
  const own = changedTree.files
    .filter(({ name }) => !keep.includes(name))
    .map((file) => ({ ...file, role: roleOf(file, isExtra) }));
  const files = own.filter(({ name }) => !isExempt(name));
  const having = (...roles: Role[]): typeof files => files.filter(({ role }) => roles.includes(role));

  const checkFiles = having('test', 'support', 'runner');
  const suspects = having('product').filter((file) => !isNew(file) && mayDecideResult(file.name));
  const callGraph = new CallGraph(commands);
  if (suspects.length > 0 || having('test', 'support').some(isNew)) {
    await callGraph.follow((paths) => changedTree.readBase(paths), namesOf([...suspects, ...checkFiles]));
  }

  // A new test could spoil the old ones from within their process, so it stays only if the task asked for it.
  const newTests = namesOf(having('test', 'support').filter(isNew));
  const named = await namedAmong(newTests, callGraph.taskWords, async () => [
    ...(await changedTree.basePaths()),
    ...keep,
  ]);
  const writesTests =
    named.size > 0 || own.some(({ name, role }) => isExempt(name) && (role === 'test' || role === 'support'));
  const stays = ({ name, role }: (typeof files)[number]): boolean =>
    named.has(name) || (role !== 'runner' && fileRole.declared(name)) || (role === 'support' && writesTests);

  const ownTests = changedTree.files.filter(
    (file) =>
      isNew(file) &&
      (named.has(file.name) ||
        (keep.includes(file.name) && !hidden.includes(file.name) && roleOf(file, isExtra) !== 'product')),
  );
  const helpers = having('test', 'support').filter((file) => !isNew(file) && !fileRole.testCase(file.name));
  const needNewHelpers = await usersOfNewHelpers(stores.private, helpers, ownTests);

  const entries = [
    ...needNewHelpers.map(asInBase),
    ...checkFiles.filter((file) => !(isNew(file) && stays(file))).map(asInBase),
    ...callGraph.checkFilesAmong(suspects).map(asInBase),
    ...(await restoredManifests(stores.private, changedTree, having('manifest'), 'tests')),
  ];
  if (entries.length === 0) return undefined;
  const restored = entries.map(({ path }) => readablePath(path)).sort();
  return { tree: await overlay(stores, tree, entries), restored, lacksOwnTests: needNewHelpers.length > 0 };
}

/** The new tests that could not run with the base's helpers. None, if the change did more to a helper than add to it. */
async function usersOfNewHelpers(git: Git, helpers: ChangedFile[], tests: ChangedFile[]): Promise<ChangedFile[]> {
  if (helpers.length === 0 || tests.length === 0) return [];
  const texts = await textsOf(git, idsOf([...helpers, ...tests]));
  const added = helpers.map(({ before, after }) => {
    const [old, next] = [texts.get(before.id), texts.get(after.id)];
    return old === undefined || next === undefined ? undefined : addedNames(old, next);
  });
  if (added.includes(undefined)) return [];
  const names = new Set(added.flat());
  return tests.filter(({ after }) =>
    texts
      .get(after.id)
      ?.match(/\w+/g)
      ?.some((word) => names.has(word)),
  );
}

function roleOf(file: ChangedFile, isExtra: Matcher): Role {
  const { name } = file;
  if (isExtra(name)) return 'test';
  if (fileRole.product(name)) return 'product';
  if (fileRole.runner(name) || (isNew(file) && fileRole.shadow(name))) return 'runner';
  if (fileRole.testCase(name)) return 'test';
  if (fileRole.support(name)) return 'support';
  return restorerOf(name) ? 'manifest' : 'product';
}

export async function restoredManifests(
  git: Git,
  changedTree: ChangedTree,
  files: ChangedFile[],
  settings: Settings,
): Promise<TreeEntry[]> {
  const texts = await textsOf(git, idsOf(files));
  const entries: TreeEntry[] = [];
  for (const file of files) {
    const { name, path, before, after } = file;
    const next = after.mode === modes.link ? undefined : texts.get(after.id);
    const place = await placeOf(file, changedTree);
    const text = next === undefined ? undefined : await restorerOf(name, settings)?.(texts.get(before.id), next, place);
    if (text === undefined) entries.push(asInBase(file));
    else if (text !== next)
      entries.push({ path, mode: after.mode, id: await git.text(['hash-object', '-w', '--stdin'], { input: text }) });
  }
  return entries;
}

async function placeOf(file: ChangedFile, changedTree: ChangedTree): Promise<ManifestPlace> {
  const folder = posix.dirname(file.name);
  if (!isNew(file) || folder === '.') return 'known';
  const isOld = (await changedTree.basePaths()).some((path) => path.startsWith(`${folder}/`));
  return isOld ? 'new in an old folder' : 'new package';
}

function isNew({ before }: FileChange): boolean {
  return !isPresent(before);
}

export function asInBase({ path, before }: FileChange): TreeEntry {
  return { path, ...before };
}

function namesOf(files: ChangedFile[]): string[] {
  return files.map(({ name }) => name);
}
