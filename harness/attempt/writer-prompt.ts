// The task as the test writer reads it.

import { fenced, list, listSection, paragraphs } from '../../workers/lib/markdown.ts';
import { clipWithCount } from '../../workers/lib/text.ts';
import { manifestFile } from '../../workers/protocol/drafts.ts';
import { feedbackPrompt } from '../../workers/protocol/feedback.ts';
import { takesSteps } from '../queue/plans.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';
import { lessonsFor } from './lessons-for.ts';
import { otherChangesSection } from './other-changes.ts';
import { lintParagraphs, repliesTo } from './prompt.ts';

const forms = {
  change: `test: COMMAND THAT RUNS THE VISIBLE TESTS
given: [test/slug.test.js]    # every visible file that you added or edited
hidden: { files: [{ from: test/.hidden/slug.test.js, to: test/slug.test.js }], test: COMMAND THAT RUNS THE FILE AT ITS "to" }
cases:    # hidden ones too. The maintainer approves your tests by these
  - "One sentence for each case, with its input and its result"`,
  notes: `notes: |
  Where the code is, who calls it, and any trap that you saw.`,
  steps: `steps:
  - spec: "Change the definition, in src/post.js."
  - spec: "Move its users over: src/feed.js and src/cli.js."`,
};

const howToTest = [
  'The visible tests fail now, though a case may guard what works already, and pass with any correct change. Run them to see that. Demand nothing that the spec does not ask for.',
  "Add your cases to the module's existing test file, in its style. Start a file only if there is none, where the suite finds it. " +
    "Other tasks' cases may be joined with yours, so give each case and helper a name of its own.",
  'A test runs the code, and never searches its source or its docs in place of that. No result may depend on the day on which the test runs.',
  'Use only names that the spec gives or that the project has. A test may fail to load for want of a name that the spec gives.',
  'Update any existing case in your files that the spec makes wrong, since the other agent cannot edit those files. Leave the rest as it is.',
  'Add hidden cases only where a few fixed answers would pass the visible ones, as for a parser or a calculation, and else leave out `hidden`. Copy the finished visible file into a ' +
    "`.hidden` folder beside it, and add cases with other inputs there. The copy lands in the visible file's place, so keep its import paths. " +
    "Name each hidden case with the spec's own words for what it checks.",
];

/** In characters. */
const longestChange = 30_000;

interface Situation {
  /** Some of the project's test files. */
  tests: string[];
  /** What the workspace holds already. */
  soFar?: 'draft' | 'unfinished';
  conflicts: string[];
  /** The diff that the replies are about. */
  change?: string;
  passesAlready?: boolean;
  failingLint?: string[];
  /** What lint found in the draft once the code was there. */
  finding?: { text: string; excerpt: string };
}

export async function writerPrompt(
  context: RunContext,
  task: Task,
  { tests, soFar, conflicts, change, passesAlready, finding, failingLint = [] }: Situation,
): Promise<string> {
  const given = task.given.map(({ to }) => to);
  return paragraphs(
    `# Plan the task: ${task.id}`,
    fenced(task.spec.trim()),
    task.steps.length > 0 &&
      `The maintainer has split it into these steps:\n\n${list(task.steps.map(({ spec }) => spec))}`,
    `Do not do the task: another agent does it next. Read the code that it is about, decide what kind of work it is, and write ${manifestFile} ` +
      "in the repository's root. Change nothing else but tests.",
    '# Which kind',
    list([
      '**A change** in what the code does, such as a feature or a bug fix, even with a chore beside it: write tests, as below, and no `kind`.',
      ...(task.isKindWritten
        ? []
        : [
            '**A chore**, which no test of behaviour would show to be done, such as an upgrade, docs, a refactoring or tooling: ' +
              'write `kind: chore` and no tests. The suite must still pass, and the maintainer reads the change. ' +
              'So is a restructuring that adds an interface whose names the spec leaves open.',
            '**More tests** for code that works already: write `kind: tests` and `covers: [path/of/that/code]`. The other agent writes them.',
          ]),
      '**Unclear**: the spec does not say what is wanted, or has two readings that need different work, and the project does not settle it. ' +
        'Write only `questions: ["Your question, with the choices that you see"]`. Do not invent a goal. But an answer takes a day, so do not ask about details.',
    ]),
    '# What to pass on',
    'The other agent sees the spec, your visible tests and your notes. With any kind, save it the search. Keep hidden inputs out.',
    fenced(forms.notes),
    takesSteps(task) &&
      'Split work of any kind that is too large for one sitting into 2 to 8 steps. Each is done by a fresh agent, on top of those before. ' +
        'The suite may be red until the last. A step may have a `test` command, if you know that it passes once the step is done.',
    takesSteps(task) && fenced(forms.steps),
    '# Tests for a change',
    list(howToTest),
    fenced(forms.change),
    `Give commands that run only those files, from the repository's root. The whole suite is run with:\n\n${fenced(context.project.settings.suite)}`,
    ...lintParagraphs(context.project.settings, failingLint, 'But for what only the missing code causes, your files'),
    tests.length > 0 && `Some of the project's tests:\n\n${list(tests)}`,
    given.length > 0 && `These files came with the task, and changes to them are undone:\n\n${list(given)}`,
    listSection(
      'Lessons from the maintainer',
      'One that names another task holds here only where it applies.',
      lessonsFor(context, task),
    ),
    await otherChangesSection(context, task),
    soFar && '# Work so far',
    soFar === 'unfinished' && 'The uncommitted changes in this folder are an unfinished draft. Go on from them.',
    soFar === 'draft' &&
      'The uncommitted changes in this folder are the plan and the tests as they stand. The maintainer may have edited the tests, so keep every case that still holds.',
    conflicts.length > 0 &&
      `The project has changed since. Resolve the conflicts in these files:\n\n${list(conflicts)}`,
    change &&
      `The task was then done with this change, which is not in this folder:\n\n${fenced(clipWithCount(change, longestChange))}`,
    feedbackPrompt([...(finding ? [{ from: 'attempt' as const, ...finding }] : []), ...repliesTo(task)]).trimEnd(),
    soFar === 'draft' &&
      Boolean(task.replies?.length) &&
      'If a reply changes what the code must do, add or change a case so that it fails until the reply is met. If it asks for ' +
        `another kind of work or other steps, change those. Bring ${manifestFile} up to date, but do not reword steps that still hold, ` +
        'or they are done again. For any other reply, change nothing: the other agent gets it too.',
    passesAlready &&
      'Your changed tests all pass with that change, so they do not show what a reply finds lacking. Unless it asked only for more tests, add a case that fails.',
  );
}
