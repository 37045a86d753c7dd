// The new files of changes that have not landed, so that two of them do not take the same name or number.
import { addedFiles, type Clash, isNumbered, takenNumbers } from '../../workers/checks/numbered-files.ts';
import type { Work } from '../../workers/git/trees.ts';
import { listSection } from '../../workers/lib/markdown.ts';
import { firstFew, oneLine } from '../../workers/lib/text.ts';
import type { Concern } from '../../workers/protocol/concerns.ts';
import type { Proposal } from '../queue/proposal.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';

/** Every request to the model carries the list. */
const most = { tasks: 15, files: 5, characters: 400 };

interface NewFiles {
  task: string;
  files: string[];
}

interface Known {
  /** By a proposal's head. */
  added: Map<string, Promise<string[]>>;
  /** By task: the numbered files of work that is on its way through the clean run, and so is no proposal yet. */
  passing: Map<string, { files: string[]; landsAtOnce: boolean }>;
}

const byRun = new WeakMap<RunContext['queue'], Known>();

function knownTo({ queue }: RunContext): Known {
  const known = byRun.get(queue) ?? { added: new Map(), passing: new Map() };
  byRun.set(queue, known);
  return known;
}

function othersThan({ queue, run }: RunContext, id: string): TaskStatus[] {
  return queue.statuses(run, queue.recentTasks()).filter((status) => status.id !== id);
}

/** What their proposals add, the latest first, without hidden tests. */
async function proposedFiles(context: RunContext, statuses: TaskStatus[]): Promise<NewFiles[]> {
  const { added } = knownTo(context);
  const found: NewFiles[] = [];
  for (const { id, task, proposal, state } of statuses.toSorted((a, b) => (b.since ?? 0) - (a.since ?? 0))) {
    if (!task || !proposal || state === 'merged' || state === 'closed') continue;
    const { base, head, line } = proposal;
    // One whose commits are gone is dealt with when it is next followed.
    const files = added.get(head) ?? addedFiles(context.project.stores.private, { base, commit: head }).catch(() => []);
    added.set(head, files);
    // Its tests may have been drafted anew since, so of those that it had, only the ones still visible are named.
    const earlier = (line.facts?.placed ?? []).filter((path) => !task.given.some(({ to }) => to === path));
    const hidden = [...earlier, ...(task.hidden?.files.map(({ to }) => to) ?? [])];
    found.push({ task: id, files: (await files).filter((path) => !hidden.includes(path)) });
  }
  return found.filter(({ files }) => files.length > 0);
}

/** For the prompts of the test writer and the agent. */
export async function otherChangesSection(context: RunContext, { id }: Task): Promise<string | false> {
  if (!context.project.logs.attempts.read().some(({ outcome }) => outcome === 'proposed')) return false;
  const proposed = await proposedFiles(context, othersThan(context, id));
  const numberedFirst = (a: string[], b: string[]): number => Number(b.some(isNumbered)) - Number(a.some(isNumbered));
  return listSection(
    'Changes that wait to land',
    'Other tasks add these files. Give a new file of yours another name, and in a numbered series the next number after theirs.',
    proposed
      .sort((a, b) => numberedFirst(a.files, b.files))
      .slice(0, most.tasks)
      .map(({ task, files }) => {
        const sorted = files.toSorted((a, b) => numberedFirst([a], [b]));
        return oneLine(`${task}: ${firstFew(sorted, most.files)}`, most.characters);
      }),
  );
}

/** For the prompt of an agent that goes on from earlier work. */
export async function takenNumbersSection({ project }: RunContext, work: Work): Promise<string | false> {
  return listSection(
    'Numbers that are taken',
    'Give each of these the next free number, and bring what refers to it up to date.',
    (await takenNumbers(project.stores.private, work)).map(describe),
  );
}

/** Holds work that takes a number which the target has, or another change that a person may merge at any time. */
export async function numberConcerns(
  context: RunContext,
  work: Work,
  { id, landsAtOnce, isRebuild }: { id: string; landsAtOnce: boolean; isRebuild: boolean },
): Promise<Concern[]> {
  const git = context.project.stores.private;
  const { passing } = knownTo(context);
  const files = (await addedFiles(git, work)).filter(isNumbered);
  passing.delete(id);
  if (files.length === 0) return [];
  passing.set(id, { files, landsAtOnce });
  // Of two that clash, the later one has the warning, and keeps it when both are rebuilt.
  const others = othersThan(context, id).filter(({ proposal }) => !(isRebuild && isWarned(proposal)));
  const ahead = others.flatMap(({ id: task, state }) => {
    const other = state === 'running' ? passing.get(task) : undefined;
    // If both land at once, the merge queue sends the second back to its agent.
    return other && !(landsAtOnce && other.landsAtOnce) ? { task, files: other.files } : [];
  });
  const coming = [...ahead, ...(await proposedFiles(context, others))];
  const [clash] = await takenNumbers(
    git,
    work,
    coming.flatMap((each) => each.files),
  );
  if (!clash) return [];
  const owner = coming.find((each) => each.files.includes(clash.other));
  return [
    { cause: 'taken_number', text: oneLine(`${describe(clash)}${owner ? `, which ${owner.task} adds` : ''}.`, 400) },
  ];
}

function isWarned(proposal: Proposal | undefined): boolean {
  return proposal?.line.facts?.concerns?.some(({ cause }) => cause === 'taken_number') ?? false;
}

function describe({ path, other }: Clash): string {
  return `${path} has the same number as ${other}`;
}
