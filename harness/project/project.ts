import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { cacheRoot, makeCacheRoot, Stores } from '../../workers/git/stores.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { Logs } from '../log/logs.ts';
import { keepLogsPrivate } from '../log/private-logs.ts';
import { changedSince } from '../settings/fingerprint.ts';
import type { Reach } from '../settings/reach.ts';
import { readSettings } from '../settings/read-settings.ts';
import type { Settings } from '../settings/settings.ts';
import { defaultBranch, findRepository, type Repository } from './repository.ts';
import { howToRestoreInputs } from './saved-inputs.ts';
import { restoreState } from './saved-state.ts';
import { refuseUntrusted, untrustedReach } from './trust.ts';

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
  /** With `share_state`: exchanges the state with the remote now. In a run it rejects unless that still holds the queue. */
  share?(): Promise<void>;
}

type Environment = 'required' | 'optional';

/** Refuses settings that the user has not trusted. */
export async function openProject(folder: string, environment: Environment): Promise<Project> {
  const { project, untrusted } = await openUntrusted(folder, environment);
  refuseUntrusted(untrusted);
  return project;
}

/** The caller must not obey the `untrusted` settings. `scheduled` is the fingerprint of the job that started it. */
export async function openUntrusted(
  folder: string,
  environment: Environment,
  scheduled?: string,
): Promise<{ project: Project; untrusted: Reach[] }> {
  const repository = await findRepository(folder);
  const copy = !existsSync(join(repository.root, 'nightjar.yaml')) && (await howToRestoreInputs(repository));
  if (copy) throw new Refusal(`nightjar.yaml is gone. ${copy}`);
  const lenient = readSettings(repository.root, { environment: 'optional' });
  const isScheduled = scheduled !== undefined && changedSince(lenient, scheduled).length === 0;
  const untrusted = await untrustedReach(repository, isScheduled);
  // Every command reads these folders.
  if (untrusted.some(({ name }) => name === 'tasks' || name === 'logs')) refuseUntrusted(untrusted);
  // The user is not told to set a variable that untrusted settings may name.
  const settings = environment === 'optional' || untrusted.length > 0 ? lenient : readSettings(repository.root);
  const branch = settings.branch ?? (await defaultBranch(repository, settings.remote));
  if (!branch)
    throw new Refusal(
      'There is no branch called main or master. Set `branch:` in nightjar.yaml, or make a first commit.',
    );

  const project = {
    ...repository,
    settings,
    branch,
    targetRef: settings.remote ? `refs/remotes/${settings.remote}/${branch}` : `refs/heads/${branch}`,
    logs: new Logs(resolve(repository.root, settings.logs)),
    stores: new Stores(cacheFolder(repository)),
  };
  if (existsSync(project.logs.journal.path)) closeLogs(project.logs);
  // An earlier release left it open to other users.
  if (existsSync(cacheRoot())) makeCacheRoot();
  await restoreState(project);
  return { project, untrusted };
}

function closeLogs(logs: Logs): void {
  try {
    keepLogsPrivate(logs);
  } catch {
    // Whoever may only read them can still look.
  }
}

/** Outside the repository, where a workspace would find its node_modules and .env. */
function cacheFolder({ commonDir }: Repository): string {
  const name = basename(commonDir.replace(/\/?\.git$/, '')).replace(/[^\w.-]/g, '_');
  const hash = createHash('sha256').update(commonDir).digest('hex').slice(0, 12);
  return join(cacheRoot(), `${name}-${hash}`);
}
