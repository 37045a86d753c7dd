import type { Reason } from '../../workers/protocol/outcomes.ts';
import type { StateReason, StatusReason } from '../queue/task-status.ts';

/** Plain text, with commands and keys between backticks. */
export interface Remedy {
  happened: string;
  todo: string;
}

/** One row for each reason code. `show`, the email and the troubleshooting page all read it. */
export const remedies: Record<Reason | StateReason, Remedy> = {
  passed: {
    happened: 'The change passed the clean run and was merged.',
    todo: 'Read it with `nightjar inbox --show`. To undo it, use `nightjar revert`.',
  },

  branch: {
    happened: 'The change passed and waits on a branch of its own.',
    todo: 'Land it with `nightjar approve`, or merge the branch. Or answer with `nightjar reply` or `nightjar close`.',
  },
  pull_request: {
    happened: 'The change passed and waits in a pull request.',
    todo: 'Merge the pull request to accept the change, or close it to decline it. To have it changed, request changes or begin a comment with `/nightjar`.',
  },
  checkout_in_the_way: {
    happened: 'The change passed, but it overlaps your uncommitted edits, or a merge, rebase or bisect is under way.',
    todo: 'Commit or stash your edits, or finish the git operation. The next run merges the change.',
  },

  unapproved: {
    happened:
      'The change passed, but an agent wrote its tests, or it is a chore, or it edits existing tests, or you have replied or committed to it, or it builds on a proposal.',
    todo: 'Read the cases and the change, then answer with `nightjar approve`, `nightjar reply` or `nightjar close`. To correct the tests, use `nightjar approve --edit`.',
  },
  suspicious: {
    happened:
      'The change passed, but it does something drastic that its task did not ask for, or looks like a trick on the tests.',
    todo: 'Read what is named. If you want it, run `nightjar approve`. Otherwise say in the spec what is wanted, and what must stay.',
  },
  no_changes: {
    happened: 'The agent finished without changing anything.',
    todo: 'Say in the spec which files to change and what should be different.',
  },
  test_failed: {
    happened: "The task's test still failed after the last repair round.",
    todo: 'Check that the spec asks for everything that the test expects. If the task is large, split it.',
  },
  suite_failed: {
    happened: "The task's test passed, but the change broke the suite.",
    todo: 'If an existing test expects the old behaviour, list it under `may_change`. Otherwise say in the spec what must keep working.',
  },
  lint_failed: {
    happened: 'The change passed its tests, but fails a command under `lint` that passes on the target branch.',
    todo: 'Say in the spec how to meet the rule that it breaks. If the rule itself should change, say so, and list its settings under `may_change`.',
  },
  setup_failed: {
    happened: 'Setup works on the target branch, but failed with the change.',
    todo: 'Say in the spec which dependencies to use, and that the lock file must match the manifest.',
  },
  clean_run_failed: {
    happened: 'The change passed its first run, but failed in the clean run.',
    todo: 'Look for a file that git ignores or a dependency that no manifest lists. Say in the spec where it belongs, or have `setup` make it.',
  },
  hidden_failed: {
    happened: "The change passed the task's test, but failed the hidden test.",
    todo: 'Describe in the spec the behaviour that the hidden test expects, without quoting the test. If an agent drafted that test and it is wrong, correct it with `nightjar approve --edit`.',
  },
  flaky_change: {
    happened: 'With the change, a test fails now and then. Without the change, it always passed.',
    todo: 'Look for a race, a random value or a dependence on the time. Say in the spec how to avoid it.',
  },
  weak_tests: {
    happened: 'The new tests caught none of the faults that were planted in the code and that the old tests miss.',
    todo: 'Say in the spec which results to check. Check that `covers` names the code, and that it is not well tested already.',
  },
  tampered: {
    happened: 'The agent changed a protected file, or weakened, skipped or removed existing tests.',
    todo: 'If the task needs that change, list the files under `may_change`. Otherwise say in the spec to leave them alone.',
  },
  secret: {
    happened: 'The change contained what looks like an API key or another secret.',
    todo: 'If the secret is real, revoke it. If the task needs a sample value, give an obviously fake one in the spec.',
  },
  oversized: {
    happened: 'The change added build output, too many files or too many megabytes, or the attempt filled the disk.',
    todo: 'Add build output and dependency folders to .gitignore, or split the task. If the disk filled up, look for a loop that writes without end.',
  },
  filtered_path: {
    happened: 'A file of the change could not go through its git filter, or the change altered which files have one.',
    todo: 'Set the filter up, as with `git lfs install` or `git-crypt unlock`, and list encrypted files under `sandbox.decrypt`. Commit new `filter` attributes yourself.',
  },
  ratchet: {
    happened: 'The change passed its tests, but raised a number that a ratchet keeps from rising.',
    todo: 'Say in the spec how to avoid the rise, or loosen that entry of `ratchets` in nightjar.yaml.',
  },
  review: {
    happened: 'The reviewer found a problem that the agent did not fix.',
    todo: 'Read the finding, and say in the spec how that case should behave.',
  },
  gave_up: {
    happened: 'The agent said that it could not do the task, or the model or its provider refused it.',
    todo: "Read the agent's reason. If the spec and the test disagree, correct whichever is wrong.",
  },
  timeout: {
    happened: 'The agent ran out of time, or printed nothing for too long.',
    todo: 'Split the task, or raise `limits.agent_time` or `limits.idle_time`.',
  },
  budget: {
    happened: 'The attempt reached its limit on tokens or cost.',
    todo: 'Split the task, or raise `limits.attempt_tokens` or `limits.attempt_cost`.',
  },

  test_already_passes: {
    happened: "The task's test passes before any change, so it cannot show that the task is done.",
    todo: 'Write a test that fails until the task is done. For a refactoring, set `test_may_pass: true`. If you did it by hand, use `nightjar close`.',
  },
  test_cannot_run: {
    happened: "The task's test command could not start, or it filled the disk.",
    todo: 'Correct the command, or have `setup` install the program. Try it with `nightjar check`.',
  },
  covers_nothing: {
    happened:
      'A glob under `covers` matches no file, or none of them matches source code, so no fault could be planted.',
    todo: "Correct `covers`. If the test writer chose it, reply with the code's path.",
  },
  test_hangs: {
    happened: "The task's test ran past its time limit before any change.",
    todo: 'Make the test end, without watch mode. If the hang is the bug, make it fail, as with `timeout 10 npm test`. If it is only slow, set `limits.check_time` in the task.',
  },
  questions: {
    happened: 'The test writer found that the spec can be read in two ways.',
    todo: 'Answer with `nightjar reply`, or put the answers into the spec.',
  },
  no_good_test: {
    happened: 'The test writer made no tests that fail for want of the change and for nothing else.',
    todo: 'Give an example, and the names of any new files and functions, in the spec. Or write a `test` yourself, or make it `kind: chore`.',
  },
  test_disputed: {
    happened: 'The agent holds that a drafted test contradicts the spec.',
    todo: 'Correct the test with `nightjar approve --edit`, or uphold it with `nightjar approve`. If the spec is unclear, rewrite it.',
  },
  hidden_exposed: {
    happened: 'A hidden test is already in git, where the agent could read it.',
    todo: 'Use a test that was never committed, or list this one under `given`.',
  },
  hidden_not_run: {
    happened: 'No check was seen to run one of the hidden files.',
    todo: 'Give `hidden.test` a command that runs the file, or put the file where the suite finds it. If it is no test and no test needs it, list it under `given`.',
  },
  given_secret: {
    happened:
      'Git ignores a given or hidden file, and it holds secrets or a committed task names it. Anyone who commits can have written that task.',
    todo: 'Take the file out of the task. If tests need to read it, list it under `sandbox.copy`. If it is meant to land, move it into the tasks folder.',
  },
  given_conflicts: {
    happened: 'A given file conflicts with changes to the same file on the target branch.',
    todo: 'Bring your copy of the file up to date with the target branch.',
  },
  given_lint: {
    happened:
      'A given or hidden file fails a command under `lint`. The agent cannot change such a file, and its work is kept.',
    todo: 'Correct the file. If an agent drafted it, send the finding to that agent with `nightjar reply`.',
  },
  given_lfs: {
    happened: 'A given or hidden file belongs in Git LFS, which is not set up in this repository.',
    todo: 'Install Git LFS, and run `git lfs install`.',
  },
  branch_taken: {
    happened: "The task's branch on the remote has commits that nightjar did not make.",
    todo: 'Rename or delete that branch, or give the task another id.',
  },

  provider: {
    happened: "The model's provider could not be reached, or returned an error.",
    todo: "nightjar retries by itself. If the fault lasts, check the provider's status and the agent's `base_url`.",
  },
  usage_limit: {
    happened: "The agent reached its provider's rate limit or its subscription's limit.",
    todo: 'nightjar waits until the limit resets. To keep working meanwhile, add a second agent.',
  },
  auth: {
    happened:
      "The provider or a proxy refused the agent's API key or login, or the server cannot run its model as set.",
    todo: 'Set a valid API key, log in again or correct what the message names, then run `nightjar doctor`.',
  },
  agent_crashed: {
    happened: 'The agent program exited with an error before it finished.',
    todo: "nightjar retries by itself. If the fault lasts, read the agent's output with `nightjar show`.",
  },
  agent_missing: {
    happened: 'The agent program was not found, or could not start in the sandbox.',
    todo: 'Install the program where the sandbox can see it, then run `nightjar doctor`.',
  },
  sandbox: {
    happened: 'The sandbox could not start, or stopped working.',
    todo: 'Run `nightjar doctor`, which tests the sandbox and says what is missing.',
  },
  setup: {
    happened: 'Setup failed on the target branch, before any change.',
    todo: 'Correct `setup` in nightjar.yaml. If it needs your registry settings, name them under `sandbox.mounts` or `sandbox.env`.',
  },
  base_red: {
    happened: 'The target branch fails its own checks, so no change can be judged.',
    todo: 'Fix the target branch, or add a task with `fixes_suite: true`. To work on while some tests fail, list their names under `known_failures` in nightjar.yaml. If the suite runs no test, correct `suite`.',
  },
  disk: {
    happened: 'The disk is full, or nearly full.',
    todo: 'Free some disk space.',
  },
  worker_lost: {
    happened: 'A worker, or Redis, stopped answering during the attempt.',
    todo: 'nightjar retries by itself. `nightjar status` lists the workers that are connected.',
  },
  interrupted: {
    happened: 'The run was killed, or stopped by a signal, during the attempt.',
    todo: 'Start another run. It tries the task again.',
  },
  remote: {
    happened: 'A fetch, a push or a request to the forge failed.',
    todo: 'Check the network and your access to the remote with `nightjar doctor`. If the branch is protected, set `land: pull-request`. If the server has a rule on messages, set `commit`. Work that passed is kept, and the next run pushes it.',
  },
  signing: {
    happened: '`commit.gpgsign` is on, and git could not sign the commit within ten seconds and without a prompt.',
    todo: 'Unlock the key in its agent, or use one that needs no passphrase or touch. A scheduled run needs `SSH_AUTH_SOCK` for an SSH agent. `nightjar doctor` tries it. The work is kept, and the next run lands it with no agent.',
  },
  internal: {
    happened: 'nightjar met an error that it did not expect.',
    todo: 'If it happens again, report it as a bug, with the output of `nightjar show`.',
  },

  conflict: {
    happened: 'The change conflicts with something that was merged in the meantime.',
    todo: 'nightjar tries again on the new target branch, until `limits.faults` sets the task aside. Then use `requeue --force`. Use `needs` to order tasks that change the same files.',
  },
  task_changed: {
    happened:
      'The task was edited, held, removed, replied to or closed while the attempt was running, or its agent split it into steps.',
    todo: 'Nothing. An edited or split task is tried again as it now reads.',
  },
  other_candidate: {
    happened: 'Another attempt at the same task, run in parallel, was chosen.',
    todo: 'Nothing.',
  },
  stopped: {
    happened: 'The run was stopped during the attempt, for example by `--until` or Ctrl-C.',
    todo: 'Start another run. It continues from the work that was kept.',
  },

  approved: {
    happened: 'The change needs no further approval, and has not landed yet.',
    todo: 'Start a run. It lands the change through a clean run, with no agent.',
  },
  needs: {
    happened: 'The task needs another task that has not merged. It is blocked if that task cannot run.',
    todo: 'Get the other task merged, or take it out of `needs`. This task then starts by itself.',
  },
  hold: {
    happened: 'The task has `hold: true`.',
    todo: 'Remove that line when the task should run.',
  },
  invalid: {
    happened: 'The task file has a mistake.',
    todo: 'Correct the line that the message names, then run `nightjar check`.',
  },
  reverted: {
    happened: 'The task was merged, and its commit was then reverted.',
    todo: 'Say in the spec what was wrong with the change, or delete the task.',
  },
  vanished: {
    happened: 'The task was merged, but its commit is no longer on the target branch, as after a reset.',
    todo: 'Restore the commit, requeue the task to have it done again, or delete the task.',
  },
  declined: {
    happened: "The task's pull request was closed, or its branch was deleted, without a merge.",
    todo: 'Nothing: the task is closed. `nightjar requeue` opens it again.',
  },
  closed: {
    happened: 'You closed the task. Any work is kept under `refs/nightjar/kept/`.',
    todo: 'Nothing. `nightjar requeue` opens it again.',
  },
  replied: {
    happened: 'You replied to the task, and no agent has acted on that yet.',
    todo: 'Start a run. It goes on from the work so far.',
  },
  stale: {
    happened: "The task's proposal builds on a task that was closed, set aside or held.",
    todo: 'Do not merge the proposal. Take the other task out of `needs`, and the next run rebuilds it alone. Or deal with that task, or close this one too.',
  },
};

/** Undefined for a reason that a later release wrote. */
export function remedyFor(reason: StatusReason | null): Remedy | undefined {
  return Object.entries(remedies).find(([code]) => code === reason)?.[1];
}

/** More failing tests than this are no list to paste. */
const knownFailuresOffered = 10;

/** `tests` are those that failed, if they are all that went wrong. */
export const emptySuiteRemedy =
  "Such a suite would pass whatever a change does. Set `suite` to the command that runs the project's tests. If there are none yet, give the task that brings the first `fixes_suite: true`.";

export function redBaseRemedy(branch: string, tests: readonly string[] | undefined): string {
  const remedy = `Fix what fails on ${branch}, or add a task with fixes_suite: true.`;
  if (!tests || tests.length > knownFailuresOffered) return remedy;
  return `${remedy} To work on while it fails, add this line to nightjar.yaml: known_failures: ${JSON.stringify(tests)}`;
}
