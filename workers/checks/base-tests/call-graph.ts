import { posix } from 'node:path';
import { parents } from '../../git/paths.ts';
import { matcher } from '../globs.ts';
import type { ChangedFile } from '../guards/difference.ts';
import { type Call, callsIn } from './calls.ts';
import { installScripts, manifestsOf, readPackage, scriptsCalled } from './package-json.ts';
import { decidesResult, isNamedLikeCheck, maxCallDepth, recipeFiles, spellingsOf, usesOf } from './scripts.ts';

export interface Commands {
  setup?: string;
  suite: string;
  /** The task's own. Join several with line breaks. */
  test: string;
}

/** The texts of files as the base has them, by path. Those that it lacks are left out. */
type ReadBase = (paths: string[]) => Promise<Map<string, string>>;

interface TracedCall extends Call {
  /** Reached from the task's test. */
  ofTask: boolean;
  byProject: boolean;
  /** The folder of the script that it stands in. */
  home: string;
}

/** A file that may hold more commands. */
interface ScriptFile {
  path: string;
  from: TracedCall;
}

/** What the project's commands run, followed through package.json, makefiles and shell scripts. */
export class CallGraph {
  readonly #steps: TracedCall[];
  readonly #entryPoints = new Set<string>();

  constructor({ setup = '', suite, test }: Commands) {
    const steps = (script: string, ofTask: boolean): TracedCall[] =>
      callsIn(script, '.').map((call) => ({ ...call, ofTask, byProject: !ofTask, home: '.' }));
    this.#steps = [...steps(setup, false), ...steps(suite, false), ...steps(test, true)];
  }

  /** `changed` tells which packages of a monorepo matter. */
  async follow(read: ReadBase, changed: string[]): Promise<void> {
    const packages = [...new Set(changed.flatMap(parents))];
    const texts = new Map<string, string | undefined>();
    const seen = new Set<string>();
    const isNew = (step: TracedCall): boolean => {
      const key = JSON.stringify(step);
      if (seen.has(key)) return false;
      seen.add(key);
      return true;
    };
    let fresh = this.#steps;
    for (let depth = 0; depth < maxCallDepth && fresh.length > 0; depth += 1) {
      const scriptFiles = fresh.flatMap((from) => this.#scriptFilesOf(from, packages).map((path) => ({ path, from })));
      const unread = scriptFiles.map(({ path }) => path).filter((path) => !texts.has(path));
      const found = await read(unread);
      for (const path of unread) texts.set(path, found.get(path));
      fresh = scriptFiles.flatMap((script) => this.#callsWithin(script, texts.get(script.path))).filter(isNew);
      this.#steps.push(...fresh);
    }
  }

  /** The scripts, settings and expected answers that decide whether a check passes. */
  checkFilesAmong(files: ChangedFile[]): ChangedFile[] {
    const recipes = this.#steps.flatMap(({ words: [program = ''] }) => recipeFiles.get(program) ?? []);
    const isRecipe = matcher(recipes.length > 0 ? [...recipes, '*.mk'].map((name) => `**/${name}`) : []);
    const uses = this.#steps.flatMap((step) =>
      usesOf(step).map((use) => {
        const paths = pathsOf(step, use.word);
        // Only a runner takes folders and globs.
        const fits = use.how === 'given to a runner' ? matcher(paths) : (path: string) => paths.includes(path);
        return { step, use, fits };
      }),
    );
    return files.filter(({ name }) => {
      const own = uses.filter(({ fits }) => fits(name));
      const product = this.#entryPoints.has(name) || own.some(({ step }) => step.ofTask && step.examined);
      return isRecipe(name) || own.some(({ step, use }) => decidesResult(name, use, { ...step, product }));
    });
  }

  /** The words of the task's test that may name files, each with the folder that it is read in. */
  get taskWords(): { word: string; folder: string }[] {
    return this.#steps
      .filter(({ ofTask }) => ofTask)
      .flatMap(({ words, folder }) => words.slice(words[0]?.includes('/') ? 0 : 1).map((word) => ({ word, folder })));
  }

  #scriptFilesOf(step: TracedCall, packages: string[]): string[] {
    const recipes = recipeFiles.get(step.words[0] ?? '');
    if (recipes) return recipes.map((name) => posix.join(step.folder, name));
    const manifests = manifestsOf(step, packages);
    if (manifests.length > 0) return manifests;
    return usesOf(step)
      .filter(({ word, how }) => how === 'executed' && ['', '.sh', '.bash'].includes(posix.extname(word)))
      .flatMap((use) =>
        pathsOf(step, use.word).filter((path) => decidesResult(path, use, { ...step, product: false })),
      );
  }

  #callsWithin({ path, from }: ScriptFile, text: string | undefined): TracedCall[] {
    if (text === undefined) return [];
    const home = posix.dirname(path);
    if (posix.basename(path) !== 'package.json') {
      // A test script calls the program under test too, so here only a file's name can make it part of a check.
      const calls = callsIn(text.replace(/^\t[@-]+/gm, ''), from.folder);
      return calls.map((call) => ({ ...call, ofTask: false, byProject: false, home }));
    }
    const { scripts, entryPoints } = readPackage(text);
    for (const entry of entryPoints) this.#entryPoints.add(posix.join(home, entry));
    const asked = from.words.flatMap((word) =>
      /^(?:ci|i|install)$/.test(word) ? installScripts : word === 't' ? 'test' : word,
    );
    return scriptsCalled(scripts, asked).flatMap(([name, script]) => {
      const byProject = from.byProject || isNamedLikeCheck(name);
      return callsIn(script, home).map((call) => ({ ...call, ofTask: from.ofTask, byProject, home }));
    });
  }
}

/** Paths that leave the repository are dropped. */
function pathsOf({ folder, home }: TracedCall, word: string): string[] {
  const paths = [folder, home].flatMap((base) => spellingsOf(word).map((spelling) => posix.join(base, spelling)));
  return [...new Set(paths)].filter((path) => !path.startsWith('..') && !/^\.\/?$/.test(path));
}
