// The task as an agent first reads it. The worker adds what only the checkout can tell.

import { readablePath } from '../../workers/git/paths.ts';
import { changesBetween } from '../../workers/git/trees.ts';
import { fenced, list, listSection, paragraphs } from '../../workers/lib/markdown.ts';
import { firstFew } from '../../workers/lib/text.ts';
import { type Credit, scoreOf } from '../../workers/protocol/credit.ts';
import { type Feedback, feedbackPrompt } from '../../workers/protocol/feedback.ts';
import type { AttemptJob, Commit } from '../../workers/protocol/jobs.ts';
import type { RatchetSpec } from '../../workers/protocol/ratchets.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { takesSteps } from '../queue/plans.ts';
import { failureForPrompt } from '../queue/resume-point.ts';
import type { RunContext } from '../run/context.ts';
import type { Settings } from '../settings/settings.ts';
import { lockfileCommand } from '../settings/update-lockfile.ts';
import { hasAgentsTests, mayEditTests, type Task } from '../tasks/task.ts';
import { givenTestsText } from './given-tests-text.ts';
import { lessonsFor } from './lessons-for.ts';
import { otherChangesSection, takenNumbersSection } from './other-changes.ts';

/** For a job that is to do only a part of the task. */
export interface PromptScope {
  /** A section that says which part. */
  plan: string;
  /** What must pass, in place of the task's test and the suite. */
  mustPass?: string;
}

const mostNamed = 20;

interface Situation {
  tip: Commit;
  start: Commit;
  carried: AttemptJob['carried'];
  lastFailure?: AttemptLine;
  isForEarlierSpec?: boolean;
  scope?: PromptScope;
  failingLint: string[];
}

