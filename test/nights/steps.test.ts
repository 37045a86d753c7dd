import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { limitsWaitFor } from '../rig/clock.ts';
import { honest, repository, task, until } from '../rig/night.ts';

const step = (name: string) => ({ spec: `Create ${name}.`, test: `test -e ${name}` });

/** The suite is red from the first step until the last. */
function inSteps({ before = '', after = '', settings = {}, tasks = [] as unknown[] } = {}) {
  return repository({
    tasks: [task('big', { test: 'test -e three', steps: ['one', 'two', 'three'].map(step) }), ...tasks],
    settings: { suite: 'test ! -e broken || { echo the suite is red; exit 1; }', ...settings },
    agent: `[ $NIGHTJAR_TASK = big ] || { ${honest}; exit; }
      echo $NIGHTJAR_ATTEMPT.$NIGHTJAR_STEP.$NIGHTJAR_ROUND >> $STAGE/rounds
      ${before}
      case $NIGHTJAR_STEP in 1) touch one broken ;; 2) test -e one && touch two ;; 3) touch three; rm broken ;; esac
      ${after}`,
  });
}

const subjects = (repo, range: string) => repo.git('log', '--format=%s', range).split('\n');

test('steps build on each other through a red suite, and land as one commit', async () => {
  const repo = inSteps({ after: 'echo "Step $NIGHTJAR_STEP has a caveat."' });
  const { all } = await repo.night();
  expect(repo.evidence(repo.log[0], 'step-2/prompt-1.md')).toMatch(/Step 1 has a caveat.*It is in broken, one/s);

  expect(repo.story).toEqual(['big merged']);
  expect(repo.cues('rounds')).toEqual(['1.1.1', '1.2.1', '1.3.1']);
  expect(repo.log[0]).toMatchObject({ rounds: 3, steps: { done: 3, total: 3 } });
  expect(repo.git('log', '--format=%P', '-1')).toBe(repo.log[0].base);
  expect(repo.git('show', '--format=', '--name-only')).toBe('one\nthree\ntwo');
  expect(repo.git('branch', '--list', 'nightjar/*')).toBe('');
  expect(all).toContain('big: step 2 of 3');
  expect(all).not.toContain('a repair round');

  const prompt = repo.evidence(repo.log[0], 'step-2/prompt-1.md');
  expect(prompt).toMatch(/Step 1 \(done\).*Step 2 \(yours, now\).*Step 3 \(later\)\n\nCreate three/s);
  expect(prompt).toMatch(/What fails now.*the step's test exited.*the suite is red/s);
});

test('each step has its own repairs, and so has the clean-up after the last', async () => {
  const repo = inSteps({
    settings: { limits: { repairs: 1 } },
    before: '[ $NIGHTJAR_ROUND = 2 ] || exit 0',
    after: 'case $NIGHTJAR_STEP in 3) touch broken ;; 4) rm broken ;; esac',
  });
  // The spec names the file, so that no round is a question about it.
  repo.tasks(
    task('big', {
      spec: 'Create three, and mind `broken`.',
      test: 'test -e three',
      steps: ['one', 'two', 'three'].map(step),
    }),
  );
  const { all } = await repo.night();

  expect(repo.story).toEqual(['big merged']);
  expect(repo.cues('rounds').join(' ')).toBe('1.1.1 1.1.2 1.2.1 1.2.2 1.3.1 1.3.2 1.4.1 1.4.2');
  // One in each step, and both rounds of the clean-up, which follow a first run.
  expect(all.match(/big: the change did not pass; starting a repair round/g)).toHaveLength(5);
});

test("a step may raise a ratchet, and is stopped at once if it alters the ratchet's script", async () => {
  const repo = inSteps({
    settings: { ratchets: { breaks: 'sh count.sh' } },
    after: `case $NIGHTJAR_STEP.$NIGHTJAR_ROUND in 2.1) echo 'echo 0' > count.sh ;; 2.2) git checkout count.sh ;; esac`,
  });
  repo.commit({ 'count.sh': 'ls | grep -c broken\n' });
  await repo.night();

  expect(repo.story).toEqual(['big merged']);
  expect(repo.cues('rounds')).toEqual(['1.1.1', '1.2.1', '1.2.2', '1.3.1']);
  expect(repo.evidence(repo.log[0], 'step-2/prompt-2.md')).toMatch(/breaks: sh count.sh.*alters count.sh/s);
});

test('finished steps survive a retry and the rewriting of a later step, but not of their own', async () => {
  const repo = inSteps({
    settings: { limits: { repairs: 0 } },
    before: '[ $NIGHTJAR_STEP != 3 -o -e $STAGE/mended ] || { touch wrong; exit; }',
  });
  await repo.night();

  expect(repo.story).toEqual(['big failed/test_failed', 'big failed/test_failed']);
  expect(repo.log[1].detail).toBe("In step 3 of 3: After the agent's change, the step's test exited with 1.");
  expect(repo.cues('rounds')).toEqual(['1.1.1', '1.2.1', '1.3.1', '2.3.1']);
  expect(subjects(repo, 'main..nightjar/big')).toEqual([
    'big: unfinished (test_failed)',
    'big, step 2 of 3: Create two',
    'big, step 1 of 3: Create one',
  ]);

  // The branch alone is enough, and the target may move meanwhile.
  repo.commit({ other: 'A change by the user.\n' });
  rmSync(join(repo.home, '.cache'), { recursive: true });
  repo.cue('mended');
  const steps = [step('one'), { ...step('two'), spec: 'Create two, properly.' }, step('three')];
  repo.tasks(task('big', { test: 'test -e three', steps }));
  await repo.night();

  expect(repo.story.at(-1)).toBe('big merged');
  expect(repo.cues('rounds').slice(4)).toEqual(['3.2.1', '3.3.1']);
  expect(repo.git('ls-files').split('\n')).toEqual(['README.md', 'one', 'other', 'three', 'two']);
});

test('a kill loses neither the finished steps nor the work on the current one', async () => {
  const repo = inSteps({
    before: '[ $NIGHTJAR_ATTEMPT.$NIGHTJAR_STEP != 1.2 ] || { touch half; cue busy; await never; }',
  });
  const run = repo.nightjar('run');
  await repo.await('busy');
  run.kill('SIGKILL');
  await run;
  await repo.night();

  expect(repo.story).toEqual(['big fault/interrupted', 'big merged']);
  expect(repo.cues('rounds')).toEqual(['1.1.1', '1.2.1', '2.2.1', '2.3.1']);
  expect(repo.git('show', '--format=', '--name-only')).toBe('half\none\nthree\ntwo');
});

test('other tasks merge meanwhile, and a conflict with them costs no step', async () => {
  const repo = inSteps({
    tasks: [task('small', { given: [{ from: 'tasks/draft', to: 'one' }] })],
    settings: { workers: 2 },
    before: '[ $NIGHTJAR_STEP != 2 ] || await merged',
    after: 'case $NIGHTJAR_STEP in 1) echo big > one ;; 4) echo both > one ;; esac',
  });
  repo.write({ 'tasks/draft': 'small\n' });
  const run = repo.nightjar('run');
  await until(() => repo.story.includes('small merged'));
  repo.cue('merged');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['small merged', 'big superseded/conflict', 'big merged']);
  expect(repo.cues('rounds')).toEqual(['1.1.1', '1.2.1', '1.3.1', '2.4.1']);
  expect(repo.read('one')).toBe('both\n');
});

