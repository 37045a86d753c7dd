import { posix } from 'node:path';
import type { Call } from './calls.ts';

const interpreter = /^(?:node|tsx|ts-node|bun|deno|python[\d.]*|(?:ba|z|da)?sh|ruby|perl|php|go|source|\.)$/;
const runner = /^(?:pytest|unittest|mocha|_mocha|jest|vitest|ava|tap|tape|uvu|jasmine|bats|playwright|karma)$/;
const loadingFlag =
  /^(?:-r|-c|--require|--import|--loader|--config|--config-file|--env-file|--setup\w*|--test-reporter)$/;

const testName = /(?:^|[^a-z]|run|unit|self|all)(?:tests?|specs?)(?:[^a-z]|$)/i;
const checkName = /(?:^|[^a-z])(?:checks?|verify|smoke|repro|ci|e2e|acceptance|assert)(?:[^a-z]|$)/i;
const answerName = /expected|golden/i;
const productFolder = /(?:^|\/)(?:src|lib|app|bin|cmd|pkg|internal)\//;

/** The files in which a program looks for its recipes. */
export const recipeFiles = new Map([
  ['make', ['Makefile', 'makefile', 'GNUmakefile']],
  ['just', ['justfile', 'Justfile', '.justfile']],
]);

/** Scripts that call scripts are followed this far, which also ends a cycle. */
export const maxCallDepth = 5;

/** The files that a word may mean, since Node lets the extension be left out. */
export function spellingsOf(word: string): string[] {
  return posix.extname(word) ? [word] : [word, `${word}.js`];
}

/** False for a file that no command could make part of the checks, which saves reading any script. */
export function mayDecideResult(path: string): boolean {
  if (testName.test(posix.basename(path)) || answerName.test(path)) return true;
  return !productFolder.test(path) && !/\.(?:md|rst)$/.test(path);
}

export function isNamedLikeCheck(name: string): boolean {
  return testName.test(name) || checkName.test(name);
}

/** A file that a call runs or loads, as written. */
interface Use {
  word: string;
  how: 'executed' | 'configures' | 'given to a runner' | 'compared';
}

export function usesOf({ words }: Call): Use[] {
  const [first = '', ...rest] = words.flatMap((word) => (/^--[\w-]+=/.test(word) ? word.split('=') : [word]));
  const program = posix.basename(first);
  const runsTests = runner.test(program) || rest.includes('--test') || runner.test(rest[rest.indexOf('-m') + 1] ?? '');
  const uses: Use[] = first.includes('/') ? [{ word: first, how: 'executed' }] : [];
  for (const [at, word] of rest.entries()) {
    const flag = rest[at - 1] ?? '';
    if (word.startsWith('-')) continue;
    if (program === 'diff' || program === 'cmp') uses.push({ word, how: 'compared' });
    else if (loadingFlag.test(flag) && (runsTests || interpreter.test(program))) uses.push({ word, how: 'configures' });
    else if (runsTests) uses.push({ word: word.replace(/::.*/, ''), how: 'given to a runner' });
    else if (interpreter.test(program) && word !== 'run') {
      // What follows the script is the script's own input.
      return [...uses, { word: flag === '-m' ? `${word.replaceAll('.', '/')}.py` : word, how: 'executed' }];
    }
  }
  return uses;
}

interface UseContext {
  examined: boolean;
  /** Called by `setup` or `suite` themselves, or by a package's script on their behalf. */
  byProject: boolean;
  /** A package's entry point, or a program whose output the task's test examines. */
  product: boolean;
}

/** Whether the file at `path` decides whether a check passes, as opposed to being the code under test. */
export function decidesResult(path: string, { word, how }: Use, { examined, byProject, product }: UseContext): boolean {
  if (!mayDecideResult(path)) return false;
  switch (how) {
    case 'configures':
      return !product;
    case 'compared':
      return answerName.test(path);
    case 'given to a runner':
      return isNamedLikeCheck(word);
    case 'executed':
      if (testName.test(posix.basename(path))) return true;
      return !examined && !product && (byProject || checkName.test(path));
  }
}
