import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import type { Git } from '../../../workers/git/git.ts';
import { readablePath } from '../../../workers/git/paths.ts';
import { setInIndex, type TreeEntry } from '../../../workers/git/trees.ts';
import { isWithin, realPaths } from '../../../workers/lib/files.ts';
import type { Project } from '../project.ts';
import { isEnabled } from '../repository.ts';

/** In the name or the commands of git-crypt, transcrypt, git-agecrypt, strongbox and the usual home-made filters. */
const signOfEncryption = /crypt|strongbox|\b(sops|r?age|gpg2?|openssl|vault|secrets?)\b/i;

type Direction = 'clean' | 'smudge';

/** One filter of the user's git settings. Each call enables that filter alone, and runs it in an empty folder. */
export class FilterProgram {
  readonly name: string;
  readonly #project: Project;
  readonly #commands: Map<string, string>;

  constructor(project: Project, name: string) {
    this.name = name;
    this.#project = project;
    this.#commands = new Map(
      ['clean', 'smudge', 'process'].flatMap((key) => {
        const command = project.config.get(`filter.${name}.${key}`);
        return command ? [[key, command]] : [];
      }),
    );
  }

  /** Why it may not run, if so. An agent can change any script in the checkout by landing a change. */
  get obstacle(): 'not_configured' | 'in_repository' | undefined {
    if (this.#commands.size === 0) return 'not_configured';
    const { root } = this.#project;
    const words = [...this.#commands.values()].flatMap((command) =>
      [...command.matchAll(/"([^"]*)"|'([^']*)'|[^\s"'=;|&<>()]+/g)].flatMap(([whole, double, single]) => {
        const word = double ?? single ?? whole;
        return [word, ...word.split(/\s+/)];
      }),
    );
    const isOfCheckout = (word: string): boolean => {
      const path = resolve(root, word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, homedir()));
      // A bare word such as `test` is no script, even if a folder has that name.
      return this.#isInCheckout(path) && (word.includes('/') || statSync(path).isFile());
    };
    return words.some(isOfCheckout) ? 'in_repository' : undefined;
  }

  get encrypts(): boolean {
    return [this.name, ...this.#commands.values()].some((text) => signOfEncryption.test(text));
  }

  /** The id of `content` as git stores it at the raw `path`. With `write`, the blob goes into the objects of `git`. */
  clean(git: Git, path: string, content: AsyncIterable<Uint8Array>, { write }: { write: boolean }): Promise<string> {
    const args = ['hash-object', ...(write ? ['-w'] : []), `--path=${readablePath(path)}`, '--stdin'];
    return this.#run(git, 'clean', (filtering) => filtering.text(args, { input: content }));
  }

  /** Writes the files under `folder`, as a checkout has them. */
  smudge(git: Git, entries: TreeEntry[], folder: string): Promise<void> {
    return this.#run(git, 'smudge', async (filtering) => {
      await setInIndex(filtering, entries);
      await filtering.run(['checkout-index', '--all', '--force', `--prefix=${folder}/`]);
    });
  }

  #run<T>(git: Git, direction: Direction, use: (git: Git) => Promise<T>): Promise<T> {
    const { name } = this;
    const commands = [...this.#commands];
    // Unless it is required, git takes a filter's failure for "leave the file as it is". That must never store a file.
    const isStrict = direction === 'clean' || isEnabled(this.#project.config.get(`filter.${name}.required`), false);
    const required = isStrict && commands.some(([key]) => key === direction || key === 'process');
    const settings = [...commands, ['required', required]].map(([key, value]) => `filter.${name}.${key}=${value}`);
    const PATH = process.env.PATH?.split(delimiter)
      .filter((folder) => isAbsolute(folder) && !this.#isInCheckout(folder))
      .join(delimiter);
    return this.#project.stores.withFolder((dir) => {
      const [cwd, attributes] = [join(dir, 'empty'), join(dir, 'attributes')];
      mkdirSync(cwd);
      writeFileSync(attributes, `* filter=${name} -text\n`);
      const env = { PATH, GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(dir, 'index') };
      return use(git.with({ cwd, env, config: [...settings, `core.attributesFile=${attributes}`] }));
    });
  }

  #isInCheckout(path: string): boolean {
    if (!existsSync(path)) return false;
    const { root, commonDir } = this.#project;
    const [real = path] = realPaths([path]);
    return isWithin(real, root) && !isWithin(real, commonDir);
  }
}
