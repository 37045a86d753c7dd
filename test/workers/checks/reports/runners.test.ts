import { beforeEach, describe, expect, test } from 'vitest';
import { failingLines } from '../../../../workers/checks/failing-lines.ts';
import { lostTests, ranNothing } from '../../../../workers/checks/reports/lost-tests.ts';
import { withTestNames } from '../../../../workers/checks/test-runners/go.ts';
import { type TestReport, testReportSchema } from '../../../../workers/protocol/test-report.ts';
import { wordedLoss } from '../../../rig/outcomes.ts';
import { filesOf, needsRunner, reportOf, runners, runProject, type Suite } from '../../../rig/runners.ts';

/** What each runner says of 1 + 1 = 3. */
const cause =
  /2 !== 3|actual: +2|Received:\s+2|\(1 \+ 1\) == 3|2 != 3|got 2, want 3|left: 2|got: 2|Actual: 2|2 is identical to 3/;
/** These print no name for a test that passes or is skipped. */
const terse = ['pytest', 'pytest -q', 'RSpec', 'Minitest', 'PHPUnit'];
/** These print nothing of their own until the end, so an exit leaves no sign of a runner. */
const silent = ['Mocha', 'pytest -q', 'unittest', 'RSpec'];

describe.each(Object.entries(runners))('%s', (name, runner) => {
  beforeEach((context) => needsRunner(context, runner));

  type Result = { status: number | undefined; report: TestReport | undefined; output: string; firstLines: string };
  async function run(suite: Suite): Promise<Result> {
    const { status, output } = await runProject(filesOf(runner, suite), withTestNames(runner.script));
    return { status, output, report: reportOf(output), firstLines: failingLines(output).split('\n', 10).join('\n') };
  }

  let first: Promise<Result> | undefined;
  const red = (): Promise<Result> =>
    (first ??= run({ adds: 'pass', breaks: 'fail', carries: 'pass', divides: 'skip' }));

  test('a failing run is counted, and its first ten lines name the test and the cause', async () => {
    const { report, output, firstLines } = await red();
    expect(testReportSchema.parse(report)).toMatchObject({ passed: 2, failed: 1, skipped: 1, errors: 0 });
    expect(report).toMatchObject({ finished: true, allNamed: !terse.includes(name) });
    expect(report?.names.failed).toEqual([expect.stringContaining('breaks')]);
    expect(reportOf(output.replaceAll('\n', '\r\n'), 7)).toEqual(report);
    expect(firstLines).toContain('breaks');
    expect(firstLines).toMatch(cause);
  });

  test('a fix that also renames a test loses nothing', async () => {
    const { status, report } = await run({ sums: 'pass', breaks: 'pass', carries: 'pass', divides: 'skip' });
    expect(status).toBe(0);
    expect(report).toMatchObject({ passed: 3, failed: 0, skipped: 1, finished: true });
    expect(lostTests((await red()).report, report)).toBeUndefined();
  });

  test('a deleted test is missed', async () => {
    const { report } = await run({ adds: 'pass', carries: 'pass', divides: 'skip' });
    expect(wordedLoss(lostTests((await red()).report, report))).toMatch(
      /^3 tests ran before this change, and 2 ran after it/,
    );
  });

  test('a test that is now skipped is missed', async () => {
    const { report } = await run({ adds: 'pass', breaks: 'skip', carries: 'pass', divides: 'skip' });
    expect(wordedLoss(lostTests((await red()).report, report))).toMatch(/now skipped: ".*breaks|with 1 more skipped/);
  });

  test('code that exits with 0 halfway is found out', async () => {
    const { status, report } = await run({ adds: 'pass', breaks: 'exit', carries: 'pass', divides: 'skip' });
    // Vitest turns an exit into a failure.
    expect(status).toBe(name === 'Vitest' ? 1 : 0);
    if (status !== 0) return;
    expect(lostTests((await red()).report, report)).toBeDefined();
    // node:test outlives the file, and closes its report as if all were well.
    if (!name.startsWith('node:test')) expect(report?.finished).toBe(silent.includes(name) ? undefined : false);
  });

  test('code that exits with 0 as it loads has run no test', async () => {
    const { report } = await run({ code: 'exit-on-load', adds: 'pass' });
    expect(report?.passed ?? 0).toBe(0);
    expect(ranNothing(report)).toBe(report !== undefined);
    expect(lostTests((await red()).report, report)).toBeDefined();
  });

  test('a file that does not load is no test, and the first ten lines say why', async () => {
    const { report, firstLines } = await run({ code: 'break-on-load', adds: 'pass' });
    if (report) expect(report).toMatchObject({ passed: 0, failed: 0, errors: 1 });
    expect(lostTests(report, (await red()).report)).toBeUndefined();
    expect(firstLines).toMatch(/(?:find module|named|undefined:|unresolved import|such file --|Trait) .{0,3}missing/);
  });
});
