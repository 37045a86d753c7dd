import { copyCommits } from '../../workers/git/packs.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { Project } from '../project/project.ts';
import { taskBranch } from '../queue/names.ts';
import type { Proposal } from '../queue/proposal.ts';
import type { Settings } from '../settings/settings.ts';
import type { AdvanceResult, Destination, LandingCommit } from './destination.ts';
import { openForge } from './forge/open.ts';
import { uploadLfsObjects } from './lfs.ts';
import { pushProposal } from './remote-branch.ts';
import type { Target } from './target.ts';

export interface ProposalOptions {
  /** The branch to put it on. */
  name: string;
  /** The proposal that it builds on, instead of the target. */
  stackOn?: Proposal;
  /** For the pull request. */
  describe(candidate: LandingCommit): string;
  /** Looks at the branch again, just before it is replaced. */
  lookAgain?(): Promise<void>;
  /** Gives a commit with the same tree, to go out in its place. */
  withHistory?(candidate: LandingCommit): Promise<string>;
  signal: AbortSignal;
}

/** `approval`: the change only has its clean run. It goes where `land` says once it is approved. */
export type Way = Settings['land'] | 'approval';

/** The commit that a change stands on: the target's, or that of the proposal which it builds on. */
export async function stackedTip(
  { git, stores }: Project,
  target: Target,
  stackOn: Proposal | undefined,
): Promise<Commit> {
  const tip = await target.tip();
  const below = stackOn?.head;
  if (!below) return tip;
  // It has no file that must stay hidden, or nothing would be stacked on it.
  await copyCommits(git, stores.public, below, tip.commit);
  return { commit: below, tree: await stores.public.text(['rev-parse', `${below}^{tree}`]) };
}

/** The commit that passed waits for a person, and the target stays as it is. */
export class ProposalBranch implements Destination {
  lastSeen: string;
  readonly #project: Project;
  readonly #target: Target;
  readonly #way: Way;
  readonly #terms: ProposalOptions;

  constructor(project: Project, target: Target, way: Way, terms: ProposalOptions) {
    this.#way = way;
    this.#project = project;
    this.#target = target;
    this.#terms = terms;
    this.lastSeen = target.lastSeen;
  }

  async tip(): Promise<Commit> {
    const tip = await stackedTip(this.#project, this.#target, this.#terms.stackOn);
    this.lastSeen = tip.commit;
    return tip;
  }

  async catchUp(): Promise<void> {
    await Promise.all([this.#target.tip(), this.#terms.lookAgain?.()]);
  }

  async advance(passed: LandingCommit): Promise<AdvanceResult> {
    if (this.#way === 'approval') return { kind: 'proposed' };
    const project = this.#project;
    const { git, stores, settings, branch } = project;
    const { name, stackOn, describe, withHistory, signal } = this.#terms;
    const candidate = { ...passed, commit: (await withHistory?.(passed)) ?? passed.commit };
    await copyCommits(stores.private, git, candidate.commit, candidate.parent);
    await uploadLfsObjects(project, candidate, signal);
    if (settings.remote) await pushProposal(project, settings.remote, { name, commit: candidate.commit }, signal);
    if (this.#way !== 'pull-request') return { kind: 'proposed', head: candidate.commit };

    const base = stackOn ? taskBranch(stackOn.task) : branch;
    const title = candidate.message.split('\n', 1)[0] ?? name;
    const forge = await openForge(project, signal);
    return {
      kind: 'proposed',
      head: candidate.commit,
      url: await forge.propose({ head: name, base, title, body: describe(candidate) }),
    };
  }
}
