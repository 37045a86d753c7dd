// Of what was written in an agent's round and is in no commit, tells the agent's own writing from the output of tools.
import { posix } from 'node:path';
import type { LeftOut } from '../../git/workspace.ts';
import { groupBy } from '../../lib/collections.ts';
import { isSource } from '../../lib/source-files.ts';
import { firstFew, oneLine } from '../../lib/text.ts';
import { matcher } from '../globs.ts';
import { isGenerated, isLockFile } from './generated.ts';
import type { Request } from './request.ts';

/** Running the tests writes these, in a clean checkout too. */
export const isToolOutput = matcher([
  '**/{node_modules,__pycache__,.venv,.pnpm-store,.*cache,coverage,coverage.*,.coverage*,htmlcov,junit*.xml,.nyc_output,target,*.log,*.pyc,*.tsbuildinfo}',
]);

const isBuilt = matcher([
  '**/{build,dist,out,_build,obj,.output,.vite,.yarn,.dart_tool,.bundle,.kotlin,test-results,playwright-report}',
]);

/** What compilers put in place of a source file's extension. */
const compiled = /(?:\.d)?\.(?:[cm]?js|css|map|so|beam)(?:\.map)?$|\.d\.[cm]?ts(?:\.map)?$/;

/** Nobody writes more files than this into one ignored folder by hand. */
const mostByHand = 50;

export function isOutput(path: string): boolean {
  return isToolOutput(path) || isGenerated(path) || isBuilt(path) || isLockFile(path);
}

/** Those that the task names come first. `tracked` are the files of the work. */
export function writtenByAgent(all: LeftOut[], tracked: string[], request: Request): LeftOut[] {
  const ignored = all.filter(({ why }) => why === 'ignored');
  const sources = new Set(ignored.length > 0 ? tracked.filter(isSource).map((path) => posix.parse(path).name) : []);
  const isMade = ({ path, why, now }: LeftOut): boolean =>
    now === 'rewritten' ||
    (why === 'ignored' && compiled.test(path) && sources.has(posix.basename(path).replace(compiled, '')));
  const inBuiltFolder = new Set(
    [...groupBy(ignored, ({ place }) => place).values()]
      .filter((files) => files.length > mostByHand || files.filter(isMade).length * 2 >= files.length)
      .flat(),
  );
  // A file that the task names is missed even if the agent has deleted it since, or if a source file has its name.
  const named = all.filter(
    (file) => isNamed(file.path, request) && !isToolOutput(file.path) && !(isMade(file) && isOutput(file.path)),
  );
  const others = all.filter(
    (file) => file.why === 'put_back' || (file.now === 'there' && !inBuiltFolder.has(file) && !isOutput(file.path)),
  );
  return [...new Set([...named.filter(({ now }) => now !== 'rewritten'), ...others])];
}

/** Those that the task names, and that no build would make. */
export function askedFor(paths: string[], request: Request): string[] {
  const isScript = (path: string): boolean => isSource(path) && !isGenerated(path) && !isToolOutput(path);
  return paths.filter((path) => isNamed(path, request) && (!isOutput(path) || isScript(path)));
}

export function describeLeftOut(paths: string[]): string[] {
  if (paths.length === 0) return [];
  const why = 'nothing lands in an ignored path, a submodule or a file that came with the task';
  return [`The change lacks what the agent wrote in ${oneLine(firstFew(paths, 5), 300)}: ${why}.`];
}

/** By its own name, or by that of a folder that it is in. */
function isNamed(path: string, request: Request): boolean {
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  if (path === folder) return request.namesFolder(folder);
  return request.namesFile(path) || (folder !== '' && request.namesWholeFolder(folder));
}
