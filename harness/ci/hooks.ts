// The git hooks that a project commits: husky's, simple-git-hooks' and lefthook's. And its usual scripts.
import { posix } from 'node:path';
import { scriptsIn } from '../project/package-scripts.ts';
import type { ProjectFiles } from '../project/project-files.ts';
import { at, bounded, list, table, text, texts, yamlIn } from './config.ts';
import { overFiles, pathspecs } from './hook-files.ts';
import { folderAt } from './shell.ts';
import type { Job, Script } from './steps.ts';

const gates = ['pre-commit', 'pre-push'];

/** husky puts node_modules/.bin on PATH. */
const withPackages = (command: string): string =>
  /^(?:(?:npx|npm|pnpm|yarn|bunx?|node|make|cargo|go|(?:ba)?sh)\b|\.)/.test(command) ? command : `npx ${command}`;

export async function husky(files: ProjectFiles, path: string): Promise<Job[]> {
  const script = bounded(await files.read(path)).replace(/^\. .*husky\.sh"?$/m, '');
  return [{ name: '', scripts: [{ text: script, folder: folderAt(posix.dirname(path), '..'), wrap: withPackages }] }];
}

export async function manifestHooks(files: ProjectFiles, path: string): Promise<Job[]> {
  const manifest = yamlIn(await files.read(path));
  const hooks = at(manifest, 'husky', 'hooks') ?? manifest['simple-git-hooks'] ?? manifest.gitHooks;
  return gates.map((name) => ({ name, scripts: [{ text: text(at(hooks, name)), folder: '', wrap: withPackages }] }));
}

const usualNames = [
  'lint',
  'typecheck',
  'type-check',
  'check-types',
  'types',
  'check:types',
  'test:types',
  'lint:types',
  'format:check',
  'format-check',
  'fmt:check',
  'fmt-check',
  'format',
  'fmt',
];
const lockFiles = { pnpm: 'pnpm-lock.yaml', yarn: 'yarn.lock', bun: 'bun.lock' };

export const managerOf = (files: ProjectFiles): string =>
  Object.entries(lockFiles).find(([, file]) => files.has(file))?.[0] ?? 'npm';

/** The checks of a project whose CI is not in the repository, or cannot be read. */
export async function usualScripts(files: ProjectFiles, path: string): Promise<Job[]> {
  const source = bounded(await files.read(path));

  const isManifest = path === 'package.json';
  const run = isManifest ? `${managerOf(files)} run` : path === 'Makefile' ? 'make' : 'just';
  const names = usualNames.filter((name) =>
    isManifest ? scriptsIn(source)[name] : `\n${source}`.includes(`\n${name}:`),
  );
  const hasCheck = names.some((name) => /^f.*check$/.test(name));
  return names.flatMap((name) =>
    hasCheck && /^(?:format|fmt)$/.test(name) ? [] : { name, scripts: [{ text: `${run} ${name}`, folder: '' }] },
  );
}

export async function lefthook(files: ProjectFiles, path: string): Promise<Job[]> {
  const config = yamlIn(await files.read(path));
  const fileList = / *["']?\{(?:staged_|push_|all_)?files\}["']?/g;
  const scriptsOf = (group: unknown): Script[] =>
    [...Object.values(table(at(group, 'commands'))), ...list(at(group, 'jobs'))].map(table).flatMap((job) => {
      if (job.group) return scriptsOf(job.group);
      const run = text(job.run);
      const excluded = texts(job.exclude)
        .flatMap(pathspecs)
        .map((glob) => `:(exclude)${glob.replace(':(glob)', '')}`);
      const over = overFiles({ globs: [...texts(job.glob).flatMap(pathspecs), ...excluded] });
      return {
        text: run.replace(fileList, '') || text(job.script),
        shown: run || text(job.script),
        folder: folderAt('', text(job.root)),
        why: /^true$/i.test(text(job.skip)) ? 'conditional' : undefined,
        wrap: run.search(fileList) < 0 ? undefined : over,
      };
    });
  return gates.map((name) => ({ name, scripts: scriptsOf(config[name]) }));
}
