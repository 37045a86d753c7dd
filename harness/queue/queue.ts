import { statSync } from 'node:fs';
import { join } from 'node:path';
import { rawPath } from '../../workers/git/paths.ts';
import { modes, type TreeEntry } from '../../workers/git/trees.ts';
import { Halt } from '../../workers/protocol/faults.ts';
import type { Outcome } from '../../workers/protocol/outcomes.ts';
import type { Draft } from '../log/journal-entry.ts';
import type { Project } from '../project/project.ts';
import type { ReadIssue } from '../tasks/issue-tasks.ts';
import { TaskReader } from '../tasks/read-tasks.ts';
import type { FileMapping, Task, TaskList } from '../tasks/task.ts';
import { type Answers, answersIn, noAnswers, withAnswers } from './answers.ts';
import { draftsIn, withDraft } from './drafts.ts';
import { GitHistory, isNotReverted } from './git-history.ts';
import { readLessons } from './lessons.ts';
import { plansIn, withPlan } from './plans.ts';
import { type RemoteFiles, readRemoteFiles } from './remote-files.ts';
import { deriveStatuses } from './states.ts';
import type { TaskStatus } from './task-status.ts';

/** The milliseconds, for each task, that a list stays recent: a long one takes as much longer to read again. */
const recentPerTask = 0.5;

/** Gathers the three sources of truth: the task files, the logs and git. It holds nothing of its own. */
export class Queue {
  readonly history: GitHistory;
  readonly #project: Project;
  readonly #reader: TaskReader;
  #remote: RemoteFiles = { contents: new Map(), blobs: new Map() };
  #tip: string | undefined;
  #recent: { list: TaskList; until: number } | undefined;

  private constructor(project: Project) {
    this.#project = project;
    this.#reader = new TaskReader(project.root, project.settings, join(project.stores.dir, 'parsed-tasks'));
    this.history = new GitHistory(project.git);
  }

  /** Touches no network: with `remote`, the target is as it was last fetched. */
  static async open(project: Project): Promise<Queue> {
    const queue = new Queue(project);
    const [tip] = await Promise.all([project.git.resolve(project.targetRef), queue.history.readBranches()]);
    if (tip) await queue.follow(tip);
    return queue;
  }

