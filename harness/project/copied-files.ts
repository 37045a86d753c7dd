// The ignored files of the user's checkout that `sandbox.copy` names.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { secretsIn } from '../../workers/checks/guards/secret-values.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { redactorOfJob } from '../../workers/jobs/known-secrets.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { isWithin, whyUnreadable } from '../../workers/lib/files.ts';
import type { Redact } from '../../workers/lib/redact.ts';
import type { Copied } from '../../workers/protocol/jobs.ts';
import type { Project } from './project.ts';

/** They travel with every job. */
const mostBytes = 10_000_000;

const read = new WeakMap<Project['settings'], Promise<Copied>>();

/** They are read once, so that all of a run's checks see the same. Refuses a list that cannot work. */
export async function copiedFiles(project: Project): Promise<Copied | undefined> {
  const { settings } = project;
  if (!settings.sandbox.copy?.length) return undefined;
  if (!read.has(settings)) read.set(settings, readCopied(project, settings.sandbox.copy));
  return read.get(settings);
}

/** Hides what a job's redactor does. */
export async function redactorOfProject(project: Project): Promise<Redact> {
  // Clearing up after a kill must not depend on the list. A run refuses it before any job has the files.
  const copied = await copiedFiles(project).catch(() => undefined);
  return redactorOfJob({ ...project.settings, copied });
}

async function readCopied(project: Project, globs: string[]): Promise<Copied> {
  const paths = new Set<string>();
  for (const glob of globs) for (const path of await ignoredFilesAt(project, glob)) paths.add(path);

  const copied: Copied = { files: [], secrets: [] };
  let room = mostBytes;
  for (const path of paths) {
    const { mode, size, data } = readFile(project.root, path, room);
    room -= size;
    copied.files.push({ path, mode, data: data.toString('base64') });
    copied.secrets.push(...(await secretsIn(path, data.toString())));
  }
  return copied;
}

async function ignoredFilesAt({ git, root, logs }: Project, glob: string): Promise<string[]> {
  const ignored = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
  const listed = await git.fields([...ignored, '--', `:(glob)${glob}`, `:(glob)${glob}/**`]);
  // The logs quote hidden tests.
  const paths = listed.map(readablePath).filter((path) => !isWithin(join(root, path), logs.dir));
  if (paths.length > 0) return paths;
  throw new Refusal(
    `sandbox.copy names ${glob}, but the checkout has no such file that git ignores. ` +
      'Create the file and list it in .gitignore, or take it off the list. Committed files are in every workspace already.',
  );
}

function readFile(root: string, path: string, room: number): { mode: number; size: number; data: Buffer } {
  const refusal = (why: string): Refusal => new Refusal(`sandbox.copy takes in ${path}, which ${why}.`);
  try {
    const stats = statSync(join(root, path));
    if (!stats.isFile()) throw refusal('is no plain file. Name the files themselves');
    if (stats.size > room) throw refusal(`brings it over ${mostBytes / 1e6} MB. Put large files under sandbox.mounts`);
    return { mode: stats.mode & 0o777, size: stats.size, data: readFileSync(join(root, path)) };
  } catch (error) {
    throw error instanceof Refusal ? error : refusal(`${whyUnreadable(error)}. Correct that, or take it off the list`);
  }
}
