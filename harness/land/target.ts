import { packRange, unpack } from '../../workers/git/packs.ts';
import { Mutex } from '../../workers/lib/concurrency.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { outcomeOf } from '../../workers/protocol/faults.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import type { Project } from '../project/project.ts';
import type { Queue } from '../queue/queue.ts';
import type { AdvanceResult, Destination, LandingCommit } from './destination.ts';
import { uploadLfsObjects } from './lfs.ts';
import { advanceLocal, finishLanding } from './local/local-branch.ts';
import { isPlainlyAt } from './local/worktrees.ts';
import { copyToPublicStore } from './public-store.ts';
import { advanceRemote, fetchRemote } from './remote-branch.ts';

/** The branch on which tasks land. One call at a time reaches git. */
export class Target implements Destination {
  readonly #project: Project;
  readonly #queue: Queue;
  readonly #signal: AbortSignal;
  readonly #turns = new Mutex();
  #seen: Commit | undefined;

  /** `signal` cuts off a remote that does not answer. */
  constructor(project: Project, queue: Queue, signal: AbortSignal) {
    this.#signal = signal;
    this.#project = project;
    this.#queue = queue;
  }

  /** Its commit when last looked at. */
  get lastSeen(): string {
    return this.#seen?.commit ?? '';
  }

  get lastTree(): string {
    return this.#seen?.tree ?? '';
  }

  /** Refuses a repository that nightjar cannot work on. A remote that has been reached before may be down for now. */
  async open(): Promise<void> {
    const { git, settings, targetRef } = this.#project;
    await this.#fetch().catch(async (error: unknown) => {
      this.#signal.throwIfAborted();
      if (await git.resolve(targetRef)) return;
      const outcome = outcomeOf(error);
      throw new Refusal(
        `${describeOutcome(outcome)} Check \`remote: ${settings.remote}\` in nightjar.yaml. git said: ${outcome.excerpt?.trim()}`,
      );
    });
    await refuseNameClash(this.#project);
    await this.#look();
  }

  /** Where it is now. The public store has that commit, and the queue has taken it in. */
  tip(): Promise<Commit> {
    return this.#turns.run(async () => {
      await this.#fetch();
      return this.#look();
    });
  }

  /** Moves it to the commit, provided that it is still at that commit's parent. */
  advance({ commit, tree, parent, message, inner = [] }: LandingCommit): Promise<AdvanceResult> {
    return this.#turns.run(async () => {
      const project = this.#project;
      const { git, stores, settings } = project;
      const pack = await packRange(stores.private, [commit], [parent]);
      await unpack(git, pack);
      await finishLanding(project);
      await uploadLfsObjects(project, { commit, parent }, this.#signal);
      const advance = await (settings.remote
        ? advanceRemote(project, settings.remote, { from: parent, to: commit }, this.#signal)
        : advanceLocal(project, parent, commit));
      if (advance.kind !== 'landed') return advance;
      for (const each of [...inner, { commit, message }])
        this.#queue.history.add(each.commit, each.message, Date.now());
      try {
        await Promise.all([stores.publish(stores.private, commit, { pack, parent }), this.#queue.follow(commit)]);
        this.#seen = { commit, tree };
      } catch {
        // The landing has taken place. What failed here is done again when the target is next looked at.
      }
      return advance;
    });
  }

  async #fetch(): Promise<void> {
    const { remote } = this.#project.settings;
    if (remote) await fetchRemote(this.#project, remote, this.#signal);
  }

  async #look(): Promise<Commit> {
    const tip = await this.#read();
    if (tip.commit !== this.lastSeen) await copyToPublicStore(this.#project, tip.commit);
    await this.#queue.follow(tip.commit);
    this.#seen = tip;
    return tip;
  }

  async #read(): Promise<Commit> {
    const { git, commonDir, branch, targetRef } = this.#project;
    if (this.#seen && isPlainlyAt(commonDir, targetRef, this.#seen.commit)) return this.#seen;
    const listed = await git.call((client) => client.raw('for-each-ref', '--format=%(objectname) %(tree)', targetRef));
    const [commit, tree] = listed.trimEnd().split(' ');
    if (!commit || !tree) throw noSuchBranch(branch);
    return { commit, tree };
  }
}

export function noSuchBranch(branch: string): Refusal {
  return new Refusal(`There is no branch ${branch}. Make it, or set \`branch:\` in nightjar.yaml.`);
}

export async function refuseNameClash({ git }: Project): Promise<void> {
  if (!(await git.resolve('refs/heads/nightjar'))) return;
  throw new Refusal('A branch called nightjar keeps git from making the branches nightjar/<task>. Rename it.');
}
