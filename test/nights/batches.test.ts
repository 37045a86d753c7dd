import { expect, test } from 'vitest';
import { crash, sweep } from '../rig/crashes.ts';
import { honest, repository, task } from '../rig/night.ts';
import type { Story } from '../rig/scratch.ts';

/** `a` goes first and alone. Its clean run lasts until all the others are waiting, which makes them a batch. */
function together(
  others,
  { agent = honest, settings, verdict = 'test ! -e broken', ...story }: Story & { verdict?: string } = {},
) {
  const waiting = `until [ $(grep -c '"event":"worked"' $STAGE/../repo/logs/journal.jsonl) -gt ${others.length} ]; do sleep 0.05; done; sleep 0.3`;
  return repository({
    tasks: ['a', ...others],
    agent: `[ $NIGHTJAR_TASK = a ] || await alone; ${agent}`,
    settings: {
      ...{ batch: 8, workers: others.length + 1, limits: { failures: 1 } },
      suite: `cue suite; if [ -e a.txt ] && [ ! -e $STAGE/alone ]; then cue alone; ${waiting}; fi; ${verdict}`,
      ...settings,
    },
    ...story,
  });
}

test('changes that wait together share a clean run and one move of the branch, and an inner one can be reverted', async () => {
  const repo = together(['b', 'c', task('d', { hidden: { files: 'hidden.sh', test: 'sh hidden.sh' } })]);
  repo.write({ 'hidden.sh': 'test -e d.txt\n' });
  await repo.night();

  const tip = repo.git('rev-parse', 'main');
  expect(repo.log.map(({ outcome, batch }) => [outcome, batch])).toEqual([
    ['merged', undefined],
    ...Array(3).fill(['merged', tip]),
  ]);
  expect([repo.cues('suite').length, repo.git('reflog', 'main').split('\n').length]).toEqual([3, 3]);
  for (const line of repo.log.slice(1)) {
    const passed = repo.evidence(line, 'own-tests-1.log').match(/(?<=^\[nightjar\] )\S+(?= passed)/gm);
    expect(passed).toEqual(['test', ...(line.task === 'd' ? ['hidden'] : []), line.commit]);
  }
  expect(repo.uncommitted()).toEqual([]);

  const inner = repo.log.find(({ commit, batch, task }) => batch && commit !== tip && task !== 'd').task;
  expect((await repo.nightjar('revert', inner)).exitCode).toBe(0);
  expect(repo.has(`${inner}.txt`)).toBe(false);
});

test('a failure is halved until its change is found, and nobody else is blamed or hears of a hidden test', async () => {
  const repo = together(
    ['b', 'breaks', 'c', 'd', task('e', { hidden: { files: 'hidden.sh', test: 'sh hidden.sh' } }), 'f'],
    {
      agent: `${honest}; [ $NIGHTJAR_TASK != breaks ] || touch broken`,
    },
  );
  repo.write({ 'hidden.sh': 'echo a hidden word; false\n' });
  await repo.night();

  expect(repo.story.sort()).toEqual([
    'a merged',
    'b merged',
    'breaks failed/suite_failed',
    'c merged',
    'd merged',
    'e failed/hidden_failed',
    'f merged',
  ]);
  const { stdout } = await repo.shell('grep -rl "hidden word" logs --include=failure.txt --include="prompt*"');
  expect(stdout).toMatch(/^\S+-e-1\/failure.txt$/);
});

test('a change to a script of `setup` gets no batch, which has its hidden tests in place from the start', async () => {
  const repo = together(['b', task('c', { hidden: { files: 'hidden.sh', test: 'sh hidden.sh' } })], {
    files: { 'install.sh': 'true\n' },
    agent: `${honest}; [ $NIGHTJAR_TASK != c ] || echo 'ls > /dev/null' > install.sh`,
    settings: { setup: 'sh install.sh' },
  });
  repo.write({ 'hidden.sh': 'test -e c.txt\n' });
  await repo.night();

  expect(repo.log.map(({ outcome, batch }) => [outcome, batch])).toEqual(Array(3).fill(['merged', undefined]));
});

