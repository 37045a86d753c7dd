import { closeSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Stores } from '../../workers/git/stores.ts';
import { ownerAt } from '../../workers/sandbox/owner.ts';
import { markVariable } from '../../workers/sandbox/processes.ts';
import type { Project } from '../queue/project.ts';

// This release of the package ships no types.
const { tryLock } = createRequire(import.meta.url)('fs-native-extensions') as { tryLock(fd: number): boolean };

/** A project that this process alone may write to. */
export interface HeldProject extends Project {
  release(): void;
}

/** The system keeps the lock and releases it when the process ends, however it ends, so it is never stale. */
export function tryHold(project: Project): HeldProject | undefined {
  const fd = openSync(join(project.commonDir, 'nightjar.lock'), 'a');
  if (!tryLock(fd)) {
    closeSync(fd);
    return undefined;
  }
  // git carries the sandboxes' mark, so that one that outlives a kill is ended before recovery looks at its work.
  const env = { [markVariable]: ownerAt(project.stores.dir).id };
  return {
    ...project,
    git: project.git.with({ env }),
    stores: new Stores(project.stores.dir, env),
    release: () => closeSync(fd),
  };
}
