// What a change does to the settings of linters and formatters, and the same change without that.

import { posix } from 'node:path';
import { isPresent } from '../../git/blobs.ts';
import { parents, readablePath } from '../../git/paths.ts';
import type { Stores } from '../../git/stores.ts';
import { changesBetween, overlay } from '../../git/trees.ts';
import { matcher } from '../globs.ts';
import { isFixture } from '../guards/generated.ts';
import { asInBase, restoredManifests } from './base-tests.ts';
import { type ChangeToScripts, calledScripts } from './called-scripts.ts';
import type { Call } from './calls.ts';
import { ChangedTree } from './changed-tree.ts';
import { restorerOf } from './manifests.ts';
import { recipeFiles } from './scripts.ts';

const isSettings = matcher([
  '**/.{eslint,prettier,stylelint,oxlint,oxfmt,markdownlint,markdownlint-cli2,jscpd,jshint,remark}{rc,ignore,}{,.*}',
  '**/{eslint,prettier,stylelint,knip,xo,oxlint}.config.*',
  '**/{.,}{biome,knip,dprint,deno,turbo,nx,pyrightconfig,jsconfig,tsconfig,tsconfig.*,eslint-suppressions}.{json,jsonc}',
  '**/{eslint-config,eslint-config-*,config-eslint,prettier-config,typescript-config,tsconfig,.dependency-cruiser.*}',
  '**/{.,}{ruff.toml,mypy.ini,pylintrc,flake8,isort.cfg,bandit,codespellrc,noxfile.py,pre-commit-config.yaml}',
  '**/{.,}{clippy.toml,rustfmt.toml,golangci.*,staticcheck.conf,revive.toml,rubocop*.yml,shellcheckrc,yamllint*}',
  '**/{.,}{checkstyle*.xml,spotbugs*.xml,pmd*.xml,detekt*.yml,phpstan*.neon*,phpcs.xml*,clang-{format,tidy}}',
  '**/{.editorconfig,.gitignore,.ignore,.cargo/config,.cargo/config.toml,*.mk}',
]);
const settingsFlag = /^(?:-[cp]|--(?:config(?:-file|-path)?|project|ignore-path|rcfile|settings-path))$/;

export interface LintSettings {
  /** Scripts that the commands run, and that the change alters. */
  scripts: string[];
  /** The files that it alters and that may set those commands up. */
  restored: string[];
  /** The change with those files as they were, in whole or in part. */
  tree: string;
}

/** `placed` are the paths of the task's own files, which stay as they are. */
export async function withBaseLintSettings(
  stores: Stores,
  commands: string[],
  change: ChangeToScripts & { placed: string[] },
): Promise<LintSettings> {
  const { from, to, mayChange, placed } = change;
  const git = stores.private;
  const called = await Promise.all(commands.map((command) => calledScripts(git, command, change)));
  const altered = [...new Set(called.flatMap((each) => each.altered))].filter((name) => !placed.includes(name));
  const named = called.flatMap(({ calls }) => calls).flatMap(settingsNamedBy);
  // Most edits to a makefile are for its other targets.
  const recipes = altered.filter((name) => [...recipeFiles.values()].flat().includes(posix.basename(name)));

  const changedTree = new ChangedTree(git, to, await changesBetween(git, from, to));
  // A package that comes or goes brings or takes its own settings.
  const packages = changedTree.files
    .filter(({ name, before, after }) => restorerOf(name) && isPresent(before) !== isPresent(after))
    .map(({ name }) => posix.dirname(name));
  const basePaths = packages.length > 0 ? await changedTree.basePaths() : [];
  const gone = changedTree.files.filter(({ after }) => !isPresent(after)).map(({ name }) => name);
  const whole = packages.filter((folder) =>
    basePaths.every((path) => !path.startsWith(`${folder}/`) || gone.includes(path)),
  );
  const isExempt = matcher(mayChange);
  const files = changedTree.files.filter(
    ({ name }) =>
      !isExempt(name) && !placed.includes(name) && !isFixture(name) && !parents(name).some((at) => whole.includes(at)),
  );
  const manifests = files.filter(({ name }) => restorerOf(name));
  const entries = [
    ...files
      .filter(({ name }) => !restorerOf(name) && (isSettings(name) || named.includes(name) || recipes.includes(name)))
      .map(asInBase),
    ...(await restoredManifests(git, changedTree, manifests, 'lint')),
  ];
  return {
    scripts: altered.filter((name) => !recipes.includes(name)),
    restored: entries.map(({ path }) => readablePath(path)).sort(),
    tree: await overlay(stores, to, entries),
  };
}

function settingsNamedBy({ words, folder }: Call): string[] {
  const parts = words.flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
  return parts.filter((_, at) => settingsFlag.test(parts[at - 1] ?? '')).map((path) => posix.join(folder, path));
}
