// Runs before the integration tests, however vitest was started, since they run the code in dist/.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

export function setup(project: TestProject): void {
  // It names a build that was made elsewhere.
  if (process.env.NIGHTJAR_TEST_CLI) return;
  buildIfStale(project.config.root);
  project.onTestsRerun(() => buildIfStale(project.config.root));
}

export function buildIfStale(root: string): void {
  if (isFresh(root)) return;
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [tsc, '--noCheck'], { cwd: root, stdio: 'inherit' });
}

/** Whether dist/ has a file for each source and no other, none of them older than its source or tsconfig.json. */
function isFresh(root: string): boolean {
  const changedAt = (path: string) => statSync(join(root, path), { throwIfNoEntry: false })?.ctimeMs ?? 0;
  const filesIn = (folder: string, name: RegExp) =>
    (existsSync(join(root, folder)) ? readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }) : [])
      .filter((path) => name.test(path))
      .map((path) => join(folder, path));

  const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
  const sources: string[] = include.flatMap((folder: string) => filesIn(folder, /(?<!\.d)\.ts$/));
  const isBuilt = (source: string) =>
    changedAt(join('dist', source.replace(/ts$/, 'js'))) >= Math.max(changedAt(source), changedAt('tsconfig.json'));
  return sources.every(isBuilt) && filesIn('dist', /\.js$/).length === sources.length;
}
