import { posix } from 'node:path';
import type { Git } from '../../git/git.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf } from '../../git/trees.ts';
import { matcher, placesOf } from '../globs.ts';

/** What builds, installs and test runs leave behind. Names that source folders also have count only at the root. */
export const isGenerated = matcher(
  Object.values({
    javascript: [
      '**/{node_modules,bower_components,.pnpm-store,.next,.nuxt,.svelte-kit,.turbo,.parcel-cache,.nyc_output}',
      '**/{*.min.js,*.min.mjs,*.min.css,*.bundle.js,*.js.map,*.css.map,*.tsbuildinfo,.eslintcache}',
      '{dist,packages/*/dist,.yarn/cache}',
    ],
    python: [
      '**/{__pycache__,.venv,site-packages,.tox,.nox,.pytest_cache,.mypy_cache,.ruff_cache,.hypothesis}',
      '**/{*.pyc,*.egg-info,pyvenv.cfg}',
      '{venv,build/lib}',
    ],
    coverage: ['coverage', '**/{htmlcov,lcov-report,lcov.info,coverage-final.json,.coverage,coverage.out}'],
    rust: ['**/target/{debug,release,.rustc_info.json,CACHEDIR.TAG}'],
    java: [
      '**/target/{classes,test-classes,surefire-reports}',
      '**/build/{classes,test-results}',
      '**/{.gradle,*.class}',
    ],
    native: ['**/{*.o,CMakeFiles,CMakeCache.txt}'],
  }).flat(),
);

/** A test of a resolver or a bundler needs such files as its input. */
export const isFixture = matcher(['**/{fixtures,__fixtures__,testdata}']);

export const isManifest = matcher([
  '**/{package.json,pnpm-workspace.yaml,pyproject.toml,setup.py,setup.cfg,requirements*.{txt,in},Pipfile,go.mod}',
  '**/{Cargo.toml,Gemfile,*.gemspec,pom.xml,build.gradle,build.gradle.kts,composer.json,*.csproj,mix.exs,pubspec.yaml}',
]);

export const isLockFile = matcher([
  '**/{*.lock,*.lockb,*.lockfile,*-lock.json,*-lock.yaml,*.lock.json,npm-shrinkwrap.json,go.sum,go.work.sum,pylock.toml}',
]);

/** The folders and files of output among `added`, but for places where `base` tracks such files already. */
export async function outputAmong(git: Git, base: string, added: string[]): Promise<string[]> {
  const suspects = added.filter((name) => isGenerated(name) && !isFixture(name));
  if (suspects.length === 0) return [];
  const tracked = (await entriesOf(git, base)).map(({ path }) => readablePath(path)).filter(isGenerated);
  const homes = new Set(tracked.map(homeOf));
  return [...new Set(suspects.filter((name) => !homes.has(homeOf(name))).map(outputOf))];
}

function outputOf(name: string): string {
  return placesOf(name).find(isGenerated) ?? name;
}

/** The folder of output that a file is in, or else its own folder. */
function homeOf(name: string): string {
  const output = outputOf(name);
  return output === name ? posix.dirname(name) : output;
}
