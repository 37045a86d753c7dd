import { expect, test } from 'vitest';
import { repository, task } from '../rig/night.ts';

/** A TAP test for each file that is to exist. */
const wants = (...names: string[]) =>
  `s=0; n=0; echo TAP version 13; for f in ${names.join(' ')}; do n=$((n+1))
     if [ -e $f ]; then echo "ok $n - $f"; else echo "not ok $n - $f"; s=1; fi; done; echo 1..$n; exit $s`;

/** The agent does what is listed for each attempt, and says which files it found. */
function attempts(...scripts: string[]) {
  return repository({
    files: { x: '', y: '' },
    tasks: [task('a', { test: wants('a', 'b', 'c', 'd') })],
    settings: { suite: wants('x', 'y'), limits: { repairs: 0, failures: scripts.length } },
    agent: `echo $(ls ?) >> $STAGE/found
      case $NIGHTJAR_ATTEMPT in ${scripts.map((script, at) => `${at + 1}) ${script} ;;`).join(' ')} esac`,
  });
}

test('a retry is told the score, and starts from the best attempt so far', async () => {
  const repo = attempts('touch a b c', 'rm b c', 'touch d');
  await repo.night();

  expect(repo.story).toEqual(['a failed/test_failed', 'a failed/test_failed', 'a merged']);
  expect(repo.log.map(({ score }) => score)).toEqual([0.75, 0.25, undefined]);
  expect(repo.cues('found')).toEqual(['x y', 'a b c x y', 'a b c x y']);
  expect(repo.evidence(repo.log[2], 'prompt-1.md')).toContain('It scored 0.75: of 4 failing tests it turned 3 green');
});

test('what an attempt broke is taken off, and after no progress the retry starts afresh', async () => {
  const repo = attempts('touch a b; rm x y', 'touch a b c d; rm x', 'true');
  await repo.night();

  expect(repo.log.map(({ credit }) => credit).slice(0, 2)).toEqual([
    { failing: 4, fixed: 2, broken: 2 },
    { failing: 4, fixed: 4, broken: 1 },
  ]);
  expect(repo.cues('found')).toEqual(['x y', 'x y', 'a b c d y']);
});

test('a step is scored from where the steps before it left off', async () => {
  const steps = [
    { spec: 'Take all away.', test: 'test ! -e a' },
    { spec: 'Put all back.', test: wants('a', 'b', 'c', 'd') },
    { spec: 'Add e.', test: 'test -e e' },
  ];
  const repo = repository({
    files: { a: '', b: '', c: '', d: '' },
    tasks: [task('big', { test: 'test -e e', steps })],
    settings: { limits: { repairs: 0, failures: 3 } },
    agent: `case $NIGHTJAR_ATTEMPT.$NIGHTJAR_STEP in
      1.1) rm b c d; mv a z ;; 1.2) touch a b ;; 2.2) touch c ;; 3.2) touch d ;; 3.3) exit 75 ;; 4.3) touch e ;; esac`,
  });
  await repo.night();

  expect(repo.log.map(({ score, reason }) => score ?? reason)).toEqual([0.5, 0.75, 'provider', 'passed']);
  expect(repo.evidence(repo.log[3], 'step-3/prompt-1.md')).not.toContain('An earlier attempt failed');
});

test('work that was cut off in its clean run, and fails the next, is built on all the same', async () => {
  const repo = repository({ agent: 'case $NIGHTJAR_ATTEMPT in 1) touch a.txt ;; 3) touch b.txt ;; esac' });
  const hidden = repo.script('test -e $STAGE/again || { cue checking; await never; }; test -e b.txt');
  repo.tasks(task('a', { hidden: { test: hidden } }));
  const run = repo.nightjar('run');
  await repo.await('checking');
  run.kill('SIGKILL');
  await run;
  repo.cue('again');
  await repo.night();

  expect(repo.story).toEqual(['a fault/interrupted', 'a failed/hidden_failed', 'a merged']);
  expect(repo.log[1]).toMatchObject({ rounds: 0, score: 1 });
});

test('work that a guard refused has no score, and nothing builds on it', async () => {
  const repo = attempts('touch a b c; echo "suite: true" > nightjar.yaml', 'touch a b c d');
  await repo.night();

  expect(repo.story).toEqual(['a failed/tampered', 'a merged']);
  expect(repo.log[0].score).toBeUndefined();
  expect(repo.cues('found')).toEqual(['x y', 'x y']);
});

test('an agent that crashes on work which failed its clean run adds no failure', async () => {
  const repo = repository({
    files: { '.gitignore': 'ignored\n' },
    tasks: [task('a', { hidden: { test: 'test -e b.txt' } })],
    agent: 'case $NIGHTJAR_ATTEMPT in 1) touch a.txt ;; 2|3) exit 3 ;; 4) touch b.txt ;; esac',
  });
  await repo.night();

  expect(repo.story).toEqual(['a failed/hidden_failed', 'a fault/agent_crashed', 'a fault/agent_crashed', 'a merged']);
});