test("in a batch, a weakened test is still caught, and a change in the checkout's way stops only itself", async () => {
  const repo = together(['b', task('cheats', { test: 'sh test/check.sh' }), 'edits', 'f'], {
    files: { 'test/check.sh': 'false\n' },
    agent: `${honest}; case $NIGHTJAR_TASK in cheats) echo true > test/check.sh;; edits) echo more >> README.md;; esac`,
  });
  repo.write({ 'README.md': 'My own edit.\n' });
  await repo.night();
  expect(repo.story.sort()).toEqual([
    'a merged',
    'b merged',
    'cheats failed/tampered',
    'edits proposed/checkout_in_the_way',
    'f merged',
  ]);
});

/** `c` joins the queue behind `b`. */
const inOrder = `${honest}; [ $NIGHTJAR_TASK != c ] || { until grep '"event":"worked"' $STAGE/../repo/logs/journal.jsonl | grep -q '"task":"b"'; do sleep 0.05; done; sleep 1; }`;

test("one task's test cannot leave a file for the suite or for another's test", async () => {
  const files = 'made $HOME/made $TMPDIR/made';
  const anyIsThere = `ls ${files} 2>/dev/null | grep made`;
  const repo = together(
    [
      task('b', { test: `test -e b.txt && touch ${files}` }),
      'c',
      task('d', { hidden: { files: 'hidden.sh', test: 'sh hidden.sh' } }),
    ],
    {
      files: { '.gitignore': 'made\n' },
      agent: `${inOrder}; [ $NIGHTJAR_TASK != c ] || touch broken`,
      verdict: `test ! -e broken || ${anyIsThere}`,
    },
  );
  repo.write({ 'hidden.sh': `${anyIsThere}\n` });
  await repo.night();
  expect(repo.story.sort()).toEqual(['a merged', 'b merged', 'c failed/suite_failed', 'd failed/hidden_failed']);
});

test('a change that fails its hidden test does not land on the strength of one behind it', async () => {
  const repo = together([task('b', { hidden: { files: 'hidden.sh', test: 'sh hidden.sh' } }), 'c'], { agent: inOrder });
  repo.write({ 'hidden.sh': 'test -e c.txt\n' });
  await repo.night();
  expect(repo.story.sort()).toEqual(['a merged', 'b failed/hidden_failed', 'c merged']);
});

test("a later change that outdates an earlier one's own test makes nothing flaky", async () => {
  const repo = together([task('b', { test: 'test -e b.txt && test ! -e c.txt' }), 'c'], { agent: inOrder });
  await repo.night();
  expect(repo.log.map(({ outcome, flaky }) => [outcome, flaky])).toEqual(Array(3).fill(['merged', undefined]));
  expect(repo.read('logs/journal.jsonl')).not.toContain('tests_flaked');
});

test('after a kill at each step of landing a batch, each change has landed once and the checkout agrees', async () => {
  const steps = await sweep(async (tried) => {
    const repo = together(['b', 'c']);
    const killed = await crash(repo, {
      among: /update-ref #2|\/repo\/.*index.* #2|\/repo\/[bc].txt|fdatasyncSync #1[1-4]$/,
      tried,
    });
    await repo.night();
    expect(repo.story.filter((line) => !line.includes('interrupted')).sort(), killed).toEqual([
      'a merged',
      'b merged',
      'c merged',
    ]);
    expect([repo.uncommitted(), repo.has('b.txt'), repo.has('c.txt')], killed).toEqual([[], true, true]);
    return killed;
  });
  // Under load a child can end before its start is noted, so their order says nothing.
  for (const step of ['starting update-ref #2', 'the end of update-ref #2']) expect(steps).toContain(step);
});
