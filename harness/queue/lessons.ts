// lessons.md in the tasks folder. It is the user's file: nightjar only adds to its end, and only their own words.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { Refusal } from '../../workers/lib/errors.ts';
import { whyUnreadable } from '../../workers/lib/files.ts';
import type { Project } from '../project/project.ts';
import type { ExtraFiles } from '../tasks/file-cache.ts';

const preface = `# Lessons

<!-- markdownlint-disable -->
<!-- Each item or paragraph goes into the agents' prompts. One that starts with a task's id goes only to that task and to those like it. -->

`;

const bullet = /^([-*+]|\d+[.)])\s+/;
const fence = /^(```|~~~)/;
/** As in `a, b (requeued): …`. */
const address = /^([^\s,:(]+(?:, *[^\s,:(]+)*)(?: \([^)]*\))?:\s/;

type Folder = Pick<Project, 'root' | 'settings'>;

/** From the repository's root. */
export function lessonsPath({ root, settings }: Folder): string {
  return relative(root, resolve(root, settings.tasks, 'lessons.md'));
}

/** Oldest first. A copy in `extra` wins over the one on disk, and the lessons in `fromRemote` count as well. */
export function readLessons(
  project: Folder,
  extra: ExtraFiles,
  fromRemote?: Buffer,
): { lessons: string[]; problem?: string } {
  const path = lessonsPath(project);
  const file = join(project.root, path);
  try {
    const own = extra.get(path) ?? (existsSync(file) ? readFileSync(file) : undefined);
    return { lessons: [...new Set([fromRemote, own].flatMap((bytes) => lessonsIn(new TextDecoder().decode(bytes))))] };
  } catch (error) {
    return { lessons: [], problem: `${path} ${whyUnreadable(error)}, so the agent gets no lessons.` };
  }
}

/** The words that it starts with, which may be ids of tasks, and the rest. */
export function addressOf(lesson: string): { ids: string[]; text: string } {
  const [whole = '', ids] = address.exec(lesson) ?? [];
  return { ids: ids?.split(/, */) ?? [], text: lesson.slice(whole.length) };
}

/** Returns the file's path. */
export function addLesson(project: Folder, id: string, words: string): string {
  const path = lessonsPath(project);
  const file = join(project.root, path);
  // Indented, no line of it can pass for a heading, a comment or another lesson.
  const item = `- ${id} (reverted): ${words.replace(/\r?\n/g, '\n  ').replace(/ +$/gm, '')}\n`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    const before = existsSync(file) ? readFileSync(file, 'utf8') : '';
    const lead = before === '' ? preface : before.endsWith('\n') ? '' : '\n';
    appendFileSync(file, (lead + item).replaceAll('\n', before.includes('\r\n') ? '\r\n' : '\n'));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Refusal(`${path} cannot be written (${code}). Fix that, and add the lesson yourself:\n${item.trimEnd()}`);
  }
  return path;
}

/** Its list items and paragraphs, each with the indented lines and code blocks that follow it. */
function lessonsIn(markdown: string): string[] {
  const lessons: string[][] = [];
  let isOpen = false;
  let inCode = false;
  for (const line of markdown.replace(/^<!--.*?-->/gms, '').split(/\r?\n/)) {
    const last = lessons.at(-1);
    if (!inCode && /^#+(\s|$)/.test(line)) isOpen = false;
    else if (last && (inCode || fence.test(line) || /^(\s|$)/.test(line) || (isOpen && !bullet.test(line)))) {
      last.push(line.replace(/^ {2}/, inCode ? '$&' : ''));
      isOpen = line.trim() !== '';
    } else if (line.trim()) {
      lessons.push([line.replace(bullet, '')]);
      isOpen = true;
    }
    if (fence.test(line)) inCode = !inCode;
  }
  return lessons.map((lines) => lines.join('\n').trim()).filter(Boolean);
}
