import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Logs } from '../log/logs.ts';
import type { Project } from '../project/project.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { howClose } from '../report/advice/how-close.ts';
import { savedAdvice } from '../report/advice/saved.ts';
import { plainText } from '../report/plain-text.ts';
import { edit } from './editor.ts';
import { indented, warn } from './output.ts';

/** Opens a task's file, and as a second file what is known of its failure. Returns what `edit` does. */
export function rewrite(editor: string, { root, logs }: Project, status: TaskStatus): string | undefined {
  const folder = mkdtempSync(join(tmpdir(), 'nightjar-'));
  const path = join(folder, `${status.id}.notes.txt`);
  const notes = plainText(notesOn(status, logs));
  writeFileSync(path, notes);
  const failure = edit(editor, [join(root, status.file), path]);
  if (readFileSync(path, { encoding: 'utf8', flag: 'a+' }) === notes) rmSync(folder, { recursive: true });
  else warn(`You changed the notes, which are no part of the task. They are kept in ${path}.`);
  return failure;
}

function notesOn(status: TaskStatus, logs: Logs): string {
  const { id, file, line, detail, task, current, kept } = status;
  const last = current.at(-1);
  const failingLines = last && logs.failingLines(last.id);
  const advice = savedAdvice(logs, status);
  const paragraphs = [
    `Notes on ${id}. Make your changes in ${file}, from line ${line}.`,
    [detail, howClose(current)].filter(Boolean).join('\n'),
    advice?.draft && `${advice.agent} suggests: ${advice.why}\n\n${advice.draft}`,
    failingLines &&
      `Failing lines${task?.hidden ? ', which may quote hidden tests: keep those out of the spec' : ''}\n${indented(failingLines)}`,
    kept && `Its latest work\n    git show ${kept}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}
