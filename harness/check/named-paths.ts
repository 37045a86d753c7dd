import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { readablePath } from '../../workers/git/paths.ts';
import type { Project } from '../project/project.ts';
import { filesMatching, pathsMentioned } from '../report/advice/mentioned-paths.ts';
import type { Task } from '../tasks/task.ts';
import { nearest } from '../yaml/mistakes.ts';
import { type Finding, finding } from './finding.ts';

interface RepositoryFiles {
  project: Project;
  /** The tasks that have not merged. */
  open: readonly Task[];
  onTarget: string[];
  /** The checkout's files that git does not ignore. */
  inCheckout: string[];
  /** Those with uncommitted changes. */
  edited: Set<string>;
}

type PathWarning = { reason: string; detail: string } | undefined;

/** Paths in specs and tests that will not be what their author thinks. Only warnings: prose is read by rule of thumb. */
export async function pathFindings(
  project: Project,
  tasks: readonly Task[],
  open: readonly Task[],
): Promise<Finding[]> {
  const list = async (...args: string[]): Promise<string[]> =>
    (await project.git.fields(args, { allow: [128] })).map(readablePath);
  const [onTarget, inCheckout, edited] = await Promise.all([
    list('ls-tree', '-rz', '--name-only', project.targetRef),
    list('ls-files', '-z', '--cached', '--others', '--exclude-standard'),
    list('diff', '-z', '--name-only', 'HEAD', '--'),
  ]);
  const files = { project, open, onTarget, inCheckout, edited: new Set(edited) };
  return tasks.flatMap((task) => {
    const earlier = needsOf(task, open);
    return pathsMentioned(`${task.spec}\n${task.test ?? ''}`).flatMap((path) => {
      const warning = warningAbout(path, task, earlier, files);
      return warning ? finding('warning', warning, task) : [];
    });
  });
}

/** All that merge before it, however indirectly. */
function needsOf(task: Task, open: readonly Task[]): Task[] {
  const found = new Set([task]);
  for (const { needs } of found) for (const other of open) if (needs.includes(other.id)) found.add(other);
  return [...found].slice(1);
}

function warningAbout(path: string, task: Task, earlier: Task[], files: RepositoryFiles): PathWarning {
  const { project, open, onTarget, inCheckout, edited } = files;
  const among = (files: string[]): string | undefined => filesMatching(path, files)[0];
  const gives = ({ given }: Task): boolean => among(given.map(({ to }) => to)) !== undefined;
  const hides = ({ hidden }: Task): boolean => among(hidden?.files.map(({ to }) => to) ?? []) !== undefined;
  const tested = pathsMentioned(task.test ?? '').includes(path);
  const names = `Its ${tested ? 'test' : 'spec'} names ${path}`;
  const commitIt = 'Commit it, or list it under `given`.';

  if (gives(task) || earlier.some((need) => gives(need) || hides(need))) return undefined;
  if (among(onTarget)) {
    const detail = `${names}, whose uncommitted changes the agent will not get. ${commitIt}`;
    return tested && edited.has(path) ? { reason: 'uncommitted', detail } : undefined;
  }
  if (hides(task)) return { reason: 'missing_path', detail: `${names}, which is hidden until the clean run.` };
  const giver = open.find(gives);
  if (giver) {
    const detail = `${names}, which comes with ${giver.id}. Add that task to \`needs\`, or the file to \`given\`.`;
    return { reason: 'uncommitted', detail };
  }
  if (among(inCheckout)) {
    const detail = `${names}, which is in your checkout but not on ${project.branch}. ${commitIt}`;
    return { reason: 'uncommitted', detail };
  }

  // Setup may make what git ignores, and an earlier task what its spec names.
  const expected = existsSync(join(project.root, path)) || earlier.some(({ spec }) => spec.includes(path));
  if (expected || !looksLikePath(path, onTarget)) return undefined;
  if (!tested && asksToCreate(task.spec, path)) return undefined;
  const given = task.given.map(({ to }) => to);
  // A spec names the file to create, and the given test is named after it.
  const toCreate = !tested && given.some((file) => isNamedAfter(file, path));
  const meant = nearestFile(path, toCreate ? onTarget : [...onTarget, ...given]);
  if (!meant && (toCreate || !pathsMentioned(task.spec).includes(path))) return undefined;
  const remedy = meant ? `Did you mean ${meant}?` : 'That is fine if the task is to create it.';
  return { reason: 'missing_path', detail: `${names}, which does not exist. ${remedy}` };
}

/** As in "Create src/a.js", or "Add a new module, src/a.js". "Add a function to src/a.js" means a file that is there. */
function asksToCreate(spec: string, path: string): boolean {
  const lead =
    spec
      .slice(0, spec.indexOf(path))
      .split(/[.!?]\s|\n\n/)
      .at(-1) ?? '';
  return /\b(?:(?:create|add|write)\W+|(?:create|add|write) (?:an?|the) (?:file|module)\W+|new (?:\w+ )?(?:file|module|script|package)\b.{0,20})$/is.test(
    lead,
  );
}

/** Tells `src/text` and `text.js` from `and/or`, `console.log` and `Node.js`, by what the repository holds. */
function looksLikePath(word: string, files: string[]): boolean {
  const extension = posix.extname(word);
  if (!word.includes('/')) return !/^[A-Z][a-z]+\.js$/.test(word) && files.some((file) => file.endsWith(extension));
  const top = `${word.split('/')[0]}/`;
  return /^\.[a-z]/i.test(extension) || files.some((file) => file.startsWith(top));
}

/** The same name in another folder, or else a slip in the name. Long shared folders must not make any two alike. */
function nearestFile(path: string, files: string[]): string | undefined {
  const like = nearest(stem(path), new Set(files.map(stem)));
  const candidates = files.filter((file) => stem(file) === like);
  return nearest(path, candidates) ?? candidates.find((file) => posix.extname(file) === posix.extname(path));
}

/** As `text.test.js`, `text_test.go` and `test_text.py` are. */
function isNamedAfter(test: string, file: string): boolean {
  return posix.basename(test) !== posix.basename(file) && stem(test).replace(/^test_|_test$/, '') === stem(file);
}

function stem(file: string): string {
  return posix.basename(file).replace(/(?<=.)\..*/, '');
}
