import type { Git } from '../../workers/git/git.ts';
import { readLandings, readReverts, readUnfinished, type Unfinished } from './commit-messages.ts';
import { taskBranch } from './names.ts';

export interface Landing {
  commit: string;
  attemptId: string;
  attempt: number;
  at: number;
  revertedAt?: number;
}

/** It has not been reverted, or its revert has. */
export function isNotReverted({ revertedAt }: Landing): boolean {
  return revertedAt === undefined;
}

export interface KeptBranch {
  commit: string;
  at: number;
  committer: string;
  isCheckedOut: boolean;
  unfinished?: Unfinished;
}

/** What git says about the tasks. */
export interface GitFacts {
  /** By task, oldest first. */
  landings: ReadonlyMap<string, readonly Landing[]>;
  /** The branches under `nightjar/`, by name. */
  branches: ReadonlyMap<string, KeptBranch>;
}

export class GitHistory implements GitFacts {
  readonly landings = new Map<string, Landing[]>();
  readonly branches = new Map<string, KeptBranch>();
  readonly #git: Git;
  /** For each commit, the landings that it brought about or undid, so that a revert of a revert is understood. */
  readonly #effects = new Map<string, Landing[]>();
  #tip: string | undefined;

  constructor(git: Git) {
    this.#git = git;
  }

  /** Reads the target's history, unless `tip` is where it was last seen. */
  async follow(tip: string): Promise<void> {
    if (tip === this.#tip) return;
    const filter = ['--grep=^ *Nightjar-Task: ', '--grep=^This reverts commit ', '--basic-regexp'];
    const format = ['--no-show-signature', '--encoding=UTF-8', '-z', '--format=%H %ct%n%B'];
    const records = await this.#git.text(['log', '--reverse', '--topo-order', ...filter, ...format, tip, '--']);
    this.landings.clear();
    this.#effects.clear();
    for (const record of records.split('\0').filter(Boolean)) {
      const [commit = '', seconds] = record.split(/\s/, 2);
      this.add(commit, record.slice(record.indexOf('\n') + 1), Number(seconds) * 1000);
    }
    this.#tip = tip;
  }

  /** Takes in the target's next commit. */
  add(commit: string, message: string, at: number): void {
    const undone = readReverts(message).flatMap(
      (reverted) => [...this.#effects].find(([id]) => id.startsWith(reverted))?.[1] ?? [],
    );
    for (const landing of undone) landing.revertedAt = isNotReverted(landing) ? at : undefined;
    const made = readLandings(message).map(({ task, ...attempt }) => {
      const landing: Landing = { commit, at, ...attempt };
      this.landings.set(task, [...(this.landings.get(task) ?? []), landing]);
      return landing;
    });
    this.#effects.set(commit, [...undone, ...made]);
    this.#tip = commit;
  }

  /** Reads the branches again: all of them, or those of one task. */
  async readBranches(task?: string): Promise<void> {
    const format =
      '--format=%(refname:lstrip=2) %(objectname) %(committerdate:unix) %(if)%(worktreepath)%(then)1%(else)0%(end) %(committeremail:trim)%0a%(contents)%00';
    const prefix = taskBranch(task ?? '');
    const records = await this.#git.text(['for-each-ref', format, `refs/heads/${prefix}*`]);
    for (const name of this.branches.keys()) if (name.startsWith(prefix)) this.branches.delete(name);
    for (const record of records.split('\0').filter(Boolean)) {
      const [name = '', commit = '', seconds, inUse, committer = ''] = record.trimStart().split(/\s/, 5);
      this.branches.set(name, {
        commit,
        at: Number(seconds) * 1000,
        committer,
        isCheckedOut: inUse === '1',
        unfinished: readUnfinished(record),
      });
    }
  }
}
