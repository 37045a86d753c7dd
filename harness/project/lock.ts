import { appendFileSync, closeSync, openSync } from 'node:fs';
import { makeCacheRoot, Stores } from '../../workers/git/stores.ts';
import { tryLock } from '../../workers/lib/files.ts';
import { sandboxStateIn } from '../../workers/sandbox/owner.ts';
import { markVariable } from '../../workers/sandbox/processes.ts';
import type { Project } from './project.ts';
import { lockFile, trustFile } from './trust.ts';

/** A project that this process alone may write to. */
export interface LockedProject extends Project {
  release(): void;
}

/** Undefined if another process has it. */
export function tryLockProject(project: Project): LockedProject | undefined {
  appendFileSync(trustFile(project), '');
  const fd = openSync(lockFile(project), 'a');
  if (!tryLock(fd)) {
    closeSync(fd);
    return undefined;
  }
  // git carries the sandboxes' mark, so that one that outlives a kill is ended before recovery looks at its work.
  makeCacheRoot();
  const env = { [markVariable]: sandboxStateIn(project.stores.dir).id };
  return {
    ...project,
    git: project.git.with({ env }),
    stores: new Stores(project.stores.dir, env),
    release: () => closeSync(fd),
  };
}
