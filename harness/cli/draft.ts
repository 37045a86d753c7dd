import { Refusal } from '../../workers/lib/errors.ts';
import type { TestEdit } from '../../workers/protocol/drafts.ts';
import { describeOutcome } from '../../workers/protocol/outcome-text.ts';
import { excerptOf } from '../../workers/protocol/outcomes.ts';
import type { DraftResult } from '../attempt/draft-tests.ts';
import { openProject } from '../project/project.ts';
import { formatSpend } from '../report/format.ts';
import { keyLines } from '../report/key-lines.ts';
import { describeDraft, draftJson } from '../report/proof-text.ts';
import { remedyFor } from '../report/remedies.ts';
import { planLines, planOf } from '../report/result/plan.ts';
import { describeTestEdits, editsOfDraft } from '../report/test-edits.ts';
import { placeOf } from '../tasks/task.ts';
import { askRun } from './ask-run.ts';
import type { Options } from './options.ts';
import { indented, print, printJson, warn } from './output.ts';
import { blockText, printStyled } from './result-text.ts';

type Shown = DraftResult & { test_edits: TestEdit[] };

export async function main(only: string[], options: Options & { again?: boolean }): Promise<number> {
  const project = await openProject(options.C, 'required');
  if (!project.settings.roles.write_tests)
    throw new Refusal(
      'There is no test writer. Name one of your agents in nightjar.yaml, as in `roles: { write_tests: sonnet }`.',
    );
  const again = options.again === true;
  if (again && only.length === 0) throw new Refusal('With --again, name the tasks whose drafts are to be discarded.');

  const done = await askRun<DraftResult[]>(project, { do: 'draft', tasks: only, again });
  if (!done) {
    warn('Drafting was stopped. Finished drafts are kept, and the next `draft` or `run` goes on with the others.');
    return 1;
  }
  const ok = done.result.every(({ problem }) => !problem);
  const results: Shown[] = [];
  for (const each of done.result) results.push({ ...each, test_edits: await editsOfDraft(project, each.task.draft) });
  if (options.json) printJson({ ok, tasks: results.map(asJson) });
  else printResults(results);
  return ok ? 0 : 1;
}

function asJson({ task, problem, ...rest }: Shown): object {
  const why = problem && {
    reason: problem.reason,
    detail: describeOutcome(problem),
    failing_lines: excerptOf(problem) ?? null,
  };
  return {
    id: task.id,
    draft: task.draft ? draftJson(task.draft) : null,
    plan: planOf(task),
    problem: why ?? null,
    ...rest,
  };
}

function printResults(results: Shown[]): void {
  if (results.length === 0) print('No task that can start is waiting for its tests.');
  for (const { task, problem, test_edits, ...spend } of results) {
    print(`\n${task.id}  (${placeOf(task)})${spend.cost === null ? '' : `, cost ${formatSpend(spend)}`}`);
    for (const block of describeTestEdits(test_edits)) printStyled(indented(blockText(block)));
    const plan = planOf(task);
    if (plan) print(indented([...planLines(plan), ...(plan.notes ? [`Notes: ${plan.notes}`] : [])].join('\n')));
    if (task.draft?.test !== undefined) print(indented(describeDraft(task.draft)));
    if (!problem) continue;
    const lines = keyLines(excerptOf(problem))?.replace(/^/gm, '| ');
    print(indented([describeOutcome(problem), lines, remedyFor(problem.reason)?.todo].filter(Boolean).join('\n')));
  }
  if (results.some(({ task }) => task.draft?.kind))
    print(
      '\nA chore, or more tests, will wait for your approval once it is done. To change a plan, use `nightjar reply`.',
    );
  const ids = results.flatMap(({ task }) => (task.draft?.approved === false && !task.draft.kind ? task.id : []));
  if (ids.length > 0)
    print(
      `\nIf the cases say what you mean, approve them, and each change lands as soon as it passes. \`nightjar show\` prints the tests. To correct them first, add --edit.\n    nightjar approve ${ids.join(' ')}`,
    );
}
