import { firstFew } from '../lib/text.ts';
import { manifestFile } from './drafts.ts';
import type { Problem } from './problems.ts';

const namesShown = 5;

export function describeEmptyCovers(globs: string[]): string {
  return `\`covers\` names no source file with ${firstFew(globs, namesShown)}. Write the path of the code to test, from the repository's root.`;
}

/** A clause, for the writer's repair round and for the user. */
export function describeDraftFlaw({ flaw, names, hidden }: Extract<Problem, { kind: 'bad_draft' }>): string {
  const those = firstFew(names, namesShown);
  const test = hidden ? 'the hidden test' : 'the test';
  switch (flaw) {
    case 'no_manifest':
      return `there is no ${manifestFile} in the repository's root`;
    case 'bad_manifest':
      return `${manifestFile} does not have the right form`;
    case 'unlisted':
      return `${manifestFile} lists neither under \`given\` nor under \`hidden\` these changed files: ${those}`;
    case 'not_written':
      return `${manifestFile} lists files that were not added or edited, that git ignores, or that it lists twice: ${those}`;
    case 'passes':
      return 'the test passes already. It must fail until the task is done';
    case 'no_program':
      return `${test} needs ${those}, which is not on the sandbox's PATH`;
    case 'hangs':
      return `${test} does not end`;
    case 'does_not_load':
      return `${test} does not load or compile, and not for want of a name that the spec gives`;
    case 'unknown_names':
      return `${test} needs ${those}, which neither the project nor the spec has. Whoever does the task knows only the spec`;
    case 'no_named_test':
      return `${test} fails, but its output shows no failed test case. Use the project's own test runner`;
    case 'not_run':
      return `the hidden test's command goes the same way without ${those}. It must run every hidden file`;
    case 'unsteady':
      return 'the test was run twice, and did not fail in the same way';
    case 'lint':
      return `the draft fails the lint command \`${those}\`, and not only for want of the code`;
    case 'harms_suite':
      return `other tests of the suite fail or no longer run${those && `: ${those}`}`;
    case 'no_visible_version':
      return `the \`to\` of a hidden file must be a file under \`given\`, with one hidden version at most: ${those}`;
    case 'not_fuller':
      return `${those} lands in its visible file's place, so it must hold all of that file, and only add to it`;
    case 'not_in_suite':
      return `the suite does not run ${those}. Add the cases to a test file that it runs, or put a new one beside those`;
    case 'depends_on_date':
      return `the result would change with the day on which the test runs (${those}). Fix the clock in the test, work the date out from the clock, or use one that is decades away`;
    case 'reads_source':
      return `the test reads the text of ${those}. Run the code and check what it does. If no behaviour changes, the task is a \`kind: chore\` and needs no test`;
    case 'shows_hidden':
      return `what you pass on to the agent gives away inputs of the hidden cases: ${those}`;
  }
}
