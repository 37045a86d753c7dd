import { posix } from 'node:path';
import { z } from 'zod';
import { taskLimitsSchema } from '../settings/limits-schema.ts';
import { choice, command, count, flag, glob, list, mapping, number, text, word } from '../yaml/fields.ts';
import type { Task } from './task.ts';

/** Leaves room in a 255-byte file name for what is put around an id. */
export const longestId = 100;

/** Safe as the branch `nightjar/<id>`, as a file name and as an unquoted shell word. */
export function isSafeId(id: string): boolean {
  return id.length <= longestId && /^\w[\w.-]*$/.test(id) && !/\.\.|\.$|\.lock$/i.test(id);
}

export const idRule = `Use up to ${longestId} ASCII letters, digits, \`_\`, \`-\` and single dots, with no \`-\` or dot first and no dot or \`.lock\` last.`;

const id = text.refine(isSafeId, `must be usable as a branch name. ${idRule}`);

const need = text.refine(isSafeId, "must be one task's id. Write several like [a, b].");

const path = word
  .refine(
    (path) => !/^(\/|~\/|[a-z]:[\\/])|(^|\/)\.\.(\/|$)/i.test(path),
    "must be inside the repository. Write the path from the repository's root, without `..`.",
  )
  .refine((path) => !/(^|\/)\.git(\/|$)/i.test(path), 'must not be in `.git`. Name a file of the project.')
  .refine((path) => !/(^|\/)\.?$/.test(path), 'must be a file. List the files of a folder one by one.')
  .transform((path) => posix.normalize(path));

const placement = z.union(
  [
    path.transform((from) => ({ from, to: from })),
    mapping({
      from: path.describe('The file in your checkout.'),
      to: path.optional().describe('Where it lands, replacing what is there. Default: `from`.'),
    }).transform(({ from, to }) => ({ from, to: to ?? from })),
  ],
  'must be a path. Write one, or { from: a, to: b }.',
);

/** A limit left empty is dropped, so that it cannot hide the one in nightjar.yaml. */
const limits = taskLimitsSchema.transform((limits): typeof limits =>
  Object.fromEntries(Object.entries(limits).filter(([, value]) => value !== undefined)),
);

/** Each is a whole attempt, with its own sandbox and cost. */
const mostCandidates = 10;

const step = mapping({
  spec: text.describe('What the agent is to do in this step.'),
  test: command.optional().describe('A command that passes when the step is done.'),
});

/** Each is a run of the test, three times over. */
const mostRepeats = 1000;

const keysSchema = mapping({
  id: id
    .optional()
    .describe(
      "The task's name, which also names its branch. Default: the file's name; required where a file holds " +
        'several tasks. Up to 100 ASCII letters, digits, `_`, `-` and single dots. Ids that differ only by ' +
        'case are the same id.',
    ),
  title: text
    .refine((title) => !/\p{Cc}/u.test(title), 'must be one line of text. Move the rest into `spec`.')
    .optional()
    .describe(
      "One line for the commit's subject and the summary. Default: the spec's first sentence. Changing it does " +
        'not make a new revision.',
    ),
  spec: text.describe("What the agent is to do. It also becomes the commit's body."),
  kind: choice('change', 'chore', 'tests')
    .prefault('change')
    .describe(
      'A `change` is proved by a test. A `chore` needs none. `tests` adds tests for `covers`, which must catch a ' +
        'planted fault. Those two wait for `approve`, unless the task has `land`.',
    ),
  test: command
    .optional()
    .describe(
      'A shell command that fails before the change and passes after it. A `change` needs one, unless ' +
        '`roles.write_tests` is set.',
    ),
  covers: list(glob).prefault([]).describe('With `kind: tests`: globs of the code that the new tests are for.'),
  repeat: count(2)
    .refine((runs) => runs <= mostRepeats, `must be ${mostRepeats} or less. Write a smaller number.`)
    .optional()
    .describe('For a flaky test. It must fail at least once in this many runs before the change, and never after it.'),
  land: choice('direct', 'branch', 'pull-request')
    .optional()
    .describe('Overrides `land` in nightjar.yaml. Changing it does not make a new revision.'),
  closes: count(1)
    .optional()
    .describe("An issue's number, for the line `Closes #n` in the commit. Changing it does not make a new revision."),
  needs: list(need)
    .prefault([])
    .describe('Tasks that must merge first. A merged task counts even after its file is deleted.'),
  priority: number
    .prefault(0)
    .describe(
      'Higher goes first. Among equals, untried tasks go before retries, and then in the order of their ' + 'files.',
    ),
  given: list(placement)
    .prefault([])
    .describe(
      "Files of your checkout that land with the change, each by its path from the repository's root. The " +
        "agent cannot alter them. A file that keeps its path is merged with the target branch's version.",
    ),
  hidden: mapping({
    files: list(placement).prefault([]).describe('Like given files, but only the clean run sees them.'),
    test: command
      .optional()
      .describe(
        'The command that runs the hidden tests. Without it the suite must find them, and a failure is ' +
          '`clean_run_failed`.',
      ),
  })
    .refine(({ files, test }) => files.length > 0 || test !== undefined, 'is empty. Give it `files`, `test` or both.')
    .optional()
    .describe('Tests that no agent sees before they land.'),
  may_change: list(glob)
    .prefault([])
    .describe(
      'Globs of existing tests, protected paths, or generated or large files that this task may change, and of files that it may delete or overwrite without approval.',
    ),
  hold: flag.prefault(false).describe('Keeps the task from running.'),
  test_may_pass: flag.prefault(false).describe('The test may pass before the change, as in a refactoring.'),
  fixes_suite: flag.prefault(false).describe('The task may start while the suite is red.'),
  agent: word.optional().describe('The one agent that may work on the task. Default: one is drawn.'),
  limits: limits.prefault({}).describe('Overrides the limits in nightjar.yaml.'),
  candidates: count(1)
    .refine((count) => count <= mostCandidates, `must be ${mostCandidates} or less. Write a smaller number.`)
    .prefault(1)
    .describe('How many attempts work on the task at once, up to 10. The best one lands. Not with `steps`.'),
  steps: list(step).prefault([]).describe('Stages of a large change. The suite may be red between them.'),
});

