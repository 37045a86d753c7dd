import { settlesWithin } from '../../workers/lib/clock.ts';
import { Mutex } from '../../workers/lib/concurrency.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { asOneLanding, type BatchContext, type BatchResult, type Stacked } from './batch.ts';
import type { Destination, LandingCommit } from './destination.ts';
import { EarlierPasses, type Keeping } from './earlier-passes.ts';
import { Group } from './group.ts';
import { Grouping } from './grouping.ts';
import { type MergeResult, type Submission, slowRun } from './submission.ts';

interface Change extends Submission {
  /** Those that it has been in. All but the last were cancelled, and may still be winding down. */
  groups: Set<Group<Change>>;
  resolve(result: MergeResult): void;
  reject(error: unknown): void;
}

const idOf = ({ cleanRun }: Submission): string => cleanRun.checkRunner.task.id;

/**
 * Changes land in groups, in the order they came. A group has one clean run, and a lone change is a group of one. That
 * run starts at once on top of the groups ahead, and again if one of those drops out.
 */
export class MergeQueue {
  readonly #context: BatchContext;
  readonly #target: Destination;
  readonly #grouping: Grouping<Change>;
  readonly #passes: EarlierPasses;
  #changes: Change[] = [];
  /** Those that are under way, from the head of the queue on. */
  #groups: Group<Change>[] = [];
  /** The tasks whose approved changes are on their way, and the approved changes that wait for them. */
  readonly #expected = new Set<string>();
  readonly #gathered: Change[] = [];
  readonly #widest: number;
  /** How many groups run at once. It halves after a failure, which wastes those behind it, and grows after a merge. */
  #window: number;
  readonly #mutex = new Mutex();
  #stacking: Promise<void> = Promise.resolve();

  constructor(context: BatchContext, target: Destination, options: Keeping & { workers?: number }) {
    const { batch = 1 } = context.project.settings;
    this.#context = context;
    this.#target = target;
    this.#grouping = new Grouping(batch);
    this.#passes = new EarlierPasses(context.project, options);
    this.#widest = Math.max(1, Math.floor((options.workers ?? 1) / batch));
    this.#window = this.#widest;
  }

  /** Changes that were approved together join together, in the order of their ids. So the same set makes the same groups. */
  expect(task: string): void {
    this.#expected.add(task);
  }

