import { createHash } from 'node:crypto';
import { basename, join, resolve } from 'node:path';
import { cacheRoot, Stores } from '../../workers/git/stores.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { Logs } from '../log/logs.ts';
import { readSettings } from '../settings/read-settings.ts';
import type { Settings } from '../settings/settings.ts';
import { defaultBranch, findRepository, type Repository } from './repository.ts';

/** A repository that has a nightjar.yaml. */
export interface Project extends Repository {
  settings: Settings;
  /** The target. */
  branch: string;
  /** Where the target is read from: the local branch, or the remote's as last fetched. */
  targetRef: string;
  logs: Logs;
  stores: Stores;
  /** For a scratch copy: the project that it was made from, which sandboxes must not see either. */
  original?: Project;
}

export async function openProject(folder: string, environment: 'required' | 'optional'): Promise<Project> {
  const repository = await findRepository(folder);
  const settings = readSettings(repository.root, { environment });
  const branch = settings.branch ?? (await defaultBranch(repository, settings.remote));
  if (!branch)
    throw new Refusal(
      'There is no branch called main or master. Set `branch:` in nightjar.yaml, or make a first commit.',
    );

  return {
    ...repository,
    settings,
    branch,
    targetRef: settings.remote ? `refs/remotes/${settings.remote}/${branch}` : `refs/heads/${branch}`,
    logs: new Logs(resolve(repository.root, settings.logs)),
    stores: new Stores(cacheFolder(repository)),
  };
}

/** Outside the repository, where a workspace would find its node_modules and .env. */
function cacheFolder({ commonDir }: Repository): string {
  const name = basename(commonDir.replace(/\/?\.git$/, '')).replace(/[^\w.-]/g, '_');
  const hash = createHash('sha256').update(commonDir).digest('hex').slice(0, 12);
  return join(cacheRoot(), `${name}-${hash}`);
}
