import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { simpleGit } from 'simple-git';
import { Git } from '../../workers/git/git.ts';
import { rawPath, readablePath, zeroTerminated } from '../../workers/git/paths.ts';
import { messageOf, Refusal } from '../../workers/lib/errors.ts';
import { readLines, syncFile } from '../../workers/lib/files.ts';

/** The user's repository. */
export interface Repository {
  root: string;
  /** The `.git` folder that all its worktrees share. */
  commonDir: string;
  /** This worktree's own. */
  gitDir: string;
  /** Runs with the user's settings and credentials, but with none of their hooks or filters. */
  git: Git;
  /** Lower-case keys, as `git config --list` prints them. */
  config: ReadonlyMap<string, string>;
}

/** `merge-tree --write-tree` came with 2.38. */
const oldestGit = { major: 2, minor: 38 };

/** They say where the user's settings are. */
const configVariables = ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_SYSTEM', 'GIT_CONFIG_NOSYSTEM'];

/** Set when nightjar is started from a hook or an alias, and they would point git at another repository. */
const locationVariables = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY|NAMESPACE)$/;

export async function findRepository(folder: string): Promise<Repository> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new Refusal(`${folder} is not a folder.`);
  const reader = simpleGit({
    baseDir: folder,
    allowEnvironment: configVariables,
    completion: { onClose: true, onExit: false },
    timeout: { block: 60_000 },
  });
  const version = await reader.version();
  if (!version.installed) throw new Refusal('git is not on PATH. Install git 2.38 or later.');
  if (version.major * 1000 + version.minor < oldestGit.major * 1000 + oldestGit.minor) {
    throw new Refusal(`nightjar needs git 2.38 or later, and this is ${version}.`);
  }
  const [paths, listed] = await Promise.all([
    reader.revparse(['--path-format=absolute', '--show-toplevel', '--git-common-dir', '--git-dir']),
    reader.listConfig(),
  ]).catch((error: unknown) => {
    const cause = messageOf(error)
      .trim()
      .replace(/^fatal: /, '');
    throw new Refusal(`${folder} is not in a git checkout (${cause}). Go to your project, or name it with -C.`);
  });
  const [root = '', commonDir = '', gitDir = ''] = paths.split('\n');
  const config = new Map(Object.entries(listed.all).map(([key, value]) => [key, [value].flat().at(-1) ?? '']));
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !locationVariables.test(name)));
  return {
    root,
    commonDir,
    gitDir,
    config,
    git: new Git(root, env, [...withoutFilters(config), ...withoutHooks(config)]),
  };
}

/** git syncs a ref's file but not its renaming, so a power cut could leave the old value and a lock. */
export function syncRef({ commonDir }: Pick<Repository, 'commonDir'>, ref: string): void {
  for (const folder of [dirname(ref), 'reftable']) syncFile(join(commonDir, folder));
}

/** A filter may be a script in the repository, which an agent may have written. Only `FilterProgram` enables one. */
function withoutFilters(config: ReadonlyMap<string, string>): string[] {
  return [...config.keys()]
    .filter((key) => key.startsWith('filter.'))
    .map((key) => (key.endsWith('.required') ? `${key}=false` : `${key}=`));
}

/** git 2.54 runs hooks that the settings define, and switches them off only by name. */
function withoutHooks(config: ReadonlyMap<string, string>): string[] {
  return [...config.keys()]
    .filter((key) => /^hook\..+\.command$/.test(key))
    .map((key) => key.replace(/command$/, 'enabled=false'));
}

export function isEnabled(value: string | undefined, byDefault: boolean): boolean {
  return value === undefined ? byDefault : !/^(false|no|off|0)$/i.test(value);
}

/** The remote's default branch, else main, else master. */
export async function defaultBranch({ git }: Repository, remote = 'origin'): Promise<string | undefined> {
  const remoteHead = `refs/remotes/${remote}/HEAD`;
  const usual = ['main', 'master'].flatMap((name) => [`refs/heads/${name}`, `refs/remotes/${remote}/${name}`]);
  const listing = await git.call((client) =>
    client.raw('for-each-ref', '--format=%(refname) %(symref)', remoteHead, ...usual),
  );
  const targets = new Map(
    listing
      .trimEnd()
      .split('\n')
      .map((line) => line.split(' ') as [string, string]),
  );
  const found = targets.get(remoteHead) || usual.find((ref) => targets.has(ref));
  return found?.replace(`refs/remotes/${remote}/`, '').replace('refs/heads/', '');
}

/** What the user ignores beyond the project's own .gitignore files. */
export function ignoreRules(repository: Repository): string[] {
  return ownRules(repository, 'core.excludesfile', 'git/ignore', 'info/exclude');
}

/** The user's attributes beyond the project's own .gitattributes files. */
export function ownAttributes(repository: Repository): string[] {
  return ownRules(repository, 'core.attributesfile', 'git/attributes', 'info/attributes');
}

function ownRules({ commonDir, config }: Repository, key: string, usual: string, local: string): string[] {
  const home = process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const global = config.get(key)?.replace(/^~(?=\/)/, homedir()) ?? join(home, usual);
  return [global, join(commonDir, local)].flatMap(readLines);
}

/** Those that git ignores in the user's checkout. A tracked file is never ignored. */
export async function ignoredAmong({ git }: Repository, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // git stops with 128 at a path behind a link or in a submodule.
  const options = { input: zeroTerminated(paths.map((path) => rawPath(`./${path}`))), allow: [1, 128] };
  return (await git.fields(['check-ignore', '-z', '--stdin'], options)).map((path) => readablePath(path).slice(2));
}

/** git lists no file that is tracked under another case, lies in a submodule or is behind a link. */
export async function isUntracked({ git }: Repository, path: string): Promise<boolean> {
  return (await git.text(['ls-files', '--others', '--', `:(literal)${path}`], { allow: [128] })) !== '';
}
