// The repository in which `bench` works. It is given the history only as far as the commit before the one in hand.

import {
  appendFileSync,
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { literalGlob } from '../../workers/checks/globs.ts';
import type { ChangedFile } from '../../workers/checks/guards/difference.ts';
import { hasContent, isFile } from '../../workers/git/blobs.ts';
import { makeCacheRoot, Stores } from '../../workers/git/stores.ts';
import { modes } from '../../workers/git/trees.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { tryLock } from '../../workers/lib/files.ts';
import { removeTree } from '../../workers/lib/remove-tree.ts';
import { shellQuote } from '../../workers/lib/shell.ts';
import { cleanUpSandboxes } from '../../workers/sandbox/open.ts';
import { Logs } from '../log/logs.ts';
import { copiedFiles } from '../project/copied-files.ts';
import type { LockedProject } from '../project/lock.ts';
import { tryLockProject } from '../project/lock.ts';
import type { Project } from '../project/project.ts';
import { findRepository, ignoreRules } from '../project/repository.ts';
import type { Settings } from '../settings/settings.ts';
import type { PastCommit } from './past-commits.ts';
import { mayChangeFor } from './past-commits.ts';

const branch = 'main';
/** Outside the repository's history, and under no name that a project has. */
const ownFolder = '.nightjar-bench';

export class ScratchCopy {
  readonly project: LockedProject;
  readonly #original: Project;
  readonly #dir: string;
  readonly #isReference: boolean;

  private constructor(original: Project, isReference: boolean, project: LockedProject) {
    this.#original = original;
    this.#dir = folderFor(original);
    this.#isReference = isReference;
    this.project = project;
  }

  /** With `isReference`, its one agent applies the real change. */
  static async create(original: Project, isReference: boolean): Promise<ScratchCopy> {
    const lock = ScratchCopy.#lock(original);
    await removeTree(keptLogs(folderFor(original)));
    return ScratchCopy.#make(original, isReference, () => closeSync(lock));
  }

  /** An empty copy in place of this one, whose history would give away the answers to earlier commits. */
  renewed(): Promise<ScratchCopy> {
    return ScratchCopy.#make(this.#original, this.#isReference, this.project.release);
  }

  static async #make(original: Project, isReference: boolean, release: () => void): Promise<ScratchCopy> {
    const dir = folderFor(original);
    const root = join(dir, 'repo');
    // What an earlier copy left, or a bench that was killed.
    await cleanUpSandboxes(join(dir, 'stores'));
    await removeTree(dir);
    mkdirSync(join(dir, 'reference'), { recursive: true });
    const format = await original.git.text(['rev-parse', '--show-object-format']);
    await original.git.run([
      'init',
      '--quiet',
      '--template=',
      `--object-format=${format}`,
      '--initial-branch=unused',
      root,
    ]);
    const lfs = `[lfs]\n\tstorage = ${JSON.stringify(join(original.commonDir, 'lfs'))}\n`;
    appendFileSync(join(root, '.git/config'), lfs);
    const copied = (await copiedFiles(original))?.files ?? [];
    for (const { path, data, mode } of copied) write(join(root, path), Buffer.from(data, 'base64'), mode);
    write(
      join(root, '.git/info/exclude'),
      [...ignoreRules(original), ...copied.map(({ path }) => `/${literalGlob(path)}`)].join('\n'),
    );

    const settings = settingsFor(original.settings, isReference ? join(dir, 'reference') : undefined);
    const own = { logs: new Logs(join(root, settings.logs)), stores: new Stores(join(dir, 'stores')) };
    const project = {
      ...(await findRepository(root)),
      ...own,
      settings,
      branch,
      targetRef: `refs/heads/${branch}`,
      original,
    };
    const held = tryLockProject(project);
    if (!held) throw new Error('The scratch copy could not be locked.');
    return new ScratchCopy(original, isReference, { ...held, release });
  }

  static #lock({ stores }: Project): number {
    makeCacheRoot();
    const descriptor = openSync(`${stores.dir}.bench.lock`, 'a');
    if (tryLock(descriptor)) return descriptor;
    throw new Refusal('Another `nightjar bench` is running for this repository. Wait for it to finish, or stop it.');
  }

  /** Moves the branch to the commit's parent, and empties the queue. Returns the keys of a task for the commit, but for its test. */
  async prepare(past: PastCommit): Promise<object> {
    const { git, root, settings } = this.project;
    const { commit, parent, message, tests } = past;
    const source = [
      '-c',
      'protocol.file.allow=always',
      'fetch',
      '--quiet',
      '--update-shallow',
      '--no-recurse-submodules',
    ];
    await git.run([
      ...source,
      '--upload-pack=git -c uploadpack.allowAnySHA1InWant=true upload-pack',
      this.#original.commonDir,
      `+${parent}:refs/heads/${branch}`,
    ]);
    await removeTree(join(root, settings.tasks), join(root, ownFolder, 'given'));
    const given = [];
    for (const [at, file] of tests.entries()) {
      const from = join(ownFolder, 'given', String(at));
      await this.#copyOut(commit, file, join(root, from));
      given.push({ from, to: file.name });
    }
    return { spec: message, given, may_change: mayChangeFor(past, settings) };
  }

  addTask(id: string, keys: object): void {
    write(join(this.project.root, this.project.settings.tasks, `${id}.yaml`), JSON.stringify(keys));
  }

  /** For the reference agent: the files as the commit left them, and a script that puts them in place. */
  async writeReference({ commit, others }: PastCommit): Promise<void> {
    const folder = join(this.#dir, 'reference');
    await removeTree(join(folder, 'files'));
    mkdirSync(join(folder, 'files'));
    for (const file of others.filter(({ after }) => hasContent(after)))
      await this.#copyOut(commit, file, join(folder, 'files', file.name));
    const replaced = others
      .filter(({ before }) => hasContent(before))
      .map(({ name }) => `rm -f -- ${shellQuote(name)}`);
    write(join(folder, 'apply.sh'), [...replaced, `cp -RP ${shellQuote(join(folder, 'files'))}/. .`].join('\n'));
  }

  /** Copies an attempt's prompts, diff and output to where they outlast the copy, until the next bench. */
  keepLogs(attemptId: string): string | null {
    const [from, to] = [this.project.logs.path('attempts', attemptId), join(keptLogs(this.#dir), attemptId)];
    if (!existsSync(from)) return null;
    cpSync(from, to, { recursive: true });
    return to;
  }

  async remove(): Promise<void> {
    await cleanUpSandboxes(this.project.stores.dir);
    await removeTree(this.#dir);
    this.project.release();
  }

  async #copyOut(commit: string, { name, after }: ChangedFile, to: string): Promise<void> {
    const { git } = this.#original;
    const { stdout } = await git.run(
      isFile(after) ? ['cat-file', '--filters', `${commit}:${name}`] : ['cat-file', 'blob', after.id],
    );
    mkdirSync(dirname(to), { recursive: true });
    if (after.mode === modes.link) symlinkSync(stdout, to);
    else write(to, stdout, after.mode === modes.program ? 0o755 : 0o644);
  }
}

function folderFor({ stores }: Project): string {
  return `${stores.dir}.bench`;
}

function keptLogs(dir: string): string {
  return `${dir}-logs`;
}

/** Changes stay on their branches, so that no agent finds another's answer in the history. */
function settingsFor(settings: Settings, reference: string | undefined): Settings {
  const { limits, sandbox, roles } = settings;
  const own = {
    tasks: `${ownFolder}/tasks`,
    logs: `${ownFolder}/logs`,
    land: 'branch',
    remote: undefined,
    share_state: false,
    mutation: false,
  } as const;
  // A fault ends the bench, instead of keeping the user waiting.
  const common = { ...settings, ...own, limits: { ...limits, outage: 1 } };
  if (!reference) return { ...common, roles: { ...roles, advise: undefined } };
  const spec = {
    kind: 'command',
    name: 'reference',
    command: `sh ${shellQuote(join(reference, 'apply.sh'))}`,
  } as const;
  return {
    ...common,
    agents: [{ spec, weight: 1 }],
    roles: {},
    mcp: undefined,
    redis: undefined,
    limits: { ...common.limits, failures: 1, repairs: 0 },
    sandbox: { ...sandbox, mounts: [...sandbox.mounts, reference] },
  };
}

function write(path: string, content: string | Buffer, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}
