// The task as the test writer reads it.

import { fenced, list, listSection, paragraphs } from '../../workers/lib/markdown.ts';
import { clipWithCount } from '../../workers/lib/text.ts';
import { manifestFile } from '../../workers/protocol/drafts.ts';
import { feedbackPrompt } from '../../workers/protocol/feedback.ts';
import type { RunContext } from '../run/context.ts';
import type { Task } from '../tasks/task.ts';
import { lessonsFor } from './lessons-for.ts';
import { otherChangesSection } from './other-changes.ts';
import { repliesTo } from './prompt.ts';

const example = `test: COMMAND THAT RUNS THE VISIBLE TESTS
given: [path/of/visible-test]
hidden: { files: [path/of/hidden-test], test: COMMAND THAT RUNS THE HIDDEN TESTS }
cases:
  - "One sentence for each case, with its input and its result"`;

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
}

export async function writerPrompt(
  context: RunContext,
  task: Task,
  { tests, soFar, conflicts, change, passesAlready }: Situation,
): Promise<string> {
  const given = task.given.map(({ to }) => to);
  return paragraphs(
    `# Write the tests for the task: ${task.id}`,
    'Do not do the task. Another agent does it later, and sees only this spec and your visible tests:',
    fenced(task.spec.trim()),
    '# What to write',
    list([
      'Visible tests. They fail now, and pass once the spec is met. Check behaviour, so that any correct change passes.',
      'Hidden tests, in a file of their own: the same behaviour with other inputs, and the edge cases that the spec implies. ' +
        'They catch a change that only fits the visible tests. Demand nothing that the spec does not ask for.',
      'Use only names that the spec gives or that the project has. A test may fail to load for want of a name that the spec gives.',
      "Follow the project's own tests, and put yours where the suite finds them. Prefer new files, since other tasks may edit the same ones.",
      'Change nothing but tests. Edit an existing test only where it expects the behaviour that the spec changes.',
    ]),
    `Give commands that run only your own files, from the repository's root. The whole suite is run with:\n\n${fenced(context.project.settings.suite)}`,
    tests.length > 0 && `Some of the project's tests:\n\n${list(tests)}`,
    given.length > 0 && `These files came with the task, and changes to them are undone:\n\n${list(given)}`,
    '# How to hand them over',
    `Write ${manifestFile} in the repository's root, and list there every file that you added or edited. ` +
      'The maintainer reads `cases` to decide whether your tests say what was meant, so include the hidden ones.',
    fenced(example),
    'If the spec can be read in two ways that need different tests, and the project does not settle it, write only this. ' +
      'The task then waits a day for the answer, so do not ask about details that any correct change may choose.',
    fenced('questions:\n  - "Your question, with the two readings"'),
    listSection(
      'Lessons from the maintainer',
      'One that names another task holds here only where it applies.',
      lessonsFor(context, task),
    ),
    await otherChangesSection(context, task),
    soFar && '# Work so far',
    soFar === 'unfinished' && 'The uncommitted changes in this folder are an unfinished draft. Go on from them.',
    soFar === 'draft' &&
      'The uncommitted changes in this folder are the tests as they stand. The maintainer may have edited them, so keep every case that still holds.',
    conflicts.length > 0 &&
      `The project has changed since. Resolve the conflicts in these files:\n\n${list(conflicts)}`,
    change &&
      `The task was then done with this change, which is not in this folder:\n\n${fenced(clipWithCount(change, longestChange))}`,
    feedbackPrompt(repliesTo(task)).trimEnd(),
    soFar === 'draft' &&
      Boolean(task.replies?.length) &&
      'If a reply changes what the code must do, add or change a case so that it fails until the reply is met, and bring ' +
        `${manifestFile} up to date. If it is only about how the code is written, change nothing.`,
    passesAlready &&
      'Your changed tests all pass with that change, so they do not show what a reply finds lacking. Unless it asked only for more tests, add a case that fails.',
  );
}
