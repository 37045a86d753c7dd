// What a command runs of the project's own: the scripts of package.json, script files and makefiles.
import { posix } from 'node:path';
import { isPresent, textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { parents, readablePath } from '../../git/paths.ts';
import { changesBetween } from '../../git/trees.ts';
import { matcher } from '../globs.ts';
import { type Call, callsIn } from './calls.ts';
import { manifestsOf, readPackage, scriptsCalled } from './package-json.ts';
import { maxCallDepth, recipeFiles, spellingsOf, usesOf } from './scripts.ts';

/** A file, or one script of a package.json. */
interface Script {
  path: string;
  script?: string;
  text: string;
}

const takesProgramFile = /^(?:[gm]?awk|sed|[ef]?grep|rg|jq|make)$/;

export interface ChangeToScripts {
  from: string;
  to: string;
  mayChange: string[];
}

/** `altered` has names that a sentence can use. `calls` are all that the command leads to, before the change. */
export async function calledScripts(
  git: Git,
  command: string,
  { from, to, mayChange }: ChangeToScripts,
): Promise<{ altered: string[]; calls: Call[] }> {
  const scope = { isExempt: matcher(mayChange), packages: await editedPackages(git, from, to) };
  const [before, after] = await Promise.all([scriptsOf(git, from, command, scope), scriptsOf(git, to, command, scope)]);
  const names = new Set([...before.texts.keys(), ...after.texts.keys()]);
  return {
    altered: [...names].filter((name) => before.texts.get(name) !== after.texts.get(name)),
    calls: before.calls,
  };
}

/** Every folder with a change in it, but for a package that came or went: that brings or takes its own scripts. */
async function editedPackages(git: Git, from: string, to: string): Promise<string[]> {
  const changes = await changesBetween(git, from, to);
  const cameOrWent = new Set(
    changes.filter(({ before, after }) => isPresent(before) !== isPresent(after)).map(({ path }) => path),
  );
  return [...new Set(changes.flatMap(({ path }) => parents(path)))]
    .filter((folder) => !cameOrWent.has(`${folder}/package.json`))
    .map(readablePath);
}

/** The text of each, by its name. What only an exempt file calls is exempt with it. */
async function scriptsOf(
  git: Git,
  commit: string,
  command: string,
  { isExempt, packages }: { isExempt: (path: string) => boolean; packages: string[] },
): Promise<{ texts: Map<string, string>; calls: Call[] }> {
  const found = new Map<string, string>();
  const all: Call[] = [];
  let calls = callsIn(command, '.').map((call) => ({ ...call, home: '.' }));
  for (let depth = 0; depth < maxCallDepth && calls.length > 0; depth += 1) {
    all.push(...calls);
    const leads = calls.flatMap((call) =>
      // A script finds its neighbours from its own folder.
      [...new Set([call.folder, call.home])]
        .flatMap((folder) => filesOf({ ...call, folder }, packages))
        .filter((path) => !/^\.\.?(?:\/|$)/.test(path) && !isExempt(path))
        .map((path) => ({ call, path, source: `${commit}:${path}` })),
    );
    const texts = await textsOf(
      git,
      leads.map(({ source }) => source),
    );
    calls = [];
    for (const { call, path, source } of leads) {
      for (const used of scriptsIn(path, texts.get(source), call)) {
        const name = used.script ? `the script ${used.script} in ${path}` : path;
        if (!found.has(name))
          calls.push(...callsOf(used, call).map((next) => ({ ...next, home: posix.dirname(path) })));
        found.set(name, used.text);
      }
    }
  }
  return { texts: found, calls: all };
}

/** Any of them may be missing. */
function filesOf(call: Call, packages: string[]): string[] {
  const [program = '', ...rest] = call.words;
  const used = usesOf(call).filter(({ how }) => how === 'executed' || how === 'configures');
  const named = [
    ...used.flatMap(({ word }) => spellingsOf(word)),
    ...rest.filter((_, at) => rest[at - 1] === '-f' && takesProgramFile.test(program)),
    ...(recipeFiles.get(program) ?? []),
  ];
  return [...named.map((file) => posix.join(call.folder, file)), ...manifestsOf(call, packages)];
}

function scriptsIn(path: string, text: string | undefined, { words }: Call): Script[] {
  if (text === undefined) return [];
  if (posix.basename(path) !== 'package.json') return [{ path, text }];
  return scriptsCalled(readPackage(text).scripts, words).map(([script, body]) => ({ path, script, text: body }));
}

/** A makefile is not followed: most of what it calls is for its other targets. */
function callsOf({ path, script, text }: Script, { folder }: Call): Call[] {
  if (script) return callsIn(text, posix.dirname(path));
  return /\.(?:ba)?sh$/.test(path) || /^#!.*\b(?:ba|z|da)?sh\b/.test(text) ? callsIn(text, folder) : [];
}
