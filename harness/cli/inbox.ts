import { Refusal } from '../../workers/lib/errors.ts';
import { oneLine, plainText } from '../../workers/lib/text.ts';
import type { Logs } from '../log/logs.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { findId, taskWithId } from '../queue/task-status.ts';
import { codeAsWords, counted } from '../report/format.ts';
import { formatSize, type LandedChange, landedChanges, patchOf, sizeOf } from '../report/inbox/changes.ts';
import { type Risk, riskiestFirst } from '../report/inbox/risk.ts';
import { showHiddenCharacters } from '../report/plain-text.ts';
import { describeReport, describeUntested } from '../report/proof-text.ts';
import { inReviewOrder } from '../report/result/order.ts';
import { resultOf } from '../report/result/result.ts';
import type { Options } from './options.ts';
import { indented, localMinute, print, printJson } from './output.ts';
import { readProject } from './read-project.ts';

type Item = LandedChange & Risk;

/** A path or a remark may be of any length. */
const lineLimit = 400;

export async function main(tasks: string[], options: Options & { show?: boolean; read?: boolean }): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const all = riskiestFirst(await landedChanges(project, statuses));
  const unread = all.filter(({ read }) => !read);
  const landed = all.map(({ task }) => task);
  const named = [...new Set(tasks.map((typed) => findId(statuses, landed, typed)))].flatMap((id) =>
    changesOf(id, all, statuses),
  );
  const chosen = tasks.length > 0 ? named : options.show ? unread.slice(0, 1) : unread;

  const diffs: string[] = [];
  if (options.show) for (const item of chosen) diffs.push(await patchOf(project.git, item));
  const marked = options.show || options.read ? chosen.filter(({ read }) => !read) : [];
  if (marked.length > 0) {
    project.logs.addToJournal({ event: 'read', attempts: marked.map(({ attemptId }) => attemptId) });
    await project.share?.();
  }
  const left = unread.length - marked.length;
  const waiting = tasks.length > 0 || options.show || options.read ? [] : toApprove(statuses, project.logs);

  if (options.json) {
    const changes = chosen.map((item, index) => ({
      ...asJson(item),
      read: item.read || marked.includes(item),
      diff: diffs[index],
    }));
    printJson({ waiting, changes, unread: left });
    return 0;
  }
  for (const { task, detail, command } of waiting)
    print(
      `${task}  (waits for approval)\n${indented(`${plainText(detail ?? '')}\nnightjar review ${task}\n${command}`)}\n`,
    );
  for (const [index, item] of chosen.entries()) {
    if (options.show) print(`${describe(item, item.line?.remarks)}\n\n${showHiddenCharacters(diffs[index] ?? '')}\n`);
    else if (!options.read) print(`${describe(item)}\n${indented(commandFor(item))}\n`);
  }
  if (marked.length > 0) print(`Marked as read: ${marked.map(({ task }) => task).join(', ')}.`);
  if (left === 0) print('There are no unread changes.');
  else
    print(`${counted(left, 'change')} unread. \`nightjar inbox --show\` prints the riskiest one and marks it as read.`);
  return 0;
}

function toApprove(
  statuses: TaskStatus[],
  logs: Logs,
): { task: string; reason: string | null; detail: string | null; command: string }[] {
  const proposals = statuses.filter(({ state }) => state === 'proposed').map((status) => resultOf(status, logs));
  return inReviewOrder(proposals).flatMap(({ id, reason, detail, command }) =>
    command ? { task: id, reason, detail, command } : [],
  );
}

function changesOf(id: string, all: Item[], statuses: TaskStatus[]): Item[] {
  const own = all.filter(({ task }) => task === id);
  if (own.length > 0) return own;
  const state = codeAsWords(taskWithId(statuses, id).state);
  throw new Refusal(`${id} has no merged change to read: it is ${state}. See \`nightjar show ${id}\`.`);
}

function describe(item: Item, remarks: string[] = []): string {
  const { task, subject, risk, reasons, commit, at, line } = item;
  const facts = [commit.slice(0, 7), localMinute(at), line?.agent, formatSize(item), item.read && 'read'];
  const details = [
    subject,
    facts.filter(Boolean).join(' · '),
    ...reasons.map(({ points, text }) => `+${points} ${text}`),
    ...remarks,
    describeUntested(line?.untested),
    describeReport(line?.report, lineLimit - 20),
  ].filter((each) => each !== undefined);
  return `${task}  (risk score ${risk})\n${indented(details.map((each) => oneLine(each, lineLimit)).join('\n'))}`;
}

function commandFor({ task }: Item): string {
  return `nightjar inbox --show ${task}`;
}

function asJson(item: Item): Record<string, unknown> {
  const { task, attemptId, commit, subject, at, line, files, risk, reasons } = item;
  return {
    task,
    attempt_id: attemptId,
    commit,
    subject,
    merged_at: new Date(at).toISOString(),
    agent: line?.agent ?? null,
    ...sizeOf(item),
    files,
    risk,
    reasons,
    remarks: line?.remarks ?? [],
    report: line?.report ?? null,
    untested: line?.untested ?? [],
    command: commandFor(item),
  };
}
