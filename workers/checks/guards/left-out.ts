// What an agent wrote that no commit can hold: files that git ignores, and those inside a submodule.
import { matcher } from '../globs.ts';
import { isGenerated, isLockFile } from './generated.ts';
import type { Request } from './request.ts';

/** Running the tests writes these, in a clean checkout too. */
export const isToolOutput = matcher([
  '**/{node_modules,__pycache__,.venv,.pnpm-store,.*cache,coverage,.coverage,.nyc_output,target,*.log,*.pyc,*.tsbuildinfo}',
]);

const isBuilt = matcher(['**/{build,dist,out}']);

/** A folder's path ends with a slash. */
function isNamed(path: string, request: Request): boolean {
  return path.endsWith('/') ? request.namesFolder(path) : request.namesFile(path);
}

/** Those that the task names, and that no build would make. */
export function askedFor(paths: string[], request: Request): string[] {
  return paths.filter((path) => isNamed(path, request) && !isOutput(path));
}

/** Those that the task names, and then single files that no tool is known to write. */
export function worthTelling(paths: string[], request: Request): string[] {
  const files = paths.filter((path) => !path.endsWith('/'));
  const named = files.filter((path) => isNamed(path, request));
  return [...new Set([...askedFor(paths, request), ...named, ...files.filter((path) => !isOutput(path))])];
}

function isOutput(path: string): boolean {
  return isToolOutput(path) || isGenerated(path) || isBuilt(path) || isLockFile(path);
}
