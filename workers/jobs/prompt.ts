import type { AttemptJob } from '../protocol/jobs.ts';
import type { Ending } from '../protocol/outcomes.ts';
import { fenced, list, paragraphs } from './markdown.ts';

type Setback = Pick<Ending, 'detail' | 'excerpt'>;

/** The task as an agent first reads it. */
export function taskPrompt({ task, suite, carried, previous }: AttemptJob, hints: string): string {
  return paragraphs(
    `# Task: ${task.id}`,
    task.spec.trim(),
    '# How the work is judged',
    'Nobody is there to answer questions. Make the change in the current folder; you need not commit it. ' +
      'This must then pass:',
    fenced(task.test),
    suite !== task.test && `So must the whole suite:\n\n${fenced(suite)}`,
    'The checks run again on a fresh checkout, so nothing may depend on ignored files or on what you installed ' +
      'by hand. Meet the spec, not only the test. If it cannot be done as written, stop and say why.',
    'Add tests freely. But the change is also checked against the tests and test settings as they are now, so ' +
      'weakening, skipping or deleting one fails it. Leave CI, hooks and agent settings alone.',
    task.may_change.length > 0 && `This task may change these all the same:\n\n${list(task.may_change)}`,
    task.given.length > 0 && `These files came with the task, and changes to them are undone:\n\n${list(task.given)}`,
    hints.trim(),
    carried && '# Work so far\n\nAn earlier attempt left the uncommitted changes in this folder. Go on from them.',
    carried &&
      carried.conflicts.length > 0 &&
      `The project has changed since. Resolve the conflicts in these files:\n\n${list(carried.conflicts)}`,
    previous && `# The last attempt failed\n\n${setback(previous)}`,
  );
}

/** What an agent is told when its work comes back to it. */
export function repairPrompt(failure: Setback): string {
  return paragraphs('# Not done yet', setback(failure), 'Your changes are still in place. Mend this.');
}

function setback({ detail, excerpt }: Setback): string {
  return excerpt ? `${detail}\n\n${fenced(excerpt)}` : detail;
}
