// `share_state`. One exchange fetches the remote's state, merges it into this clone, and pushes the result in its place.
// The push fails if another clone was first, and then the exchange starts again. So nothing that was pushed is ever lost.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TreeEntry } from '../../workers/git/trees.ts';
import { messageOf } from '../../workers/lib/errors.ts';
import { readLines, tryLock } from '../../workers/lib/files.ts';
import { oneLine } from '../../workers/lib/text.ts';
import { Fault } from '../../workers/protocol/faults.ts';
import { isMadeByNightjar } from '../land/observe-proposal.ts';
import { redactorOfProject } from '../project/copied-files.ts';
import type { Project } from '../project/project.ts';
import { keepLogsInPlace, pieceName, pieceSize, storeEntry } from '../project/saved-state.ts';
import { GitHistory } from '../queue/git-history.ts';
import { type Claim, type Holder, holderAfter } from './holder.ts';
import { mergeLines } from './merge-lines.ts';
import { mergeRefs, type Refs } from './merge-refs.ts';
import { fetchState, type Manifest, manifestName, pushState, type RemoteState } from './remote-state.ts';
import { type Selection, select } from './selection.ts';
import { fileEntries, takeFiles } from './shared-files.ts';
import { localRefs, moveRef, takeWork, workEntries } from './shared-work.ts';

const mostTries = 8;
const lockPause = 50;
const gitWordsKept = 300;

/** What a clone remembers between exchanges. */
interface Memory {
  clone: string;
  /** Whether it held the queue when it last looked. */
  holds: boolean;
  /** Where its refs and the remote's last agreed. */
  agreed: Refs;
}

/** Who holds the queue after an exchange. */
export type Holding = (Holder & { isHere: boolean }) | undefined;

export class SharedState {
  readonly remote: string;
  readonly #project: Project;
  readonly #history: GitHistory;
  readonly #memoryFile: string;

  private constructor(project: Project, remote: string) {
    this.remote = remote;
    this.#project = project;
    this.#history = new GitHistory(project.git);
    this.#memoryFile = join(project.commonDir, 'nightjar.shared');
  }

  /** The caller has made sure that the settings are trusted. */
  static of(project: Project): SharedState | undefined {
    const { share_state, remote } = project.settings;
    return share_state && remote ? new SharedState(project, remote) : undefined;
  }

