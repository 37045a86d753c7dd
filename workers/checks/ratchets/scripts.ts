// What a ratchet measures with may not change. Putting it back for one measurement would not do: the edit would land,
// and disable the ratchet for every later change.
import { posix } from 'node:path';
import { isPresent, textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { parents, readablePath } from '../../git/paths.ts';
import { changesBetween } from '../../git/trees.ts';
import type { Failure } from '../../protocol/outcomes.ts';
import type { RatchetSpec } from '../../protocol/ratchets.ts';
import { type Call, callsIn } from '../base-tests/calls.ts';
import { manifestsOf, readPackage, scriptsCalled } from '../base-tests/package-json.ts';
import { maxCallDepth, recipeFiles, spellingsOf, usesOf } from '../base-tests/scripts.ts';
import { matcher } from '../globs.ts';

/** A file, or one script of a package.json. */
interface Script {
  path: string;
  script?: string;
  text: string;
}

const takesProgramFile = /^(?:[gm]?awk|sed|[ef]?grep|rg|jq|make)$/;

/** Fails a change to a script that a ratchet's command runs, unless the task may change it. */
export async function guardRatchetScripts(
  git: Git,
  ratchets: RatchetSpec[],
  { from, to, mayChange }: { from: string; to: string; mayChange: string[] },
): Promise<Failure | undefined> {
  const commands = ratchets.filter((ratchet) => 'command' in ratchet);
  if (commands.length === 0) return undefined;
  const scope = { isExempt: matcher(mayChange), packages: await editedPackages(git, from, to) };
  for (const ratchet of commands) {
    const [before, after] = await Promise.all([
      scriptsOf(git, from, ratchet.command, scope),
      scriptsOf(git, to, ratchet.command, scope),
    ]);
    const changed = [...before.keys(), ...after.keys()].find((name) => before.get(name) !== after.get(name));
    if (changed === undefined) continue;
    return { reason: 'tampered', problem: { kind: 'ratchet_script', ratchet: ratchet.name, script: changed } };
  }
  return undefined;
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

/** The text of each, by a name that a sentence can use. What only an exempt file calls is exempt with it. */
async function scriptsOf(
  git: Git,
  commit: string,
  command: string,
  { isExempt, packages }: { isExempt: (path: string) => boolean; packages: string[] },
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  let calls = callsIn(command, '.').map((call) => ({ ...call, home: '.' }));
  for (let depth = 0; depth < maxCallDepth && calls.length > 0; depth += 1) {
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
  return found;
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
