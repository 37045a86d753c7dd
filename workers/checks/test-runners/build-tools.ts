import type { TestRunner } from './test-runner.ts';

/** Each says that something other than a test failed, or that some tests were never started. */
const otherFailures = Object.values({
  go: [/^FAIL\t\S+ \[(?:build|setup) failed\]$/],
  cargo: [/^error: could not compile /],
  maven: [
    /^\[ERROR\] Failed to execute goal (?!.*There are test failures)/,
    /^\[ERROR\] .*(?:The forked VM terminated|There was an error in the forked process|There was a timeout)/,
    /^\[INFO\] .* \.* ?SKIPPED$/,
  ],
  pnpm: [/^\s*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL\s/],
  coverage: [
    /^Jest: .*[cC]overage .*threshold/,
    /^ERROR: Coverage for \w+ \([\d.]+%\) does not meet /,
    /^FAIL Required test coverage of /,
  ],
  nodeTest: [/^[#ℹ] Error: .* generated asynchronous activity after the test ended/],
}).flat();

/** The programs around a runner. They count no tests, but show whether failed tests are all that went wrong. */
export const buildTools: TestRunner = ({ total }) => {
  const failed = { workspaces: 0, gradleTasks: 0, gradleTestTasks: 0 };

  function end(): void {
    total.outsideErrors += Math.max(0, failed.gradleTasks - failed.gradleTestTasks);
    total.outsideErrors += Math.max(0, failed.workspaces - total.failedRuns);
  }

  return {
    end,
    rules: [
      [new RegExp(otherFailures.map(({ source }) => source).join('|')), () => total.outsideErrors++],
      [/^npm (?:error|ERR!) +(?:in )?workspace:? \S/, () => failed.workspaces++],
      [/^Execution failed for task '/, () => failed.gradleTasks++],
      [/^> There were failing tests\./, () => failed.gradleTestTasks++],
    ],
  };
};
