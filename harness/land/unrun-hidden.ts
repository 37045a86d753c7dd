// Refuses a task whose hidden files would land without having run.
import { isRun, runsByName } from '../../workers/checks/hidden-tests.ts';
import { sizesOf } from '../../workers/git/blobs.ts';
import { readablePath } from '../../workers/git/paths.ts';
import { commitTree, overlay, type TreeEntry } from '../../workers/git/trees.ts';
import { isSource } from '../../workers/lib/source-files.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { VerifyResult } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import type { Task } from '../tasks/task.ts';
import type { CheckRunner, Request } from './check-runner.ts';

const kind = 'hidden-seen';

/** The hidden files that neither of the task's commands plainly runs. A draft's fuller version of a visible file was seen to. */
export function inDoubt({ test, hidden, draft }: Task, files: TreeEntry[]): TreeEntry[] {
  const isRunning = (path: string): boolean =>
    draft?.given.some((file) => file.path === path) || [hidden?.test, test].some((script) => runsByName(script, path));
  return files.filter(({ path }) => !isRunning(readablePath(path)));
}

interface Passed {
  request: Request;
  reports: VerifyResult['reports'];
}

type Verify = (kind: string, request: Request) => Promise<VerifyResult>;

/** Those of `files` that played no part in a run that has passed. An empty one, such as an __init__.py, need not. */
async function unrun({ stores }: Project, files: TreeEntry[], passed: Passed, verify: Verify): Promise<string[]> {
  const { request, reports } = passed;
  const runWith = async (entry: TreeEntry): Promise<VerifyResult> => {
    const tree = await overlay(stores, request.commit, [entry]);
    const commit = await commitTree(stores.private, tree, request.base, 'For seeing a hidden test run');
    const run = (): Promise<VerifyResult> => verify(kind, { ...request, commit, repeat: undefined });
    const result = await run();
    // Setup that fails once has met a bad network.
    return result.failure?.check === 'setup' ? run() : result;
  };
  const sizes = await sizesOf(
    stores.private,
    files.map(({ id }) => id),
  );
  const paths: string[] = [];
  for (const file of files)
    if (sizes.get(file.id) !== 0 && !(await isRun(file, { stores, reports, runWith })))
      paths.push(readablePath(file.path));
  return paths;
}

/** After a clean run has passed. */
export async function refuseUnrun(project: Project, files: TreeEntry[], passed: Passed, verify: Verify): Promise<void> {
  const paths = await unrun(project, files, passed, verify);
  if (paths.length > 0) throw new Halt({ reason: 'hidden_not_run', paths });
}

/**
 * Before an agent is paid. Hidden tests that run usually fail on the target, and then the clean run decides. It also
 * decides about data, which only the change may need.
 */
export async function refuseUnrunEarly(
  project: Project,
  checkRunner: CheckRunner,
  { base, hidden, given }: { base: string; hidden: TreeEntry[]; given: () => Promise<TreeEntry[]> },
): Promise<void> {
  const { stores } = project;
  const { task } = checkRunner;
  if (inDoubt(task, hidden).length < hidden.length || !hidden.some(({ path }) => isSource(path))) return;
  const on = async (files: TreeEntry[]): Promise<Request> => ({
    base,
    commit: await commitTree(stores.private, await overlay(stores, base, files), base, 'For seeing a hidden test run'),
  });
  const request = { ...(await on(hidden)), hidden: task.hidden?.test };
  const { failure, reports } = await checkRunner.verify(kind, request);
  if (failure) return;
  const paths = await unrun(project, hidden, { request, reports }, (...job) => checkRunner.verify(...job));
  if (paths.length < hidden.length) return;

  // The task's own test may be what finds them. It fails as yet, so only how it fails can tell.
  const howItFails = async (files: TreeEntry[]): Promise<string> => {
    const tried = await checkRunner.verify(kind, { ...(await on(files)), test: task.test, withoutSuite: true });
    return JSON.stringify(tried.reports.test ?? tried.failure);
  };
  const visible = await given();
  if (task.test && (await howItFails(visible)) !== (await howItFails([...visible, ...hidden]))) return;
  throw new Halt({ reason: 'hidden_not_run', paths });
}