function refuseMismatches(keys: TaskKeys, context: z.RefinementCtx): void {
  const { kind, test, covers, candidates, steps } = keys;
  const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
  if (candidates > 1 && steps.length > 0)
    refuse('candidates', 'cannot be used together with `steps`. Remove one of them.');
  if (kind === 'tests' && covers.length === 0)
    refuse('kind', 'is `tests`, which needs the code to test. Add `covers: [src/file]`.');
  if (kind !== 'tests' && covers.length > 0) refuse('covers', 'applies only to `kind: tests`. Add that, or remove it.');
  for (const key of ['repeat', 'test_may_pass', 'fixes_suite'] as const)
    if (keys[key] && test === undefined) refuse(key, 'needs a `test` of your own. Add one, or remove this key.');
}

export const taskSchema = keysSchema.superRefine(refuseMismatches);
/** For a change that no test writer is there for. */
export const taskWithTestSchema = keysSchema.extend({ test: command }).superRefine(refuseMismatches);

export type TaskKeys = z.output<typeof keysSchema>;

/** The given files, and then the hidden ones. */
export function filesOf({ given, hidden }: Pick<TaskKeys, 'given' | 'hidden'>): TaskKeys['given'] {
  return [...given, ...(hidden?.files ?? [])];
}

/** Where the user's own files, given or hidden, land. */
export function placedPaths(task: Pick<TaskKeys, 'given' | 'hidden'>): string[] {
  return filesOf(task).map(({ to }) => to);
}

/** All that the user tells the agent to do. Steps that an agent planned ask for nothing. */
export function wordsOf({ title, spec, steps, stepsBy }: Pick<Task, 'title' | 'spec' | 'steps' | 'stepsBy'>): string {
  return [title ?? '', spec, ...(stepsBy ? [] : steps).map((step) => step.spec)].join('\n\n');
}

/** Its test, its hidden test and those of its steps. */
export function testsOf({ test, hidden, steps }: Pick<TaskKeys, 'test' | 'hidden' | 'steps'>): string[] {
  return [test, hidden?.test, ...steps.map((step) => step.test)].filter((each) => each !== undefined);
}

/** A task that stands in no file. */
export function plainTask(id: string, keys: z.input<typeof taskSchema>): Task {
  return { ...taskSchema.parse(keys), id, revision: '', file: '', line: 0 };
}

/** All that an agent is told of what the user wants. */
export function wordsWithReplies(task: Task): string {
  const replies = (task.replies ?? []).flatMap(({ question, text }) => (question ? [question, text] : text));
  return [wordsOf(task), ...replies].join('\n\n');
}
