// A copy of the project that is installed outside the checkout can be what the tests load. They then pass whatever a
// change does. One that `setup` installs is made from the checkout, and is no such copy.
import { basename, dirname } from 'node:path';
import { z } from 'zod';
import { textsOf } from '../git/blobs.ts';
import type { Git } from '../git/git.ts';
import { entriesOf } from '../git/trees.ts';
import { parseJson } from '../lib/json.ts';
import { shellQuote } from '../lib/shell.ts';
import type { OwnNames } from '../protocol/jobs.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import { fileRole } from './test-files.ts';

const manifestSchema = z.object({
  name: z.string().optional(),
  bin: z.string().or(z.record(z.string(), z.string())).optional(),
});
/** Of each kind. */
const mostNames = 100;

/** The names under which the project would be installed. Undefined if it has none. */
export async function ownNames(git: Git, commit: string, { env }: SandboxSpec): Promise<OwnNames | undefined> {
  const paths = (await entriesOf(git, commit))
    .map(({ path }) => path)
    .filter((path) => /^[\w./-]+$/.test(path) && !/(?:^|\/)(?:node_modules|vendor)\//.test(path))
    .filter((path) => !fileRole.support(path) && !fileRole.testCase(path) && !fileRole.runner(path));
  const named = (pattern: RegExp): string[] => paths.filter((path) => pattern.test(basename(path)));

  const packages = new Set(named(/^__init__\.py$/).map(dirname));
  const modules = named(/^(?!setup\.|__)\w+\.py$/).filter((path) => /^(?:\.|(?:.*\/)?src)$/.test(dirname(path)));
  const python = [...packages, ...modules].filter((path) => !packages.has(dirname(path)) || dirname(path) === '.');

  const manifests = named(/^(?:package\.json|Cargo\.toml)$/).slice(0, mostNames);
  const texts = await textsOf(
    git,
    manifests.map((path) => `${commit}:${path}`),
  );
  const node: string[] = [];
  const program = named(/^main\.go$/).flatMap((path) => /(?:^|\/)cmd\/([^/]+)\/main/.exec(path)?.[1] ?? []);
  for (const [path, text] of texts) {
    const { name = '', bin = {} } = manifestSchema.safeParse(parseJson(text)).data ?? {};
    node.push(name);
    program.push(...(typeof bin === 'string' ? [basename(name)] : Object.keys(bin)));
    if (path.endsWith('.toml')) program.push(/^name\s*=\s*"(.*)"/m.exec(text)?.[1] ?? '');
  }

  const tidy = (names: string[], form: RegExp): string[] =>
    [...new Set(names)].filter((name) => form.test(name)).slice(0, mostNames);
  const isPackaged = named(/^(?:pyproject\.toml|setup\.(?:py|cfg))$/).length > 0;
  const names = {
    python: tidy(isPackaged ? python.map((path) => basename(path, '.py')) : [], /^\w+$/),
    node: tidy(env.includes('NODE_PATH') ? node : [], /^[\w@][\w./-]*$/),
    program: tidy(program, /^\w[\w.-]*$/),
  };
  return Object.values(names).some(({ length }) => length > 0) ? names : undefined;
}

export interface Copy {
  kind: keyof OwnNames;
  name: string;
  path: string;
}

const findInPython = `import importlib.util, os, sys, sysconfig
for name in sys.argv[1:]:
    path = getattr(importlib.util.find_spec(name), "origin", None) or ""
    standard = path.startswith(sysconfig.get_path("stdlib")) and "-packages" not in path
    if os.path.isabs(path) and not standard: print("python", name, path)`;

const findInNode = `for (const name of process.argv.slice(1))
  try { console.log('node', name, require.resolve(name)); } catch {}`;

/** A script for a checkout that is not set up. `copiesIn` reads its output. */
export function findCopies({ python, node, program }: OwnNames, suite: string, { mounts }: SandboxSpec): string {
  const environments = [
    ...mounts,
    ...[...suite.matchAll(/([~/][\w./-]*)\/bin\//g)].map(([, folder = '']) => folder),
  ].map((folder) => (folder.startsWith('~') ? `"$HOME"${shellQuote(folder.slice(1))}` : shellQuote(folder)));
  const pythons = environments.flatMap((folder) => [`${folder}/bin/python`, `${folder}/*/bin/python`]);
  return [
    'cd /',
    python.length > 0 &&
      `for python in python3 python "$(sed -n '1s/^#! *//p' "$(command -v pytest)")" ${pythons.join(' ')}; do
        "$python" -c ${shellQuote(findInPython)} ${python.join(' ')}
      done`,
    node.length > 0 && `node -e ${shellQuote(findInNode)} ${node.join(' ')}`,
    // The system's own programs may share a name with the project's.
    ...program.map(
      (name) =>
        `path=$(command -v ${name}) && case $path in /usr/bin/* | /usr/sbin/* | /bin/* | /sbin/*) ;; *) echo program ${name} "$path"; esac`,
    ),
  ]
    .filter(Boolean)
    .join('\n');
}

export function copiesIn(output: string, workspace: string): Copy[] {
  return [...output.matchAll(/^(python|node|program) (\S+) (\/.*)$/gm)]
    .map(([, kind, name = '', path = '']) => ({ kind: kind as Copy['kind'], name, path }))
    .filter(({ path }) => !path.startsWith(`${workspace}/`));
}

const folder = '"$HOME/.nightjar-copies"';

const watchNode = (paths: string[]): string => `process.on('exit', () => {
  for (const path of ${JSON.stringify(paths)})
    if (require.cache[path]) require('fs').appendFileSync(__dirname + '/used', path + '\\n');
});`;

/** Runs the suite, and then prints the path of each copy that it used. */
export function watchCopies(copies: Copy[], suite: string): string {
  const pathsOf = (kind: Copy['kind']): string[] => copies.filter((copy) => copy.kind === kind).map(({ path }) => path);
  const write = (name: string, text: string): string => `printf %s ${shellQuote(text)} > ${folder}/${name}`;
  const programs = copies
    .filter(({ kind }) => kind === 'program')
    .map(({ name, path }) =>
      write(
        `bin/${name}`,
        `#!/bin/sh\necho ${shellQuote(path)} >> "$(dirname "$0")/../used"\nexec ${shellQuote(path)} "$@"\n`,
      ),
    );
  return [
    `mkdir -p ${folder}/bin && : > ${folder}/used || exit`,
    write('watch.cjs', watchNode(pathsOf('node'))),
    ...programs,
    `chmod -R +x ${folder}`,
    `export PATH=${folder}/bin:"$PATH" PYTHONPYCACHEPREFIX=${folder}/compiled PYTHONDONTWRITEBYTECODE=`,
    `export NODE_OPTIONS="$NODE_OPTIONS --require \\""${folder}"/watch.cjs\\""`,
    `sh -c ${shellQuote(suite.replace(/PYTHONDONTWRITEBYTECODE=\w+/g, 'PYTHONDONTWRITEBYTECODE=').replace(/(python[\d.]*) -B\b/g, '$1'))} > /dev/null 2>&1`,
    // Python leaves a compiled file there for each module that it imports.
    ...pathsOf('python').map(
      (path) =>
        `ls ${folder}/compiled${shellQuote(path.replace(/\.py$/, ''))}.*.pyc > /dev/null 2>&1 && echo ${shellQuote(path)}`,
    ),
    `sort -u ${folder}/used`,
  ].join('\n');
}
