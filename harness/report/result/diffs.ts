// What git adds to a task's result: the size and risk of its change, and its diffs.

import { readFileSync } from 'node:fs';
import type { Git } from '../../../workers/git/git.ts';
import { mergeWork } from '../../../workers/git/trees.ts';
import { mapLimit } from '../../../workers/lib/concurrency.ts';
import type { AttemptLine } from '../../log/attempt-line.ts';
import type { Draft } from '../../log/journal-entry.ts';
import { redactorOfProject } from '../../project/copied-files.ts';
import type { Project } from '../../project/project.ts';
import { withScratchObjects } from '../../project/scratch-objects.ts';
import { filesIn } from '../../queue/drafts.ts';
import { readStep } from '../../queue/step-commits.ts';
import type { TaskStatus } from '../../queue/task-status.ts';
import { placedPaths } from '../../tasks/task-schema.ts';
import { describeCommits, diffTree, failuresAmong } from '../inbox/changes.ts';
import { riskOf } from '../inbox/risk.ts';
import { editsOfDraft } from '../test-edits.ts';
import { inReviewOrder } from './order.ts';
import type { TaskResult } from './result.ts';

type Change = NonNullable<TaskResult['change']>;

const atOnce = 4;

/** Adds `files` and `risk`, and puts the results in the order of review. It takes two processes, and one for each draft. */
export async function withSizes(
  project: Project,
  statuses: readonly TaskStatus[],
  results: readonly TaskResult[],
): Promise<TaskResult[]> {
  const { git } = project;
  const byId = new Map(statuses.map((status) => [status.id, status]));
  const changes = results.flatMap(({ change }) => change ?? []);
  const present = await presentAmong(git, changes.flatMap(Object.values));
  const known = changes.filter(({ base, head }) => present.has(base) && present.has(head));
  const described = await describeCommits(git, [...new Set(known.map(({ base, head }) => `${head} ${base}`))]);
  const sized = results.map((result) => {
    const { task, proposal, attempts = [] } = byId.get(result.id) ?? {};
    const placed = task ? placedPaths(task) : [];
    const files = described.get(result.change?.head ?? '')?.files.filter(({ path }) => !placed.includes(path));
    if (!files) return result;
    const line = proposal?.line ?? attempts.at(-1);
    return { ...result, files, risk: riskOf({ files, line, failures: failuresAmong(attempts).length }).risk };
  });
  return inReviewOrder(await withDraftEdits(project, statuses, sized));
}

/** An attempt's line has the edits of the draft that it passed with. The task's draft may be another, or have had no attempt. */
export function withDraftEdits(
  project: Project,
  statuses: readonly TaskStatus[],
  results: readonly TaskResult[],
): Promise<TaskResult[]> {
  const byId = new Map(statuses.map((status) => [status.id, status]));
  return mapLimit(results, atOnce, async (result) => {
    const { task } = byId.get(result.id) ?? {};
    if (!task?.draft) return result;
    const placed = placedPaths(task);
    const drafted = (await editsOfDraft(project, task.draft)).filter(({ path }) => placed.includes(path));
    return { ...result, test_edits: [...drafted, ...result.test_edits.filter(({ path }) => !placed.includes(path))] };
  });
}

/** Adds the diffs to each result that `withSizes` has seen and that is `wanted`. */
export async function withDiffs(
  project: Project,
  statuses: readonly TaskStatus[],
  results: readonly TaskResult[],
  wanted: (result: TaskResult, index: number) => boolean = () => true,
): Promise<TaskResult[]> {
  const chosen = new Set(results.filter(wanted));
  if (chosen.size === 0) return [...results];
  const byId = new Map(statuses.map((status) => [status.id, status]));
  // A person's commits have been through no guard, and the email leaves the machine.
  const redact = await redactorOfProject(project);
  return mapLimit(results, atOnce, async (result) => {
    const { task, proposal } = byId.get(result.id) ?? {};
    if (!task || !chosen.has(result)) return result;
    const change = result.files && proposal;
    const earlier = task.replies?.findLast(({ head }) => head);
    const isReworked = change && change.waitsFor !== 'rework' && earlier?.head !== change.head;
    const diffs = {
      diff: change && (await patch(project.git, change, except(placedPaths(task)))),
      diff_since_reply:
        isReworked && earlier?.head && earlier.base
          ? await changedSince(project, { base: earlier.base, head: earlier.head }, change)
          : undefined,
      draft_diff: task.draft?.test === undefined ? undefined : await draftDiff(project, task.draft),
    };
    const found = Object.entries(diffs).flatMap(([key, text]) => (text === undefined ? [] : [[key, redact(text)]]));
    const steps = change && (await stepDiffs(project, change.line.steps, placedPaths(task)));
    return { ...result, ...Object.fromEntries(found), ...(steps && { step_diffs: steps.map(redact) }) };
  });
}

