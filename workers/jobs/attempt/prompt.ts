import { fenced, list, paragraphs } from '../../lib/markdown.ts';
import { type Credit, scoreOf } from '../../protocol/credit.ts';
import type { AttemptJob, CheckFailure } from '../../protocol/jobs.ts';
import type { Ending } from '../../protocol/outcomes.ts';
import type { RatchetSpec } from '../../protocol/ratchets.ts';
import { describeIn } from './failures.ts';
import { isStep } from './step.ts';

type Setback = Pick<Ending, 'detail' | 'excerpt'>;

/** What was found out before the agent began. */
export interface Survey {
  hints: string;
  /** In a task with steps: the checks that fail in the workspace as it stands. */
  failing: CheckFailure[];
}

/** The task as an agent first reads it. */
export function taskPrompt(job: AttemptJob, { hints, failing }: Survey): string {
  const { task, suite, ratchets, plan, carried, previous } = job;
  return paragraphs(
    `# Task: ${task.id}`,
    task.spec.trim(),
    plan && planSection(plan),
    '# How the work is judged',
    'Nobody is there to answer questions. Make the change in the current folder; you need not commit it. ' +
      'This must then pass:',
    fenced(task.test),
    plan && isStep(job)
      ? `The suite may be red until the last step. After that it must pass, with the task's test:\n\n${fenced(`${plan.test}\n${suite}`)}`
      : suite !== task.test && `So must the whole suite:\n\n${fenced(suite)}`,
    'The checks run again on a fresh checkout, so nothing may depend on ignored files or on what you installed ' +
      'by hand. Meet the spec, not only the test. If it cannot be done as written, stop and say why.',
    'Add tests freely. But the change is also checked against the tests and test settings as they are now, so ' +
      'weakening, skipping or deleting one fails it. Leave CI, hooks and agent settings alone.',
    ratchets &&
      `The finished change may not raise these numbers, or alter the scripts that count them:\n\n${list(ratchets.map(counts))}`,
    task.may_change.length > 0 && `This task may change these all the same:\n\n${list(task.may_change)}`,
    task.given.length > 0 && `These files came with the task, and changes to them are undone:\n\n${list(task.given)}`,
    hints.trim(),
    carried &&
      '# Work so far\n\nThe uncommitted changes in this folder are earlier work on this task. Go on from them.',
    carried &&
      carried.conflicts.length > 0 &&
      `The project has changed since. Resolve the conflicts in these files:\n\n${list(carried.conflicts)}`,
    previous && `# An earlier attempt failed\n\n${setback(previous)}`,
    previous?.credit && creditSentence(previous.credit),
    failing.length > 0 && '# What fails now',
    ...failing.map((failure) => setback({ ...failure, detail: `As it stands, ${describeIn(job, failure)}.` })),
  );
}

/** What an agent is told when its work comes back to it. */
export function repairPrompt(failure: Setback): string {
  return paragraphs('# Not done yet', setback(failure), 'Your changes are still in place. Mend this.');
}

function planSection({ steps, done }: NonNullable<AttemptJob['plan']>): string {
  const mark = (at: number): string => (at < done ? 'done' : at === done ? 'yours, now' : 'later');
  return paragraphs(
    '# The plan',
    done < steps.length
      ? `The task is done in ${steps.length} steps. Do step ${done + 1}, and leave the later ones.`
      : 'All its steps are done. Finish the task: mend what still fails, and clear away what only the steps needed.',
    ...steps.map(({ spec, test }, at) => `## Step ${at + 1} (${mark(at)})\n\n${spec}\n\n${fenced(test)}`),
  ).trimEnd();
}

function counts(ratchet: RatchetSpec): string {
  return `${ratchet.name}: ${'command' in ratchet ? ratchet.command : `duplicated code in ${ratchet.duplicates.join(', ')}`}`;
}

function creditSentence(credit: Credit): string {
  const { failing, fixed, broken } = credit;
  return `It scored ${scoreOf(credit)}: of ${failing} failing tests it turned ${fixed} green, and it broke ${broken}.`;
}

function setback({ detail, excerpt }: Setback): string {
  return excerpt ? `${detail}\n\n${fenced(excerpt)}` : detail;
}