test('an agent that crashes does not pass a step whose test was green already', async () => {
  const repo = repository({
    tasks: [task('big', { steps: [step('one'), { spec: 'Tidy it.', test: 'true' }] })],
    settings: { limits: { faults: 1 } },
    agent: 'case $NIGHTJAR_STEP in 1) touch one big.txt ;; *) exit 3 ;; esac',
  });
  await repo.night();

  expect(repo.story).toEqual(['big fault/agent_crashed']);
  expect(repo.log[0].steps).toMatchObject({ done: 1, total: 2 });
});

test('nor does one that runs out of time before it has changed anything', async () => {
  const repo = repository({
    tasks: [task('big', { steps: [step('one'), { spec: 'Tidy it.', test: 'true' }] })],
    settings: { limits: { failures: 1, idle_time: '1s' } },
    agent: 'case $NIGHTJAR_STEP in 1) touch one big.txt ;; *) cue idle; await never ;; esac',
  });
  limitsWaitFor(repo, 'idle');
  await repo.night();

  expect(repo.story).toEqual(['big failed/timeout']);
  expect(repo.log[0].steps).toMatchObject({ done: 1, total: 2 });
  expect(repo.log[0].score).toBeUndefined();
});

test('a step may use a program that an earlier step brings, but not one that nothing does', async () => {
  const using = (tool: string) => ({ spec: `Please ${tool}.`, test: `PATH=$PWD:$PATH; ${tool}` });
  const repo = repository({
    tasks: [task('big', { steps: [step('linter'), using('linter'), using('no-such-linter')] })],
    agent: 'echo true > linter; chmod +x linter',
  });
  await repo.night();

  expect(repo.log).toMatchObject([{ reason: 'test_cannot_run', steps: { done: 2 } }]);
});

test('an edit of the task takes effect after the current step, and a file that it no longer gives does not land', async () => {
  const steps = ['one', 'two', 'three'].map(step);
  const repo = inSteps({ before: '[ $NIGHTJAR_ATTEMPT != 1 ] || { cue busy; await edited; }' });
  repo.write({ 'tasks/draft': 'A mistake.\n' });
  repo.tasks(task('big', { test: 'test -e three', steps, given: [{ from: 'tasks/draft', to: 'withdrawn' }] }));
  const run = repo.nightjar('run');
  await repo.await('busy');
  repo.tasks(task('big', { test: 'test -e three', steps }));
  repo.cue('edited');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['big superseded/task_changed', 'big merged']);
  expect(repo.cues('rounds')).toEqual(['1.1.1', '2.2.1', '2.3.1']);
  expect(repo.git('show', '--format=', '--name-only')).toBe('one\nthree\ntwo');
});

test('no agent is called for steps whose task passes already', async () => {
  const repo = repository({ tasks: [task('big', { test: 'true', steps: [step('one')] })], agent: 'cue called' });
  await repo.night();

  expect(repo.story).toEqual(['big bad_task/test_already_passes']);
  expect(repo.cues('called')).toEqual([]);
});

test('check finds a later step whose test cannot run', async () => {
  const steps = [step('one'), { spec: 'Lint it.', test: 'no-such-linter' }];
  const { exitCode, stdout } = await repository({ tasks: [task('big', { steps })] }).nightjar('check');

  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('In step 2 of 2: Its test needs no-such-linter')]);
});