/** Each step's commit holds all the work up to it, on the target as it then was. */
async function stepDiffs(
  project: Project,
  steps: AttemptLine['steps'],
  placed: string[],
): Promise<string[] | undefined> {
  const { git } = project;
  if (!steps?.commit || (await presentAmong(git, [steps.commit])).size === 0) return undefined;
  const log = ['log', '--first-parent', '--no-show-signature', '-z', '--format=%H%n%B', '--reverse', `-${steps.done}`];
  const changes = (await git.text([...log, steps.commit, '--'])).split('\0').flatMap((record) => {
    const step = readStep(record);
    return step ? { base: step.base, head: record.slice(0, record.indexOf('\n')) } : [];
  });
  if (changes.length !== steps.done) return undefined;
  return mapLimit([...changes.entries()], atOnce, async ([at, now]) => {
    const earlier = changes[at - 1] ?? { base: now.base, head: now.base };
    if (earlier.base !== now.base) return (await changedSince(project, earlier, now)) ?? '';
    return patch(git, { base: earlier.head, head: now.head }, except(placed));
  });
}

/** The earlier change is first carried onto today's base, so that nothing shows which only the target has changed. */
export async function changedSince(project: Project, earlier: Change, now: Change): Promise<string | undefined> {
  const commits = [earlier.base, earlier.head];
  if ((await presentAmong(project.git, commits)).size < commits.length) return undefined;
  return withScratchObjects(project, now.head, async (stores) => {
    const { tree, conflicts } = await mergeWork(stores, { base: earlier.base, commit: earlier.head }, now.base);
    const merged = await patch(stores.private, { base: tree, head: now.head }, except(conflicts));
    if (conflicts.length === 0) return merged;
    // Where the two cannot be compared, the task's whole change to that file is shown.
    const whole = await patch(
      stores.private,
      now,
      conflicts.map((path) => `:(literal)${path}`),
    );
    return [merged, whole].filter(Boolean).join('\n');
  });
}

/** A proposal lacks the hidden files, and its draft may have been edited since. An approval covers these versions. */
async function draftDiff({ git, logs }: Project, draft: Draft): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY: headerOptions } = await import('diff');
  const patches = await mapLimit(filesIn(draft), atOnce, async ({ path, name, from: fuller }) => {
    // A fuller version is shown as what it adds to the visible one.
    const visible = fuller && draft.given.find((file) => file.path === path);
    const old = visible
      ? { code: 0, stdout: readFileSync(logs.path('drafts', visible.name)) }
      : await git.run(['cat-file', 'blob', `${draft.base}:${path}`], { allow: [128] });
    const [from, to] = [`a/${path}`, `b/${fuller ?? path}`].map((each) => each.replaceAll('\n', '\\n'));
    const texts = [old.stdout.toString(), readFileSync(logs.path('drafts', name), 'utf8')] as const;
    const hunks = createTwoFilesPatch(
      old.code === 0 ? `${from}` : '/dev/null',
      `${to}`,
      ...texts,
      undefined,
      undefined,
      {
        context: 3,
        headerOptions,
      },
    );
    return `diff --git ${from} ${to}\n${hunks}`;
  });
  return patches.join('').trimEnd();
}

function patch(git: Git, { base, head }: Change, paths: string[]): Promise<string> {
  return git.text([...diffTree, '--patch', base, head, '--', ...paths]);
}

function except(paths: string[]): string[] {
  return paths.map((path) => `:(exclude,literal)${path}`);
}

/** A commit may be missing: its work was too large to keep, or the history was rewritten. */
async function presentAmong(git: Git, commits: string[]): Promise<Set<string>> {
  if (commits.length === 0) return new Set();
  const found = await git.text(['cat-file', '--batch-check=%(objectname)'], { input: `${commits.join('\n')}\n` });
  return new Set(found.split('\n').filter((line) => !line.includes(' ')));
}
