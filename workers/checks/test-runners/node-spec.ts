import { Outline, ownName } from '../reports/names.ts';
import { maxNames } from '../reports/tally.ts';
import { isTestFile, type TestRunner } from './test-runner.ts';

/** node:test's spec reporter. */
export const nodeSpec: TestRunner = (counter) => {
  const outline = new Outline();
  let closing: Record<string, number> = {};
  let emptyFiles = 0;
  /** The closing count has tests that failed only through their subtests, which look like suites. Neither is named. */
  let failedGroups: string[] = [];
  /** Failures are told again after the counts, each under a line that says where it is. */
  let repeat = false;
  let closedGroups = new Set<string>();
  /** A group's own result follows its members, which are indented further. */
  let lastIndent = 0;

  function result(indent: string, mark: string, title: string, directive: string): void {
    if (repeat) {
      repeat = false;
      // A group is told again only if it has an error of its own, as from a hook.
      if (closedGroups.has(title)) counter.total.outsideErrors++;
      return;
    }
    const name = outline.nameAt(indent.length, title);
    const group = indent.length < lastIndent;
    lastIndent = indent.length;
    if (mark === '✔') counter.begun = true;
    if (group) {
      if (mark === '✖' && !directive && failedGroups.length < maxNames) failedGroups.push(name);
    } else if (directive || mark === '﹣') counter.note('skipped', name);
    else if (indent || !isTestFile(title)) counter.note(mark === '✔' ? 'passed' : 'failed', name);
    else if (mark === '✔') emptyFiles++;
    else counter.error();
  }

  function count(word: string, number: string): void {
    closing[word] = Number(number);
    const { pass, fail = 0, cancelled = 0, skipped = 0, todo } = closing;
    if (pass === undefined || todo === undefined) return;
    const counted = fail + cancelled - counter.seen.errors;
    const failed = counted - Math.min(failedGroups.length, Math.max(0, counted - counter.seen.failed));
    if (emptyFiles > 0) counter.total.noteScript();
    counter.close({ passed: pass - emptyFiles, failed, skipped: skipped + todo });
    closedGroups = new Set(failedGroups.map(ownName));
    [closing, emptyFiles, failedGroups] = [{}, 0, []];
  }

  return {
    rules: [
      // The fraction tells these ticks from those of Mocha and of build tools.
      [/^( *)(✔|✖|﹣|⚠) (.*) \(\d+\.\d+ms\)( # .*)?$/, result],
      [/^( *)▶ (.*)/, (indent, title) => outline.open(indent.length, title)],
      [/^ℹ (pass|fail|cancelled|skipped|todo) (\d+)$/, count],
      [/^test at .*:\d+:\d+$/, () => (repeat = true)],
    ],
  };
};
