// `review` in a terminal: one result at a time, and one key for each answer.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { plainText } from '../../workers/lib/text.ts';
import type { Project } from '../project/project.ts';
import { approve, isApproved, reply, withdraw } from '../queue/answering.ts';
import { Queue } from '../queue/queue.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import type { Answer, TaskResult } from '../report/result/result.ts';
import { landAndReport } from './approve.ts';
import { closeTasks } from './close.ts';
import { edit, findEditor, waitHint } from './editor.ts';
import { Interrupted, readKey, readText } from './keyboard.ts';
import { print, warn } from './output.ts';
import { findPager, page } from './pager.ts';
import { afterReply } from './reply.ts';
import { colors, printStyled } from './result-text.ts';

type View = (status: TaskStatus) => Promise<{ result: TaskResult; text: string }>;

const keys = {
  a: { label: 'approve', gives: 'approve' },
  u: { label: 'unapprove', gives: undefined },
  r: { label: 'reply', gives: 'reply' },
  e: { label: 'editor', gives: 'reply' },
  c: { label: 'close', gives: 'close' },
  s: { label: 'skip', gives: undefined },
  b: { label: 'back', gives: undefined },
  v: { label: 'view', gives: undefined },
  q: { label: 'quit', gives: undefined },
} as const satisfies Record<string, { label: string; gives: Answer | undefined }>;
type Key = keyof typeof keys;

/** Returns the exit code. Each answer is recorded at once, and what was approved lands at the end. */
export async function stepThrough(project: Project, ids: string[], view: View): Promise<number> {
  const pager = await findPager(project.git);
  const answered = new Map<string, Answer>();
  const withDiffSeen = new Set<string>();
  const approved = (): string[] => ids.filter((id) => answered.get(id) === 'approve');
  try {
    for (let at = 0; at < ids.length; ) {
      // An answer to one task may have changed the next, and so may a run.
      const [status] = await statusesOf(project, ids.slice(at, at + 1));
      if (!status) {
        warn(`${ids.splice(at, 1)} is no longer among the tasks.`);
        continue;
      }
      const { result, text } = await view(status);
      if (result.diff !== undefined) withDiffSeen.add(status.id);
      const place = `${at + 1} of ${ids.length}`;
      page(`\n${colors.dim(`── ${place} `.padEnd(Math.min(process.stdout.columns || 80, 80), '─'))}\n${text}\n`, pager);
      const key = await answerOne(project, status, result, {
        place,
        isFirst: at === 0,
        earlier: answered.get(status.id),
      });
      const { gives } = keys[key];
      if (gives) answered.set(status.id, gives);
      if (key === 'u') answered.delete(status.id);
      if (key === 'q') break;
      if (key !== 'v' && key !== 'u') at += key === 'b' ? -1 : 1;
    }
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    if (approved().length > 0)
      warn(`Your answers are recorded. The next run lands what you approved: ${approved().join(', ')}.`);
    return 130;
  }
  return approved().length === 0 || (await land(project, approved(), withDiffSeen)) ? 0 : 1;
}

/** Asks until an answer was taken, or the user moves on. */
async function answerOne(
  project: Project,
  seen: TaskStatus,
  result: TaskResult,
  { place, isFirst, earlier }: { place: string; isFirst: boolean; earlier?: Answer },
): Promise<Key> {
  const offered = (Object.keys(keys) as Key[]).filter((key) => {
    const { gives } = keys[key];
    if (key === 'u') return isApproved(seen);
    return gives ? result.answers.includes(gives) : key !== 'b' || !isFirst;
  });
  const labels = offered.map((key) => `[${colors.bold(key)}]${keys[key].label.slice(1)}`);
  for (;;) {
    printStyled(
      colors.bold(plainText(`${seen.id} (${place})${earlier ? `, which you answered with ${earlier}` : ''}`)),
    );
    const key = await readKey(`${labels.join(' ')}? `, offered);
    if (await act(project, seen, result, key)) return key;
  }
}

/** Returns whether the key did what it stands for. If not, the user has been told why. */
async function act(project: Project, seen: TaskStatus, result: TaskResult, key: Key): Promise<boolean> {
  if (key === 'c') return closeTasks(project, [seen]);
  if (key === 'e') return replyInEditor(project, seen, result);
  if (key === 'r') {
    const text = await readText('Your reply (an empty line takes it back): ');
    return text.trim() !== '' && sendReply(project, seen, text);
  }
  if (key !== 'a' && key !== 'u') return true;
  const objection = await (key === 'a' ? approve : withdraw)(project, seen);
  if (objection) warn(objection);
  else print(`${seen.id} is ${key === 'a' ? '' : 'no longer '}approved.`);
  return !objection;
}

async function sendReply(project: Project, seen: TaskStatus, text: string): Promise<boolean> {
  const objection = await reply(project, seen, text);
  if (objection) warn(objection);
  else for (const status of await statusesOf(project, [seen.id])) print(afterReply(status));
  return !objection;
}

/** A marker, and not a sign at the start of each line, so that a reply can hold Markdown. */
const cutLine = '------------------------ >8 ------------------------';

async function replyInEditor(project: Project, seen: TaskStatus, { id, detail, spec }: TaskResult): Promise<boolean> {
  const folder = mkdtempSync(join(tmpdir(), 'nightjar-'));
  const file = join(folder, 'REPLY.md');
  const about = [`Write your reply to ${id} above that line. The rest is left out.`, detail, spec].filter(Boolean);
  writeFileSync(file, plainText(`\n\n${cutLine}\n${about.join('\n\n')}\n`));
  const failure = edit(findEditor('reply with r'), [file]);
  const [text = ''] = existsSync(file) ? readFileSync(file, 'utf8').split(cutLine) : [];
  const isEmpty = text.trim() === '';
  if (failure || isEmpty) warn(`${failure ?? `The reply is empty. ${waitHint}`} Nothing was sent.`);
  const isSent = !failure && !isEmpty && (await sendReply(project, seen, text));
  if (isSent || isEmpty) rmSync(folder, { recursive: true, force: true });
  else warn(`Your text is in ${file}.`);
  return isSent;
}

/** The inbox does not ask again for a diff that the user has just read. */
async function land(project: Project, ids: string[], withDiffSeen: Set<string>): Promise<boolean> {
  print();
  const wentWell = await landAndReport(project, ids);
  const read = await statusesOf(
    project,
    ids.filter((id) => withDiffSeen.has(id)),
  );
  const attempts = read.flatMap(({ landing }) => landing?.attemptId ?? []);
  if (attempts.length > 0) project.logs.addToJournal({ event: 'read', attempts });
  return wentWell;
}

async function statusesOf(project: Project, ids: string[]): Promise<TaskStatus[]> {
  return (await Queue.open(project)).statuses().filter(({ id }) => ids.includes(id));
}