  stopExpecting(task: string): void {
    this.#expected.delete(task);
    if (this.#expected.size === 0) this.#join(this.#gathered.splice(0).sort((a, b) => (idOf(a) < idOf(b) ? -1 : 1)));
  }

  async submit(submission: Submission): Promise<MergeResult> {
    const groups: Change['groups'] = new Set();
    try {
      return await new Promise<MergeResult>((resolve, reject) => {
        const change = { ...submission, groups, resolve, reject };
        if (!submission.cleanRun.isApproved) return this.#join([change]);
        this.#gathered.push(change);
        this.stopExpecting(idOf(change));
      });
    } finally {
      for (const group of groups) group.cancel();
      await Promise.all([...groups].map(({ settled }) => settled));
    }
  }

  #join(changes: Change[]): void {
    this.#changes.push(...changes);
    this.#restack();
    void this.#mutex.run(async () => {
      for (let [head] = this.#changes; head; [head] = this.#changes) {
        const first = head;
        await this.#takeTurn(first).catch((error: unknown) => this.#leave(first).reject(error));
      }
    });
  }

  #leave(change: Change): Change {
    this.#changes = this.#changes.filter((each) => each !== change);
    this.#groups = this.#groups.filter(({ members }) => !members.includes(change));
    return change;
  }

  /** One clean run of the group at the head of the queue, and what follows from it. */
  async #takeTurn(head: Change): Promise<void> {
    head.cleanRun.checkRunner.signal.throwIfAborted();
    head.onCleanRun();
    const tip = await this.#target.tip();
    const group = this.#groupAt(0, tip, head);
    this.#restack();

    const stack = await group.stack;
    if (!Array.isArray(stack)) return this.#leave(head).resolve(stack);
    for (const { change } of stack.slice(1)) change.onCleanRun();
    const landing = asOneLanding(stack, tip);
    if (!stack.some(({ change }) => change.cleanRun.hasHiddenFiles))
      for (const { change } of stack) change.onLanding?.(landing);
    const compared = group.compared();
    // One of a batch's changes may be the cause of a fault.
    const judged = stack.length > 1 ? compared.catch(() => undefined) : compared;
    const result = (await this.#endsInTime(group, judged)) ? await judged : undefined;
    if (result && !result.failure && !head.cleanRun.hasSuspects) {
      await group.remember(result);
      return this.#land(stack, landing, result);
    }

    this.#window = Math.ceil(this.#window / 2);
    if (head.cleanRun.isApproved) {
      // Halving takes a pass as proof that a change is not at fault, so from here on each pass is a new one.
      this.#passes.forgetAll();
      this.#cancelFrom(1);
    }
    const fault = result?.failure && (await head.faultOfTarget?.(tip));
    if (fault) for (const { change } of stack) this.#leave(change).resolve({ kind: 'fault', fault });
    else if (stack.length > 1) this.#split(stack, result);
    else {
      // The run is not cancelled: it goes on outside the queue.
      for (const { groups } of this.#changes) groups.delete(group);
      this.#grouping.stopHalving();
      this.#leave(head).resolve({ kind: 'undecided', result: compared, landing, tip });
    }
  }

  async #land(stack: Stacked<Change>[], landing: LandingCommit, result: BatchResult): Promise<void> {
    await this.#target.catchUp?.();
    for (const { change, landing: own } of stack) {
      try {
        await change.beforeLanding(own, result);
      } catch (error) {
        return this.#leave(change).reject(error);
      }
    }
    try {
      const advance = await this.#target.advance(landing);
      if (advance.kind === 'moved') return this.#cancelFrom(0);
      if (advance.kind === 'in_the_way' && stack.length > 1) return this.#split(stack);
      if (advance.kind === 'landed') this.#window = Math.min(this.#window + 1, this.#widest);
      else this.#grouping.stopHalving();
      for (const { change, landing: own } of stack) this.#leave(change).resolve({ ...advance, landing: own });
    } catch (error) {
      const outcome = outcomeOf(error);
      if (stack.length > 1 && 'refused' in outcome && outcome.refused) return this.#split(stack);
      // A push that was cut off may have gone through, so none of them may simply be tried again.
      for (const { change } of stack) this.#leave(change).reject(error);
    }
  }

  #split(stack: Stacked<Change>[], result?: BatchResult): void {
    this.#grouping.noteFailed(stack, result);
    this.#cancelFrom(0);
  }

  #cancelFrom(at: number): void {
    for (const group of this.#groups.splice(at)) group.cancel();
  }

  /** A change that is alone in the queue holds nobody up, however long it takes. */
  async #endsInTime(group: Group<Change>, run: Promise<unknown>): Promise<boolean> {
    for (let wait = group.timeAllowed; !(await settlesWithin(wait, run)); wait = slowRun.least)
      if (this.#changes.length > 1) return false;
    return true;
  }

  /** Gives each group in the window a clean run on what the target will be if all goes well ahead of it. */
  #restack(): void {
    this.#stacking = this.#stacking.then(async () => {
      for (let at = 1; at < this.#window && !this.#grouping.isHalving(this.#changes); at += 1) {
        const ahead = this.#groups[at - 1];
        const stack = await ahead?.stack.catch(() => undefined);
        // The queue has moved on meanwhile, and its new head stacks it again.
        if (!ahead || this.#groups[at - 1] !== ahead) return;
        const top = Array.isArray(stack) && !ahead.failed ? stack.at(-1)?.landing : undefined;
        // Another task's code would run beside them, and its failures go back to an agent.
        if (top && ahead.members.some(({ cleanRun }) => cleanRun.hasHiddenFiles)) return;
        const [next] = this.#behind(at);
        if (!next) return;
        this.#groupAt(at, top ?? ahead.parent, next);
      }
    });
  }

  /** The changes that are in none of the first `at` groups. */
  #behind(at: number): Change[] {
    const taken = new Set(this.#groups.slice(0, at).flatMap(({ members }) => members));
    return this.#changes.filter((change) => !taken.has(change));
  }

  #groupAt(at: number, parent: Commit, first: Change): Group<Change> {
    const current = this.#groups[at];
    if (current?.parent.commit === parent.commit && current.members[0] === first) return current;
    this.#cancelFrom(at);
    const members = this.#grouping.choose(first, this.#behind(at));
    const group = new Group(this.#context, this.#passes, members, { parent, tip: this.#target.lastSeen });
    for (const { groups } of members) groups.add(group);
    this.#groups.push(group);
    void group.settled.then(() => {
      if (group.failed && this.#groups.includes(group)) this.#restack();
    });
    return group;
  }
}
