import { existsSync, readFileSync } from 'node:fs';
import { firstFew } from '../../workers/lib/text.ts';
import type { Project } from '../project/project.ts';
import { type TaskStatus, taskWithId } from '../queue/task-status.ts';
import { diff, output } from '../report/blocks.ts';
import { keyLines } from '../report/key-lines.ts';
import { withDiffs, withSizes } from '../report/result/diffs.ts';
import { closestFirst } from '../report/result/order.ts';
import { lastAttempt, resultOf, type TaskResult, whatItAsks } from '../report/result/result.ts';
import type { Options } from './options.ts';
import { print, printJson } from './output.ts';
import { readProject, tasksNamed } from './read-project.ts';
import { printStyled, remedySection, resultText, sectionText } from './result-text.ts';
import { stepThrough } from './review-steps.ts';

const stuckNamed = 10;

export async function main(ids: string[], options: Options): Promise<number> {
  const { project, statuses } = await readProject(options.C);
  const chosen = ids.length > 0 ? tasksNamed(project, statuses, ids) : statuses.filter(whatItAsks);
  const isSetAside = ({ state }: TaskStatus): boolean => state === 'set_aside';
  const setAside = chosen.filter(isSetAside).sort(closestFirst);
  const results = await sized(project, [...chosen.filter((status) => !isSetAside(status)), ...setAside]);

  if (options.json) {
    printJson({ tasks: await withDiffs(project, chosen, results) });
    return 0;
  }
  const stuck = statuses.filter(({ state }) => state === 'invalid' || state === 'blocked');
  if (results.length === 0) print('There is nothing to review.');
  if (ids.length === 0 && stuck.length > 0)
    print(
      `Invalid or blocked, as \`nightjar status\` explains: ${firstFew(
        stuck.map(({ id }) => id),
        stuckNamed,
      )}.`,
    );

  if (process.stdin.isTTY && process.stdout.isTTY && results.length > 0) {
    const view = async (status: TaskStatus): Promise<{ result: TaskResult; text: string }> => {
      const [result] = await withDiffs(project, [status], await sized(project, [status]));
      if (!result) throw new Error(`${status.id} has no result.`);
      return { result, text: textOf(project, status, result) };
    };
    return stepThrough(
      project,
      results.map(({ id }) => id),
      view,
    );
  }
  for (const result of await withDiffs(project, chosen, results)) {
    const commands = result.answers.map(
      (answer) => `nightjar ${answer} ${result.id}${answer === 'reply' ? ' TEXT' : ''}`,
    );
    const answers = sectionText(['Answers', output(commands.join('\n'))]);
    printStyled(`${[textOf(project, taskWithId(chosen, result.id), result), ...answers].join('\n\n')}\n`);
  }
  return 0;
}

function sized(project: Project, statuses: TaskStatus[]): Promise<TaskResult[]> {
  return withSizes(
    project,
    statuses,
    statuses.map((status) => resultOf(status, project.logs, keyLines)),
  );
}

function textOf({ logs }: Project, status: TaskStatus, result: TaskResult): string {
  if (result.asks === 'draft') return resultText(result, status.task?.steps);
  const last = status.proposal?.line ?? lastAttempt(status);
  // Work that did not pass, or that git does not have, is read from the evidence, which has been cleared of secrets.
  const saved = last && result.diff === undefined ? logs.path('attempts', last.id, 'change.diff') : undefined;
  const work = saved && existsSync(saved) ? readFileSync(saved, 'utf8').trimEnd() : undefined;
  // The keys say how to approve.
  const isPlain =
    result.asks === 'proposal' && result.answers.includes('approve') && status.proposal?.waitsFor !== 'checkout';
  return resultText(result, status.task?.steps, [
    ["The agent's latest work", diff(work)],
    ...(isPlain ? [] : [remedySection(result)]),
  ]);
}