  async follow(tip: string): Promise<void> {
    if (tip === this.#tip) return;
    await this.history.follow(tip);
    if (this.#project.settings.remote) {
      this.#remote = await readRemoteFiles(this.#project, this.#reader, tip);
      this.#recent = undefined;
    }
    this.#tip = tip;
  }

  /** The target's commit, as last seen. */
  get tip(): string | undefined {
    return this.#tip;
  }

  /** By task: the issues with `forge.label`, as a run last read them. */
  issues(): Map<string, ReadIssue> {
    const { logs, settings } = this.#project;
    const read = settings.forge?.label ? logs.journalEntries('issue_read') : [];
    return new Map(read.map((entry) => [entry.task, entry]));
  }

  /** The task files as they are at this moment, and the issues. */
  tasks(): TaskList {
    const list = this.#reader.read(this.#remote.contents, this.history.landings, [...this.issues().values()]);
    this.#recent = { list, until: performance.now() + list.tasks.length * recentPerTask };
    return list;
  }

  /** The task files as they were a moment ago: good for choosing what starts, since a landing asks `latest`. */
  recentTasks(): TaskList {
    return this.#recent && performance.now() < this.#recent.until ? this.#recent.list : this.tasks();
  }

  /** Says so if the task, as an attempt took it up, is no longer wanted. */
  changeTo(task: Task): Outcome | undefined {
    const now = this.latest(task);
    const landed = this.history.landings.get(task.id)?.some(isNotReverted);
    const { replies, closed } = answersIn(this.#project.logs.journal.read()).get(task.id) ?? noAnswers;
    const isSame = now?.revision === task.revision && (!task.draft || this.draftOf(task)?.id === task.draft.id);
    const changes = {
      merged: landed,
      closed,
      held: now?.hold,
      edited: !isSame,
      replied: replies.length > (task.replies?.length ?? 0),
    };
    const how = (Object.keys(changes) as (keyof typeof changes)[]).find((each) => changes[each]);
    return how && { reason: 'task_changed', how };
  }

  /** The task as its own files are at this moment. The others are not read for it, or each landing would read them all. */
  latest({ id }: Task): Task | undefined {
    const find = ({ tasks }: TaskList): Task | undefined => tasks.find((task) => task.id === id);
    const recent = find(this.recentTasks());
    return recent && this.#reader.isUnchanged(recent, this.#remote.contents) ? recent : find(this.tasks());
  }

  /** The latest draft of this revision. */
  draftOf(task: Task): Task['draft'] {
    const { logs } = this.#project;
    return approvedOrNot(draftsIn(logs)(task), answersIn(logs.journal.read()).get(task.id));
  }

  /** The task with the tests that are now drafted for it. It hears no reply that it had not heard. */
  withLatestDraft(task: Task): Task {
    const written = this.latest(task);
    if (written?.revision !== task.revision) throw new Halt({ reason: 'task_changed', how: 'edited' });
    return { ...this.#completer(answersIn(this.#project.logs.journal.read()))(written), replies: task.replies };
  }

  /** Adds to a task, as its file has it, its drafted tests and what a person has said and done. */
  #completer(byTask: ReadonlyMap<string, Answers>): (written: Task) => Task {
    const draftOf = draftsIn(this.#project.logs);
    const plans = plansIn(this.#project.logs.journal.read());
    return (written) => {
      const answers = byTask.get(written.id);
      if (!answers) return written;
      const drafted = withDraft(this.#project, written, approvedOrNot(draftOf(written), answers));
      return withAnswers(withPlan(drafted, plans.get(written.id)), answers);
    };
  }

  /** With `run`, a red base counts only if that run has seen it: the machine may have been fixed since. */
  statuses(run?: string, list = this.tasks()): TaskStatus[] {
    const { logs, settings } = this.#project;
    const journal = logs.journal.read();
    const checked = journal.findLast((entry) => entry.event === 'base_checked' && entry.commit === this.#tip);
    const baseIsRed = checked?.event === 'base_checked' && !checked.green && checked.run === (run ?? checked.run);
    const facts = { log: logs.attempts.read(), git: this.history, limits: settings.limits };
    const answers = answersIn(journal);
    const tasks = list.tasks.map(this.#completer(answers));
    const target = { tip: this.#tip ?? '', baseIsRed, land: settings.land };
    return deriveStatuses({ ...facts, ...target, list: { ...list, tasks }, journal, answers });
  }

  /** The user's lessons as they are at this moment, oldest first. */
  lessons(): ReturnType<typeof readLessons> {
    return readLessons(this.#project, this.#remote.contents, this.#remote.remoteLessons);
  }

  isFromRemote(path: string): boolean {
    return this.#remote.blobs.has(path);
  }

  /** Stores these files' contents in the private store, and says where each goes in a tree. */
  entries(placements: FileMapping[]): Promise<TreeEntry[]> {
    const { root, stores } = this.#project;
    // With the checkout as its work tree git applies .gitattributes to line endings, as `git add` would.
    const git = stores.private.with({ cwd: root, env: { GIT_WORK_TREE: root } });
    return Promise.all(
      placements.map(async ({ from, to }) => ({
        path: rawPath(to),
        ...(this.#remote.blobs.get(from) ?? {
          mode: statSync(join(root, from)).mode & 0o100 ? modes.program : modes.file,
          id: await git.text(['hash-object', '-w', `--path=${to}`, '--', from]),
        }),
      })),
    );
  }
}

function approvedOrNot(draft: Draft | undefined, answers: Answers | undefined): Task['draft'] {
  return draft && { ...draft, approved: answers?.approved.has(draft.id) ?? false };
}
