import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readablePath } from '../../../workers/git/paths.ts';
import { entriesOf, modes } from '../../../workers/git/trees.ts';
import { clip } from '../../../workers/lib/text.ts';
import type { Project } from '../../project/project.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import { unmergedTasks } from '../../queue/task-status.ts';
import type { Task } from '../../tasks/task.ts';
import { filesMatching, pathsMentioned } from './mentioned-paths.ts';
import { quotedSection } from './prompts.ts';

/** In characters, and in files. Together about 25,000 tokens at most, a few cents a question. */
const longest = { section: 10_000, files: 8 };

/** Tells the adviser of a task. It learns nothing of any task's hidden tests: no file, no path and no command. */
export class TaskPrompts {
  /** The target's files. */
  readonly #files: string[];
  readonly #project: Project;
  readonly #redact: (text: string) => string;
  readonly #withheld: { paths: Set<string>; texts: Set<string> };

  private constructor(project: Project, files: string[], open: Task[], redact: (text: string) => string) {
    const hidden = open.flatMap((task) => task.hidden?.files ?? []);
    this.#files = files;
    this.#project = project;
    this.#redact = redact;
    this.#withheld = {
      // A task file holds the hidden test's command.
      paths: new Set([...hidden.flatMap(({ from, to }) => [from, to]), ...open.map(({ file }) => file)]),
      // A copy or a link has another path.
      texts: new Set(hidden.flatMap(({ from }) => this.#inCheckout(from) ?? [])),
    };
  }

  static async open(
    project: Project,
    statuses: readonly TaskStatus[],
    redact: (text: string) => string,
  ): Promise<TaskPrompts> {
    const entries = await entriesOf(project.git, project.targetRef);
    const files = entries.filter(({ mode }) => mode !== modes.submodule).map(({ path }) => readablePath(path));
    return new TaskPrompts(project, files, unmergedTasks(statuses), redact);
  }

  /** The task, its given files, the target's files that it names, and then `more`: headings with their texts. */
  async promptFor(task: Task, more: [string, string | undefined][] = []): Promise<string> {
    const listed = this.#files.filter((path) => !this.#withheld.paths.has(path));
    const sections: [string, string | undefined][] = [
      [`The spec of task ${task.id}`, task.spec],
      [task.test_may_pass ? 'Its test, which may pass before the change' : 'Its test', task.test],
      ['Its steps', task.steps.map(({ spec, test }, at) => `${at + 1}. ${spec}\nTest: ${test ?? 'none'}`).join('\n\n')],
      ['Tasks that merge before it, whose work is not in the files below', task.needs.join('\n')],
      ["The project's suite", this.#project.settings.suite],
      ...(await this.#quotedFiles(task, listed)),
      ["The repository's files", listed.join('\n')],
      ...more,
    ];
    // Redacted before it is cut, since half a secret would not be recognised.
    return sections
      .flatMap(([heading, text]) => (text ? quotedSection(heading, clip(this.#redact(text), longest.section)) : []))
      .join('\n\n');
  }

  async #quotedFiles(task: Task, listed: string[]): Promise<[string, string | undefined][]> {
    const { paths, texts } = this.#withheld;
    const named = pathsMentioned(`${task.test}\n${task.spec}`)
      .map((mention) => filesMatching(mention, listed))
      .flatMap((meant) => (meant.length === 1 ? meant : []))
      .filter((path) => !task.given.some(({ to }) => to === path));
    const wanted = [
      ...task.given.map(({ from, to }) => ({ from, given: true, heading: `${to}, which comes with the task` })),
      ...[...new Set(named)].map((from) => ({ from, given: false, heading: `${from}, before the change` })),
    ].filter(({ from }) => !paths.has(from));
    return Promise.all(
      wanted.slice(0, longest.files).map(async ({ from, given, heading }) => {
        const text = (given ? this.#inCheckout(from) : undefined) ?? (await this.#onTarget(from));
        return [heading, texts.has(text) || text.includes('\0') ? undefined : text];
      }),
    );
  }

  #inCheckout(path: string): string | undefined {
    const file = join(this.#project.root, path);
    return existsSync(file) ? readFileSync(file, 'utf8').trimEnd() : undefined;
  }

  #onTarget(path: string): Promise<string> {
    return this.#project.git.text(['cat-file', 'blob', `${this.#project.targetRef}:${path}`]);
  }
}
