import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { protectedAmong } from '../../../workers/checks/guards/protected.ts';
import { modes } from '../../../workers/git/trees.ts';
import { isWithin } from '../../../workers/lib/files.ts';
import type { Project } from '../../project/project.ts';
import type { Task } from '../../tasks/task.ts';
import { quoted } from '../../yaml/mistakes.ts';
import type { HiddenTests } from './answers.ts';

export interface HiddenDraft {
  /** From the repository's root. */
  files: string[];
  /** What to add to the task. */
  yaml: string;
}

/** Below the root, and no part of it a dot-file, `..` or a flag. */
const plainPath = /^\w[\w.-]{0,99}(\/\w[\w.-]{0,99})*$/;

/**
 * Saves the tests in a new folder under `drafts/`. Their names end in `.draft`, so that no runner on the host finds
 * a model's unread code. The model says only where they would land.
 */
export function writeHiddenDraft(project: Project, task: Task, onTarget: string[], tests: HiddenTests): HiddenDraft {
  const taken = [...onTarget, ...task.given.map(({ to }) => to)];
  for (const { path } of tests.files) {
    const objection = pathProblem(path, project, taken);
    if (objection)
      throw new Error(`The drafted hidden tests were discarded, because the path ${quoted(path)} ${objection}.`);
    taken.push(path);
  }
  let folder = `drafts/${task.id}`;
  for (let number = 2; existsSync(join(project.root, folder)); number += 1) folder = `drafts/${task.id}-${number}`;
  const files = tests.files.map(({ path, content }) => {
    const from = `${folder}/${path}.draft`;
    mkdirSync(dirname(join(project.root, from)), { recursive: true });
    writeFileSync(join(project.root, from), `${content}\n`, { flag: 'wx' });
    return { from, to: path };
  });
  const yaml = stringify({ hidden: { files, test: tests.test } }, { lineWidth: 0 });
  return { files: files.map(({ from }) => from), yaml };
}

function pathProblem(path: string, { root, settings, logs }: Project, taken: string[]): string | undefined {
  if (!plainPath.test(path)) return 'is not a plain path inside the repository';
  const overlaps = (other: string): boolean => `${path}/`.toLowerCase().startsWith(`${other}/`.toLowerCase());
  if (existsSync(join(root, path)) || taken.some(overlaps)) return 'is taken';
  const blob = { mode: modes.file, id: '' };
  const isProtected = protectedAmong([{ name: path, path, before: blob, after: blob }], settings.protect).length > 0;
  const isOurs = [resolve(root, settings.tasks), logs.dir].some((folder) => isWithin(join(root, path), folder));
  return isProtected || isOurs ? 'is protected' : undefined;
}
