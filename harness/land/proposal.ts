import { copyCommits } from '../../workers/git/packs.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import type { Project } from '../project/project.ts';
import { taskBranch } from '../queue/names.ts';
import type { AdvanceResult, Destination, LandingCommit } from './destination.ts';
import { openForge } from './forge/open.ts';
import { uploadLfsObjects } from './lfs.ts';
import { pushProposal } from './remote-branch.ts';
import type { Target } from './target.ts';

export interface ProposalOptions {
  /** The branch to put it on. */
  name: string;
  /** The proposal that it builds on, instead of the target. */
  stackOn?: AttemptLine;
  /** For the pull request. */
  describe(candidate: LandingCommit): string;
  signal: AbortSignal;
}

/** `land: branch` and `land: pull-request`: the commit that passed waits for a person, and the target stays as it is. */
export class Proposal implements Destination {
  lastSeen: string;
  readonly #project: Project;
  readonly #target: Target;
  readonly #terms: ProposalOptions;

  constructor(project: Project, target: Target, terms: ProposalOptions) {
    this.#project = project;
    this.#target = target;
    this.#terms = terms;
    this.lastSeen = target.lastSeen;
  }

  async tip(): Promise<Commit> {
    const { git, stores } = this.#project;
    const below = this.#terms.stackOn?.commit;
    let tip = await this.#target.tip();
    if (below) {
      // It has no hidden files, or nothing would be stacked on it.
      await copyCommits(git, stores.public, below, tip.commit);
      tip = { commit: below, tree: await stores.public.text(['rev-parse', `${below}^{tree}`]) };
    }
    this.lastSeen = tip.commit;
    return tip;
  }

  async catchUp(): Promise<void> {
    await this.#target.tip();
  }

  async advance(candidate: LandingCommit): Promise<AdvanceResult> {
    const project = this.#project;
    const { git, stores, settings, branch } = project;
    const { name, stackOn, describe, signal } = this.#terms;
    await copyCommits(stores.private, git, candidate.commit, candidate.parent);
    await uploadLfsObjects(project, candidate, signal);
    if (settings.remote) await pushProposal(project, settings.remote, { name, commit: candidate.commit }, signal);
    if (settings.land !== 'pull-request') return { kind: 'proposed' };

    const base = stackOn ? taskBranch(stackOn.task) : branch;
    const title = candidate.message.split('\n', 1)[0] ?? name;
    return {
      kind: 'proposed',
      url: await openForge(project, signal).propose({ head: name, base, title, body: describe(candidate) }),
    };
  }
}
