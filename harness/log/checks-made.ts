import { z } from 'zod';

/** For each check that a change can go through: `passed`, or a word for why it was not made. */
export const checksMadeSchema = z.record(z.string(), z.string());
export type ChecksMade = z.infer<typeof checksMadeSchema>;

const names: Record<string, string> = {
  test: 'its test',
  suite: 'the suite',
  guards: 'guards',
  count: 'test count',
  base_tests: "the base's tests",
  hidden: 'hidden tests',
  review: 'review',
  ratchets: 'ratchets',
  sandbox: 'isolation',
};

const excuses: Record<string, string> = {
  none: 'none written',
  in_suite: 'left to the suite, with no command of their own',
  off: 'not set up',
  broken_base: 'one gave no number on the base',
  untouched: 'untouched',
  unreadable: 'output not readable',
};

/** A sentence for the checks that ran, and one for those that did not, each with why. */
export function checksInWords(checks: ChecksMade): string[] {
  const all = Object.entries(checks).map(([check, result]) => ({ name: names[check] ?? check, result }));
  const ran = all.filter(({ result }) => result === 'passed').map(({ name }) => name);
  const left = all
    .filter(({ result }) => result !== 'passed')
    .map(({ name, result }) => `${name} (${excuses[result] ?? result})`);
  return [
    ran.length > 0 && `Checked: ${ran.join(', ')}.`,
    left.length > 0 && `Not checked: ${left.join(', ')}.`,
  ].filter((line) => line !== false);
}
