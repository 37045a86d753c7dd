import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { whyUnreadable } from '../../workers/lib/files.ts';
import type { Settings } from '../settings/settings.ts';
import { largestFile, parseYaml, unreadable } from '../yaml/parse.ts';
import { type ExtraFiles, FileCache } from './file-cache.ts';
import { issueTasks, type ReadIssue } from './issue-tasks.ts';
import { loadParses, saveParses } from './parsed-task-cache.ts';
import type { Task, TaskList } from './task.ts';
import { type Offered, type ParsedTask, parseTasks } from './task-file.ts';
import { listTaskFiles } from './task-folder.ts';
import { buildTaskList, forTaskList, type GivenFile } from './task-list.ts';
import { filesOf } from './task-schema.ts';

/** A given file is held in memory whole, and forges refuse larger ones. */
const largestGiven = 100_000_000;

/** Fewer tasks than this are parsed too quickly to be worth saving. */
const worthSaving = 200;

/** Reads the task files again and again, parsing only those that changed. */
export class TaskReader {
  readonly #root: string;
  readonly #folder: string;
  readonly #offered: Required<Offered>;
  readonly #savedAt: string | undefined;
  #unsaved = 0;
  readonly #taskFiles: FileCache<ParsedTask[]>;
  readonly #givenFiles: FileCache<void>;
  /** `asked` holds the needs that no file defines, and whether each had merged. */
  #last?: { inputs: string; asked: Map<string, boolean>; list: TaskList };

  /** `savedAt` is a file in which to keep what was parsed, for later commands. */
  constructor(
    root: string,
    settings: Pick<Settings, 'tasks' | 'agents'> & Partial<Pick<Settings, 'roles' | 'remote'>>,
    savedAt?: string,
  ) {
    const agents = settings.agents.map(({ spec }) => spec.name);
    const offered = {
      agents,
      hasWriter: settings.roles?.write_tests !== undefined,
      hasRemote: settings.remote !== undefined,
    };
    this.#root = root;
    this.#folder = settings.tasks;
    this.#offered = offered;
    this.#savedAt = savedAt;
    const parse = (file: string, bytes: Buffer): ParsedTask[] => {
      const tasks = parseTasks(file, parseYaml(bytes), offered);
      this.#unsaved += tasks.length;
      return tasks.map(forTaskList);
    };
    this.#taskFiles = new FileCache(root, largestFile, parse, savedAt ? loadParses(savedAt, offered) : undefined);
    this.#givenFiles = new FileCache(root, largestGiven, () => {});
  }

  /**
   * Returns the very same object for as long as nothing has changed. A file in `extra` wins over the one on disk.
   * A task in `merged` satisfies `needs` even if its file is gone.
   */
  read(
    extra: ExtraFiles = new Map(),
    merged: Pick<ReadonlySet<string>, 'has'> = new Set(),
    issues: readonly ReadIssue[] = [],
  ): TaskList {
    const { parsed, versions } = this.#parsed(extra);
    const paths = givenIn(parsed);
    this.#givenFiles.keepOnly(paths);
    const given = new Map([...paths].map((path) => [path, this.#given(path, extra)]));
    const inputs = JSON.stringify([versions, [...given.values()], issues.map(({ at }) => at)]);
    const last = this.#last;
    if (last?.inputs === inputs && [...last.asked].every(([id, was]) => merged.has(id) === was)) return last.list;

    const asked = new Map<string, boolean>();
    const list = buildTaskList([...parsed, ...issueTasks(issues, parsed, this.#offered.hasWriter)], given, (id) => {
      asked.set(id, merged.has(id));
      return merged.has(id);
    });
    this.#last = { inputs, asked, list };
    if (this.#savedAt && this.#unsaved >= worthSaving) {
      saveParses(this.#savedAt, this.#offered, this.#taskFiles.entries);
      this.#unsaved = 0;
    }
    return list;
  }

  /** Whether the task's own file, and those that it lists, are as they were last read. */
  isUnchanged(task: Task, extra: ExtraFiles): boolean {
    const listed = filesOf(task).every(({ from }) => this.#givenFiles.isUnchanged(from, extra));
    return listed && this.#taskFiles.isUnchanged(task.file, extra);
  }

  /** The `given` files that the tasks name, present or not: what to look for on a remote's branch. */
  givenPaths(extra: ExtraFiles): Set<string> {
    return givenIn(this.#parsed(extra).parsed);
  }

  #parsed(extra: ExtraFiles): { parsed: ParsedTask[]; versions: string[] } {
    const files = listTaskFiles(this.#root, this.#folder, extra);
    this.#taskFiles.keepOnly(new Set(files.keys()));
    const versions: string[] = [];
    const parsed = [...files].flatMap(([path, folderProblem]) => {
      const file = folderProblem ? { problem: folderProblem } : this.#taskFiles.get(path, extra);
      versions.push(path, 'digest' in file ? file.digest : file.problem);
      if ('digest' in file) return file.value;
      const problem = `This ${folderProblem ? 'folder of tasks' : 'file'} ${file.problem}. Fix that, or move it away.`;
      return parseTasks(path, [unreadable(problem)]);
    });
    return { parsed, versions };
  }

  #given(path: string, extra: ExtraFiles): GivenFile {
    if (!extra.has(path)) {
      try {
        const real = relative(realpathSync.native(this.#root), realpathSync.native(resolve(this.#root, path)));
        if (/(^|\/)(\.\.|\.git)(\/|$)/i.test(real)) return { problem: "is a link that leaves the repository's files" };
      } catch (error) {
        return { problem: whyUnreadable(error) };
      }
    }
    const file = this.#givenFiles.get(path, extra);
    return 'digest' in file ? { digest: file.digest } : file;
  }
}

function givenIn(parsed: readonly ParsedTask[]): Set<string> {
  return new Set(parsed.flatMap(({ keys }) => (keys ? filesOf(keys) : []).map(({ from }) => from)));
}