export async function taskPrompt(context: RunContext, task: Task, situation: Situation): Promise<string> {
  const { tip, start, carried, lastFailure, scope, isForEarlierSpec } = situation;
  const { settings, logs, stores } = context.project;
  const { suite, ratchets } = settings;
  const given = task.given.map(({ to }) => to);
  const previous = lastFailure && failureForPrompt(logs, task, lastFailure);
  const failed: Feedback[] = previous ? [{ from: 'attempt', text: previous.detail, excerpt: previous.excerpt }] : [];
  const soFar = carried ? await changesBetween(stores.private, start.commit, carried.tree) : [];
  const changed = soFar.map(({ path }) => readablePath(path));
  if (previous?.credit && task.test) failed.push({ from: 'attempt', text: creditSentence(previous.credit) });
  if (lastFailure?.commit && !carried)
    failed.push({ from: 'attempt', text: 'Its work is not in this folder. Start afresh.' });
  return paragraphs(
    `# Task: ${task.id}`,
    task.spec.trim(),
    task.draft?.notes &&
      `# Notes from the agent that planned it\n\nThey describe the code before any of this work. Where they differ from the spec, the spec holds.\n\n${task.draft.notes}`,
    scope?.plan,
    '# How the work is judged',
    'Nobody is there to answer questions. Make the change in the current folder; you need not commit it. ' +
      'This must then pass:',
    scope?.mustPass ?? fenced(task.test ?? suite),
    !scope?.mustPass && task.test && suite !== task.test && `So must the whole suite:\n\n${fenced(suite)}`,
    task.repeat !== undefined &&
      `The test is flaky. It must pass ${task.repeat} times in a row. Remove the cause, in the code or in the test, and keep all that the test checks.`,
    task.kind === 'chore' &&
      'No test shows that this task is done, so the maintainer reads your change and your closing words.',
    task.kind === 'tests' &&
      `Change nothing but tests. Small faults are then planted in this code, such as a turned comparison or a wrong result, and your tests must catch some that the existing tests miss:\n\n${list(task.covers)}`,
    'The checks run again on a fresh checkout, so nothing may depend on ignored files or on what you installed ' +
      'by hand. Meet the spec, not only the test. If it cannot be done as written, stop and say why.',
    takesSteps(task) &&
      'If it is too large for one sitting, stop early, and end your last message with the line `PLAN:` and a numbered list of steps. Each then goes to a fresh agent.',
    mayEditTests(task)
      ? `${task.draft?.test ? 'The tests for this task are written, so start no new test file.' : 'Add tests freely.'} ` +
          'Edit an existing test or snapshot only where the task needs it, and say why: the maintainer is shown each such edit first. ' +
          'The change must also pass with the test settings as they are now. Leave CI, hooks and agent settings alone.'
      : 'Add tests freely. But the change is also checked against the tests and test settings as they are now, so ' +
          'weakening, skipping or deleting one fails it. Leave CI, hooks and agent settings alone.',
    task.kind === 'chore' &&
      lockfileCommand(settings) !== undefined &&
      'To change a dependency, edit the manifest and leave any lock file: it is updated for you, with a network, when you run setup or finish. ' +
        'To learn the latest version, ask for one above the present one, as in >1.2.3, and run setup. It fails if there is none. Else write the one that was installed.' +
        `\n\nSetup installs only what this does:\n\n${fenced(settings.setup ?? lockfileCommand(settings) ?? '')}`,
    ...lintParagraphs(settings, situation.failingLint, 'The finished change'),
    ratchets &&
      `The finished change may not raise these numbers, or alter the scripts that count them:\n\n${list(ratchets.map(counts))}`,
    task.may_change.length > 0 && `This task may change these all the same:\n\n${list(task.may_change)}`,
    given.length > 0 && `These files came with the task, and changes to them are undone:\n\n${list(given)}`,
    hasAgentsTests(task) &&
      `Another agent ${task.draft?.test ? 'wrote the tests' : "chose the steps' tests"} from the spec${task.draft?.approved ? ', and the maintainer approved them' : ''}. If one contradicts the spec, do not bend the code to it. Do the rest, and end your last message with one line in this form:\n\nDISPUTE: which test is wrong, and why`,
    await givenTestsText(context.project, task, situation),
    listSection(
      'Lessons from the maintainer',
      'Written after earlier work. One that names another task holds here only where it applies.',
      lessonsFor(context, task),
    ),
    await otherChangesSection(context, task),
    carried &&
      '# Work so far\n\nThe uncommitted changes in this folder are earlier work on this task. Go on from them.',
    changed.length > 0 && `It is in ${firstFew(changed, mostNamed)}.`,
    isForEarlierSpec &&
      'That work passed under an earlier wording of the spec. Keep only what the spec above asks for.',
    carried &&
      carried.conflicts.length > 0 &&
      `The project has changed since. Resolve the conflicts in these files:\n\n${list(carried.conflicts)}\n\n` +
        'The first side of each has landed, and `git log -p` shows it. Keep all that has landed, even where this task has moved that code to another file.',
    carried && (await takenNumbersSection(context, { base: tip.commit, commit: carried.commit })),
    feedbackPrompt([...failed, ...repliesTo(task)]).trimEnd(),
  );
}

/** `subject` is what has to pass. Of a command that fails on the target, an agent is not told: it would set out to mend it. */
export function lintParagraphs(
  { lint = [], format }: Settings,
  failing: string[],
  subject: string,
): (string | false)[] {
  const commands = lint.filter((command) => !failing.includes(command));
  return [
    commands.length > 0 &&
      `${subject} must also pass the project's lint, with its scripts and settings as they are now. Mend what it finds, and do not silence it:\n\n${fenced(commands.join('\n'))}`,
    format !== undefined &&
      `When you stop, this formatter runs, and the files that you changed keep its edits. Do not run it yourself, as it may rewrite other files:\n\n${fenced(format)}`,
  ];
}

export function repliesTo({ replies = [] }: Task): Feedback[] {
  const latestCi = replies.findLast(({ log }) => log !== undefined);
  return replies.map((reply): Feedback => {
    const { text, question, log } = reply;
    if (log === undefined) return { from: 'maintainer', text, question };
    return { from: 'ci', text, excerpt: reply === latestCi ? log : undefined };
  });
}

function counts(ratchet: RatchetSpec): string {
  return `${ratchet.name}: ${'command' in ratchet ? ratchet.command : `duplicated code in ${ratchet.duplicates.join(', ')}`}`;
}

function creditSentence(credit: Credit): string {
  const { failing, fixed, broken } = credit;
  return `It scored ${scoreOf(credit)}: of ${failing} failing tests it turned ${fixed} green, and it broke ${broken}.`;
}
