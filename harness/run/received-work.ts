// A worker's commit is the checkout as the agent left it. Nothing else in the harness may use it before it has been
// through `receiveWork`, since branches and landings put it into the user's repository.
import { isAttributeFile } from '../../workers/git/attributes.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween, commitTree, entriesOf, overlay, type TreeEntry, type Work } from '../../workers/git/trees.ts';
import type { FilterProblem } from '../../workers/protocol/problems.ts';
import { originalOf } from '../project/filters/checkout-form.ts';
import { filtersOf } from '../project/filters/filters.ts';
import type { Project } from '../project/project.ts';

const receivedMessage = 'Work, as git stores it';

interface Delivery {
  jobId: string;
  base: string;
  /** The base with the given files, and the form of it that the worker got. */
  start: { stored: string; sent: string };
  work: string;
}

interface Received {
  commit: string;
  /** Why some files could not go through their filter. The commit leaves them as they were. */
  problem?: FilterProblem;
}

/** The work as a commit on the base, with each changed file put through its filter. */
export async function receiveWork(project: Project, { jobId, base, start, work }: Delivery): Promise<Received> {
  const { stores } = project;
  const filters = filtersOf(project);
  if (!(await filters.areNamedIn(start.stored))) return { commit: work };

  const changes = await changesBetween(stores.private, start.sent, work);
  const changed = changes.map(({ path, after }) => ({ path, ...after }));
  const reassigned = await reassignedFiles(project, start.stored, work, changed);
  const allowed = changed.filter(({ path }) => !reassigned.has(path));
  const { stored, problem } = await filters.clean(start.stored, allowed);

  const commit = await commitTree(stores.private, await overlay(stores, start.stored, stored), base, receivedMessage);
  stores.keepOriginalWork(jobId, work);
  stores.keepWork(jobId, commit);
  if (reassigned.size === 0) return { commit, problem };
  const paths = [...reassigned.keys()].filter(isAttributeFile).map(readablePath);
  return {
    commit,
    problem: { kind: 'filter', obstacle: 'reassigned', filter: [...reassigned.values()][0] ?? '', paths },
  };
}

/** For work that a killed run left under a job's ref, which it may or may not have received. */
export async function receiveSavedWork(project: Project, jobId: string, work: string): Promise<Work> {
  const { stores } = project;
  const [sent = '', message] = (await stores.private.text(['log', '-1', '--format=%P%n%s', work])).split('\n');
  const base = await originalOf(stores, sent);
  if (message === receivedMessage) return { base, commit: work };
  return { base, commit: (await receiveWork(project, { jobId, base, start: { stored: base, sent }, work })).commit };
}

/** If the work gives any file another filter: those files and the changed attribute files, each with a filter's name. */
async function reassignedFiles(
  project: Project,
  start: string,
  work: string,
  changed: TreeEntry[],
): Promise<Map<string, string>> {
  const attributes = changed.filter(({ path }) => isAttributeFile(path));
  if (attributes.length === 0) return new Map();
  const entries = await entriesOf(project.stores.private, work);
  const namesUnder = async (id: string): Promise<Map<string, string>> =>
    new Map((await filtersOf(project).filtered(id, entries)).map(({ path, filter }) => [path, filter.name]));
  const [before, after] = [await namesUnder(start), await namesUnder(work)];
  const found = [...before, ...after].filter(([path]) => before.get(path) !== after.get(path));
  const name = found[0]?.[1];
  return new Map(name ? [...found, ...attributes.map(({ path }) => [path, name] as const)] : []);
}
