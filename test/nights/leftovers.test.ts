// What one command leaves behind must not decide the next.
import { beforeEach, describe, expect, test } from 'vitest';
import { dockerEnv, needs, sandboxKinds, sandboxSettings } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';

const limits = { failures: 1 };

describe.each(sandboxKinds)('under %s', (kind) => {
  beforeEach((context) => needs(context, kind));

  test("the suite sees nothing that the task's test or its hidden test left", async () => {
    const files = `made $HOME/made ${kind === 'none' ? '$TMPDIR/made' : '/tmp/made /dev/shm/made'}`;
    const repo = repository({
      tasks: [
        task('a', { test: `test -e a.txt && touch ${files}`, hidden: { files: 'hidden.sh', test: 'sh hidden.sh' } }),
      ],
      agent: `${honest}; touch broken`,
      files: { '.gitignore': 'made\n' },
      settings: {
        suite: `test ! -e broken || ls ${files} 2>/dev/null | grep made`,
        sandbox: sandboxSettings(kind),
        limits,
      },
      env: dockerEnv,
    });
    repo.write({ 'hidden.sh': `touch ${files}\n` });
    await repo.night();
    expect(repo.story).toEqual(['a failed/suite_failed']);
  });
});

test('setup runs again only after a test that has changed one of the files that were there', async () => {
  const repo = repository({
    tasks: [
      task('adds', { test: 'test -e adds.txt && touch out/more' }),
      task('edits', { test: 'test -e edits.txt && echo 2 > out/built' }),
    ],
    files: { '.gitignore': 'out\n' },
    settings: {
      setup: 'mkdir out; echo 1 > out/built',
      suite: 'test "$(cat out/*)" = 1 && test ! -e out/more',
      limits,
    },
  });
  await repo.night();
  expect(repo.story).toEqual(['adds merged', 'edits merged']);
  expect(repo.log.map((line) => repo.evidence(line, 'clean-run-1.log').match(/setup passed/g)?.length)).toEqual([1, 2]);
});

test("one ratchet's command leaves nothing for the next", async () => {
  const ratchets = {
    first: 'touch made; echo 0',
    second: 'if [ -e a.txt ] && [ ! -e made ]; then echo 1; else echo 0; fi',
  };
  const repo = repository({ tasks: ['a'], files: { '.gitignore': 'made\n' }, settings: { ratchets, limits } });
  await repo.night();
  expect(repo.story).toEqual(['a failed/ratchet']);
});

test('`check` tries each test without what the suite and the other tests left', async () => {
  const repo = repository({
    tasks: ['a', 'b'].map((id) =>
      task(id, { test: 'test -e made || test -e $HOME/made || { touch $HOME/made; false; }' }),
    ),
    files: { '.gitignore': 'made\n' },
    settings: { suite: 'touch made' },
  });
  const { exitCode, all } = await repo.nightjar('check');
  expect(exitCode, all).toBe(0);
});

test('a new test that trips over its own leftovers has not thereby caught a fault', async () => {
  const repo = repository({
    tasks: [{ id: 'a', kind: 'tests', spec: 'Test add().', covers: ['add.js'], test: 'sh test/add.test.sh' }],
    agent: `mkdir -p test; echo 'mkdir $HOME/out && echo checked' > test/add.test.sh`,
    files: { 'add.js': 'export function add(a, b) {\n  return a + b;\n}\n' },
    settings: { limits: { ...limits, repairs: 0 } },
  });
  await repo.night();
  expect(repo.story).toEqual(['a failed/weak_tests']);
});
