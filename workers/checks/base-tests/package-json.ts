import { posix } from 'node:path';
import { isRecord } from '../../lib/json.ts';
import { matcher } from '../globs.ts';
import type { Call } from './calls.ts';
import { keysAt, type ManifestEdit, type Table, valueAt } from './tables.ts';

export const installScripts = ['install', 'prepare', 'prepublish', 'dependencies'];

const runnerKeys = 'jest mocha ava vitest tap jasmine babel c8 nyc wireit config workspaces packageManager'.split(' ');
const dependencyKeys = ['dependencies', 'devDependencies', 'optionalDependencies', 'overrides', 'resolutions'];
const runners = 'node npm npx sh jest mocha ava vitest tap tape jasmine uvu tsx ts-node c8 nyc chai expect'.split(' ');

/** Any version that is not a range or a tag of the package itself: `file:`, `npm:other`, `user/repository`. */
const replacementSource = /^(?!catalog:).*[:/]|^\./;

const packageManager = /^(?:npm|yarn|pnpm|bun|run-s|run-p|npm-run-all|turbo|lerna|nx)$/;
const acrossPackages =
  /^(?:turbo|lerna|nx|workspaces?|(?:-[wrCF]|--?ws|--(?:workspaces?|recursive|filter|prefix|cwd|dir))(?:=.*)?)$/;

/** Where a manifest stands: `new package` if the base has nothing in its folder. */
export type ManifestPlace = 'known' | 'new package' | 'new in an old folder';

export function restorePackage(draft: ManifestEdit, place: ManifestPlace): void {
  const { base, next } = draft;
  for (const key of runnerKeys) draft.restore([key]);

  const old = keysAt(base, ['scripts']);
  const all = [...old, ...keysAt(next, ['scripts'])];
  const hooked = [...all, ...installScripts, 'test'].flatMap((name) => [`pre${name}`, `post${name}`]);
  const oldText = JSON.stringify(base.scripts ?? {});
  for (const name of all) {
    // `run-s test:*` would pick up a new `test:first`.
    const matchesWildcard = name.includes(':') && oldText.includes(`${name.split(':')[0]}:*`);
    if (old.includes(name) || matchesWildcard || [...hooked, ...installScripts].includes(name))
      draft.restore(['scripts', name]);
  }
  // A new package's tests are left out, and most runners fail when they find none.
  if (place === 'new package' && all.includes('test')) draft.set(['scripts', 'test'], 'exit 0');
  // `cd folder && npm test` used to reach the manifest above.
  if (place === 'new in an old folder') draft.restore(['scripts', 'test']);

  for (const name of runners) {
    if (valueAt(base, ['bin', name]) === undefined) draft.restore(['bin', name]);
    for (const key of dependencyKeys) {
      if (replacementSource.test(String(valueAt(next, [key, name]) ?? ''))) draft.restore([key, name]);
    }
  }
}

export function parsePackage(text: string): Table {
  const parsed: unknown = JSON.parse(text);
  if (!isRecord(parsed)) throw new TypeError('package.json does not hold an object.');
  return parsed;
}

/** Nothing, for a manifest that npm could not read either. */
export function readPackage(text: string): { scripts: Record<string, string>; entryPoints: string[] } {
  try {
    const { scripts, main, bin } = parsePackage(text);
    return {
      scripts: Object.fromEntries(Object.entries(scripts ?? {}).map(([name, script]) => [name, String(script)])),
      entryPoints: [main, ...(isRecord(bin) ? Object.values(bin) : [bin])].filter((path) => typeof path === 'string'),
    };
  } catch {
    return { scripts: {}, entryPoints: [] };
  }
}

/** The manifests whose scripts a call may run. `packages` are the folders of a monorepo that matter. */
export function manifestsOf({ words, folder }: Call, packages: string[]): string[] {
  const [path = '', ...rest] = words;
  const program = posix.basename(path);
  if (!packageManager.test(program) && !rest.includes('--run')) return [];
  const others = [program, ...rest].some((word) => acrossPackages.test(word)) ? packages : [];
  return [folder, ...others].map((each) => posix.join(each, 'package.json'));
}

/** The scripts that a package manager runs when given these words, their hooks included. */
export function scriptsCalled(scripts: Record<string, string>, words: string[]): [name: string, script: string][] {
  const names = [...words, ...namesWithin(words)];
  const isCalled = matcher(names.flatMap((name) => [name, `pre${name}`, `post${name}`]));
  return Object.entries(scripts).filter(([name]) => isCalled(name));
}

/** Turborepo also takes `package#script`, and Nx `--targets=one,two` and `run package:script:configuration`. */
function namesWithin(words: string[]): string[] {
  if (!words.some((word) => posix.basename(word) === 'nx')) return words.flatMap((word) => word.split('#').slice(1));
  return words.flatMap((word, at) => {
    if (words[at - 1] !== 'run') return word.replace(/^(?:-t|--targets?)=/, '').split(',');
    // A script's own name may hold colons too.
    const parts = word.split(':').slice(1);
    return parts.map((_, last) => parts.slice(0, last + 1).join(':'));
  });
}
