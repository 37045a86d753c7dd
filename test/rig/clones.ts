// A project that shares its state, and clones of it as a hosted runner would have them.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { withRemote } from './night.ts';
import { Scratch } from './scratch.ts';

export const sharing = { remote: 'origin', share_state: true };

/** Commits the settings and the tasks, and pushes them to a new remote. */
export async function publish(repo: Scratch): Promise<string> {
  repo.git('add', '--all');
  repo.git('commit', '--quiet', '--no-gpg-sign', '-m', 'Add tasks');
  const { remote } = withRemote(repo);
  await repo.nightjar('trust');
  return remote;
}

/** It has its own HOME, and of the remote only what a clone brings. */
export function freshClone(repo: Scratch): Scratch {
  const dir = mkdtempSync(join(repo.dir, 'runner-'));
  const [root, home] = [join(dir, 'repo'), mkdtempSync(join(dir, 'home-'))];
  repo.git('clone', '--quiet', '--no-local', '--template=', repo.targetRepository, root);
  const own = { root, home, env: { ...repo.env, HOME: home } };
  const clone: Scratch = Object.assign(Object.create(Scratch.prototype), repo, own);
  clone.nightjar = (...args) => {
    const run = Scratch.prototype.nightjar.apply(clone, args);
    onTestFinished(async () => {
      run.kill('SIGTERM');
      await run;
    });
    return run;
  };
  return clone;
}
