import type { Git } from '../../../workers/git/git.ts';
import { readablePath } from '../../../workers/git/paths.ts';
import { groupBy } from '../../../workers/lib/collections.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import { latestLines } from '../../log/attempt-line.ts';
import type { Project } from '../../project/project.ts';
import { bestOfEachSet } from '../../queue/candidates.ts';
import type { Landing } from '../../queue/git-history.ts';
import { isNotReverted } from '../../queue/git-history.ts';
import { Queue } from '../../queue/queue.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import { placedPaths } from '../../tasks/task-schema.ts';
import { counted } from '../format.ts';
import { sum } from '../totals.ts';

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
  binary: boolean;
}

/** A task's commit on the target. */
export interface LandedChange extends Landing {
  task: string;
  subject: string;
  /** The agent's: without the task's given and hidden files, which the user wrote. */
  files: ChangedFile[];
  /** The attempt that passed, unless the log has lost it. */
  line?: AttemptLine;
  /** The task's failed attempts before that one. */
  failures: number;
  read: boolean;
}

/** Every landing that has not been reverted, oldest first. `only` limits them to some tasks. */
export async function landedChanges(
  project: Project,
  statuses: readonly TaskStatus[],
  only?: ReadonlySet<string>,
): Promise<LandedChange[]> {
  const { git, logs } = project;
  const { history } = await Queue.open(project);
  const live = [...history.landings]
    .filter(([task]) => only?.has(task) ?? true)
    .flatMap(([task, own]) => own.map((landing) => ({ task, ...landing })))
    .filter(isNotReverted)
    .sort((a, b) => a.at - b.at);
  const commits = await describeCommits(git, [...new Set(live.map(({ commit }) => commit))]);
  const read = new Set(logs.journalEntries('read').flatMap(({ attempts }) => attempts));
  const attempts = groupBy(latestLines(logs.attempts.read()), ({ task }) => task);
  const usersOwn = new Map(statuses.map(({ id, task }) => [id, task ? placedPaths(task) : []]));

  return live.map((landing) => {
    const { subject = '', files = [] } = commits.get(landing.commit) ?? {};
    const own = attempts.get(landing.task) ?? [];
    return {
      ...landing,
      subject: subject.replace(`${landing.task}: `, ''),
      files: files.filter(({ path }) => !usersOwn.get(landing.task)?.includes(path)),
      line: own.find(({ id }) => id === landing.attemptId),
      failures: failuresAmong(own).filter(({ attempt }) => attempt < landing.attempt).length,
      read: read.has(landing.attemptId),
    };
  });
}

/** A set of candidates counts once. */
export function failuresAmong(attempts: readonly AttemptLine[]): AttemptLine[] {
  return bestOfEachSet(attempts).filter(({ outcome }) => outcome === 'failed');
}

export function sizeOf({ files }: Pick<LandedChange, 'files'>): { added: number; removed: number } {
  return { added: sum(files.map(({ added }) => added)), removed: sum(files.map(({ removed }) => removed)) };
}

export function formatSize(change: Pick<LandedChange, 'files'>): string {
  const { added, removed } = sizeOf(change);
  return `+${added} -${removed} in ${counted(change.files.length, 'file')}`;
}

/** Plumbing, so that no diff driver of the repository's runs. */
export const diffTree = [
  'diff-tree',
  '-r',
  '--root',
  '--find-renames',
  '--diff-merges=first-parent',
  '--encoding=UTF-8',
];

export function patchOf(git: Git, { commit }: Landing): Promise<string> {
  return git.text([...diffTree, '--patch', '--no-commit-id', commit]);
}

type Description = Pick<LandedChange, 'subject' | 'files'>;

/** By commit. One that is followed by a space and another commit is compared with that, not with its parent. */
export async function describeCommits(git: Git, commits: string[]): Promise<Map<string, Description>> {
  if (commits.length === 0) return new Map();
  const input = commits.map((commit) => `${commit}\n`).join('');
  const args = [...diffTree, '--stdin', '--always', '--numstat', '-z', '--format=%H %s'];
  const fields = (await git.fields(args, { input })).map(readablePath);
  const described = new Map<string, Description>();
  let files: ChangedFile[] = [];
  for (let at = 0; at < fields.length; at += 1) {
    const field = fields[at] ?? '';
    const [, added, removed, path] = /^\n?(\d+|-)\t(\d+|-)\t(.*)$/s.exec(field) ?? [];
    if (path === undefined) {
      const [commit = '', ...words] = field.split(' ');
      files = [];
      described.set(commit, { subject: words.join(' '), files });
      continue;
    }
    // A renamed file has its old and its new name in the next two fields.
    if (path === '') at += 2;
    const counts = { added: Number(added) || 0, removed: Number(removed) || 0 };
    files.push({ path: path || (fields[at] ?? ''), ...counts, binary: added === '-' });
  }
  return described;
}