  /** One at a time in each clone. `timeLimit` is in milliseconds. */
  async exchange(claim: Claim, timeLimit: number, stop?: AbortSignal): Promise<Holding> {
    const late = AbortSignal.timeout(timeLimit);
    const signal = stop ? AbortSignal.any([late, stop]) : late;
    const lock = openSync(join(this.#project.commonDir, 'nightjar.sharing'), 'a');
    try {
      while (!tryLock(lock)) await sleep(lockPause, undefined, { signal });
      return await this.#exchange(claim, signal);
    } catch (error) {
      throw late.aborted ? new Fault('remote', `${this.remote} did not answer in time.`) : error;
    } finally {
      closeSync(lock);
    }
  }

  async #exchange(claim: Claim, signal: AbortSignal): Promise<Holding> {
    const project = this.#project;
    const memory = this.#recall();
    let refused: { replaces?: string; fault: Error } | undefined;
    for (let tries = 1; ; tries += 1) {
      // A run of this clone fetches the target itself, and two fetches of one ref get in each other's way.
      const there = await fetchState(project, this.remote, { withTarget: !memory.holds, signal });
      if (refused && (refused.replaces === there.commit || tries > mostTries)) throw refused.fault;
      memory.holds = there.manifest.holder?.clone === memory.clone;
      const holder = holderAfter(there.manifest.holder, claim, memory.clone, Date.now());
      const { entries, refs, onceShared } = await this.#merge(there, memory);
      this.#remember(memory);

      const isEmpty = !there.commit && !holder && entries.length === 0;
      const manifest: Manifest = { v: 1, holder, refs };
      entries.push(await this.#store(there, manifestName, Buffer.from(`${JSON.stringify(manifest)}\n`)));
      const isSame =
        entries.length === there.entries.size && entries.every(({ path, id }) => there.entries.get(path)?.id === id);
      const isHere = holder?.clone === memory.clone;
      const options = { replaces: there.commit, isFresh: claim === 'take' && isHere, signal };
      const fault = isSame || isEmpty ? undefined : await pushState(project, this.remote, entries, options);
      if (!fault) {
        this.#remember({ ...memory, holds: isHere, agreed: { ...memory.agreed, ...onceShared } });
        return holder && { ...holder, isHere };
      }
      refused = { replaces: there.commit, fault };
    }
  }

  /**
   * What a line names is here before the line is. The refs are read after the logs, since a run moves a branch before it
   * logs that. So neither side ever has a line without its draft or its work.
   */
  async #merge(there: RemoteState, memory: Memory): Promise<{ entries: TreeEntry[]; refs: Refs; onceShared: Refs }> {
    const project = this.#project;
    const { git, logs, targetRef } = project;
    await keepLogsInPlace(project);
    await takeFiles(project, there);
    await takeWork(project, there);
    const tip = await git.resolve(targetRef);
    if (tip) await this.#history.follow(tip);

    const redact = await redactorOfProject(project);
    const texts = {
      'attempts.jsonl': logs.attempts.rewrite((local) => mergeLines(there.lines('attempts.jsonl'), local, redact)),
      'journal.jsonl': logs.journal.rewrite((local) => mergeLines(there.lines('journal.jsonl'), local, redact)),
    };
    const selection = select(logs.attempts.read(), logs.journal.read(), this.#history.landings, Date.now());
    const { refs, onceShared } = await this.#mergeRefs(there, memory, selection);

    const entries = [
      ...(await fileEntries(project, there, selection.files)),
      ...(await workEntries(project, there, [...Object.values(refs), ...selection.commits])),
    ];
    for (const [log, bytes] of Object.entries(texts))
      for (let at = 0; at < bytes.length; at += pieceSize)
        entries.push(await this.#store(there, pieceName(log, at / pieceSize), bytes.subarray(at, at + pieceSize)));
    return { entries, refs, onceShared };
  }

  /** `onceShared` are the refs on which both sides agree after the push. */
  async #mergeRefs(
    there: RemoteState,
    memory: Memory,
    { tasks }: Selection,
  ): Promise<{ refs: Refs; onceShared: Refs }> {
    const project = this.#project;
    const { agreed, holds } = memory;
    const [local, remote] = [await localRefs(project), there.manifest.refs];
    const persons = new Set<string>();
    for (const [ref, ours] of Object.entries(local))
      for (const commit of remote[ref] && remote[ref] !== ours ? [ours, remote[ref]] : [])
        if (!(await isMadeByNightjar(project, commit))) persons.add(commit);
    const isPersons = (commit: string): boolean => persons.has(commit);
    const { shared, dropped } = mergeRefs({ agreed, local, remote, tasks, holdsQueue: holds, isPersons });

    const refs = Object.entries(shared).sort(([a], [b]) => (a < b ? -1 : 1));
    const onceShared: Refs = {};
    for (const [ref, to] of refs) {
      if (local[ref] !== to && !(await moveRef(project, there, { ref, from: local[ref], to }))) continue;
      onceShared[ref] = to;
      // Should the push fail, this clone has still seen that commit.
      if (remote[ref]) agreed[ref] = remote[ref];
    }
    for (const ref of dropped) await moveRef(project, there, { ref, from: local[ref] });
    for (const ref of Object.keys(agreed)) if (!local[ref] && !shared[ref]) delete agreed[ref];
    return { refs: Object.fromEntries(refs), onceShared };
  }

  #store({ entries }: RemoteState, path: string, bytes: Buffer): Promise<TreeEntry> {
    return storeEntry(this.#project.git, { path }, bytes, entries.get(path));
  }

  #recall(): Memory {
    const [text] = readLines(this.#memoryFile);
    return text ? JSON.parse(text) : { clone: randomUUID(), holds: false, agreed: {} };
  }

  #remember(memory: Memory): void {
    const text = JSON.stringify(memory);
    if (readLines(this.#memoryFile)[0] === text) return;
    writeFileSync(`${this.#memoryFile}.part`, text, { flush: true });
    renameSync(`${this.#memoryFile}.part`, this.#memoryFile);
  }
}

/** Why an exchange failed, with git's own words. */
export function whyNotShared(error: unknown): string {
  const { excerpt = '' } = error instanceof Fault ? error.outcome : {};
  const said = /^(?:fatal|error): .*/m.exec(excerpt)?.[0];
  return `${messageOf(error)}${said ? ` git said: ${oneLine(said, gitWordsKept)}` : ''}`;
}
