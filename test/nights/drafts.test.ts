// The test writer, and the person who approves.
import { expect, test } from 'vitest';
import { editor } from '../rig/editor.ts';
import { needs } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import { startRedis, startWorker } from '../rig/redis.ts';
import { doubling, draftFor, hiddenWord, nodeTest, specOnly, withWriter, writing } from '../rig/writer.ts';

const good = writing(draftFor('twice'));
const forEach = (...ids: string[]) =>
  `case $NIGHTJAR_TASK in ${ids.map((id) => `${id}) ${writing(draftFor(id))};;`).join('\n')} esac`;

test('the night drafts, works and proves; the morning offers the cases; approve lands it and what builds on it', async () => {
  const repo = withWriter(`cue drafted; ${forEach('twice')}`, {
    agent: `cue worked; ${doubling}; echo "Negative numbers now give negative results."`,
    tasks: [specOnly('twice'), specOnly('again', { needs: 'twice', test: 'node -e "require(\'./lib.js\').again(1)"' })],
  });
  const before = repo.git('rev-parse', 'main');
  const { stdout } = await repo.night();

  expect(repo.story).toEqual(['twice proposed/unapproved', 'again proposed/unapproved']);
  expect(repo.log).toMatchObject([{ tests_by: 'agent', checks: { hidden: 'passed' } }, { tests_by: 'user' }]);
  expect(repo.git('rev-parse', 'main')).toBe(before);
  for (const words of ['twice(21) is 42', 'nightjar approve twice', 'lands once twice has', 'Negative numbers now'])
    expect(stdout).toContain(words);
  expect(stdout).not.toContain('nightjar approve again');
  await repo.night();
  expect(repo.log).toHaveLength(2);

  const approved = await repo.morningAfter(repo.nightjar('approve', 'twice'), [0]);
  expect(approved.stdout).toMatch(/again has merged[\s\S]*twice has merged/);
  expect(repo.log.slice(2)).toMatchObject([
    { task: 'twice', outcome: 'merged', rounds: 0, tests_by: 'approved' },
    { task: 'again', outcome: 'merged', rounds: 0 },
  ]);
  expect(repo.git('diff', '--name-only', before).split('\n')).toEqual([
    'lib.js',
    'test/twice.hidden.test.js',
    'test/twice.test.js',
  ]);
  expect([repo.cues('drafted'), repo.cues('worked')]).toEqual([['twice'], ['twice', 'again']]);
  expect((await repo.nightjar('inbox')).stdout).toContain('Negative numbers now');
  expect((await repo.nightjar('show', 'twice')).stdout).toContain('Negative numbers now');
  expect(JSON.parse((await repo.nightjar('stats', '--json')).stdout).tests_by).toMatchObject({
    user: { tries: 1 },
    agent: { tries: 1 },
  });
});

test('a draft is shown in the evening, is void once the spec is rewritten, lands by itself once approved, and again after a revert', async () => {
  const repo = withWriter(`cue drafted; ${good}`);
  expect(await repo.nightjar('approve', 'twice')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('nightjar draft twice'),
  });
  const { stdout } = await repo.nightjar('draft');
  expect(stdout).toMatch(/- twice\(2\) is 4[\s\S]*lib.twice is not a function[\s\S]*nightjar approve twice/);
  await repo.nightjar('approve', 'twice');
  repo.tasks(specOnly('twice', { spec: 'Export twice(n). It gives n + n.' }));
  expect(JSON.parse((await repo.nightjar('draft', '--json')).stdout).tasks).toMatchObject([
    { draft: { approved: false } },
  ]);
  await repo.nightjar('approve', 'twice');
  expect([repo.log, repo.uncommitted()]).toEqual([[], []]);
  await repo.night();

  expect(repo.log).toMatchObject([{ outcome: 'merged', tests_by: 'approved' }]);
  expect(repo.cues('drafted')).toHaveLength(2);
  expect(repo.evidence(repo.log[0], 'prompt-1.md')).toContain('lib.twice is not a function');

  // Its hidden test is now in the history, which the user can do nothing about.
  await repo.nightjar('revert', 'twice');
  expect((await repo.nightjar('show', 'twice')).stdout).not.toContain('given files');
  await repo.nightjar('requeue', 'twice', '--force');
  await repo.night();
  expect(repo.story).toEqual(['twice merged', 'twice merged']);
});

test('each bad draft goes back with its flaw, until one is good', async () => {
  const visible = (text: string) => draftFor('twice', { 'test/twice.test.js': text });
  const flaws = [
    [{ ...draftFor('twice'), 'lib.js': 'exports.twice = 1' }, 'also touches lib.js'],
    [{ ...draftFor('twice'), 'test/stray.test.js': '' }, 'changed files: test/stray.test.js'],
    [draftFor('twice', { '.nightjar-tests.yaml': 'test: x\n' }), 'does not have the right form'],
    [visible(nodeTest('passes', '1')), 'passes already'],
    [visible('test(('), 'does not load or compile'],
    [visible(nodeTest('other name', 'lib.doubled(2)')), 'needs doubled, which neither'],
    [visible(nodeTest("' + Math.random() + '", 'assert.fail()')), 'did not fail in the same way'],
    [draftFor('twice', { 'test/twice.hidden.test.js': "require('left-pad')" }), 'the hidden test needs left-pad'],
  ];
  const rounds = [...flaws.map(([files]) => files), draftFor('twice')].map(
    (files, at) => `${at + 1}) ${writing(files)};;`,
  );
  const repo = withWriter(`git checkout -q .; git clean -fdq; case $NIGHTJAR_ROUND in ${rounds.join('\n')} esac`, {
    settings: { limits: { repairs: flaws.length } },
  });
  await repo.night();

  expect(repo.story).toEqual(['twice proposed/unapproved']);
  for (const [at, [, words]] of flaws.entries())
    expect(repo.evidence(repo.log[0], `write-tests/prompt-${at + 2}.md`).split('# Not done yet')[1]).toContain(words);
});

test('questions, a draft that harms the suite and a disputed test are no failures of the agent', async () => {
  const harmful = draftFor('harms', { 'test/helper.js': 'exports.one = 2;\n' });
  harmful['.nightjar-tests.yaml'] = harmful['.nightjar-tests.yaml'].replace('given: [', 'given: [test/helper.js, ');
  const wrong = draftFor('twice', { 'test/twice.test.js': nodeTest('wrong', 'assert.equal(lib.twice(2), 5)') });
  const repo = withWriter(
    `case $NIGHTJAR_TASK in asks) echo 'questions: [Round up: or down?]' > .nightjar-tests.yaml;; harms) ${writing(harmful)};; *) ${writing(wrong)};; esac`,
    {
      agent: `${doubling}; node --test test/twice.test.js || echo "DISPUTE: twice(2) is 4, not 5."`,
      tasks: ['asks', 'harms', 'twice'].map((id) => specOnly(id)),
      files: {
        '.gitignore': '.*\n!.gitignore\n',
        'test/helper.js': 'exports.one = 1;\n',
        'test/helped.test.js': nodeTest('helped', "assert.equal(require('./helper.js').one, 1)"),
      },
      settings: { limits: { repairs: 0 } },
    },
  );
  const { stdout } = await repo.night();
  expect(repo.story).toEqual([
    'asks bad_task/questions',
    'harms bad_task/no_good_test',
    'twice bad_task/test_disputed',
  ]);
  for (const words of [
    'Round up: or down?',
    'no longer run: helped',
    'twice(2) is 4, not 5',
    'nightjar approve --edit twice',
  ])
    expect(stdout.replace(/\s+/g, ' ')).toContain(words);

  editor(repo, `sed -i 's/, 5)/, 4)/' "$@"`);
  await repo.nightjar('approve', '--edit', 'twice');
  await repo.night();
  expect(repo.story.at(-1)).toBe('twice merged');
});

test('tests that are edited after the change passed are run before it lands, and the agent is called only if they fail', async () => {
  const repo = withWriter(good, { agent: `cue worked; ${doubling}` });
  await repo.night();
  editor(repo, `sed -i 's/(2), 4/(3), 6/' "$@"`);
  await repo.morningAfter(repo.nightjar('approve', '--edit', 'twice'), [0]);

  expect([repo.story.at(-1), repo.cues('worked')]).toEqual(['twice merged', ['twice']]);
  expect(repo.read('test/twice.test.js')).toContain('(3), 6');
});

test('a writer that does nothing sets no task aside, and holds up no task that has tests', async () => {
  const repo = withWriter('true', {
    tasks: [specOnly('twice'), specOnly('thrice'), 'z'],
    agent: 'touch z.txt',
    settings: { limits: { outage: '1ms', repairs: 0 } },
  });
  await repo.night();
  expect(await repo.states()).toEqual({ twice: 'queued', thrice: 'queued', z: 'merged' });
});

test('approved drafts that append to one file both land', async () => {
  const append = `cue drafted; echo "require('node:test')('$NIGHTJAR_TASK', () => lib.$NIGHTJAR_TASK(1));" >> test/one.test.js
    echo '{ test: node --test test/one.test.js, given: test/one.test.js, cases: It is there }' > .nightjar-tests.yaml`;
  const agent = `sed -i '/^[<=>]\\{7\\}/d' lib.js; ${doubling}`;
  const repo = withWriter(append, { agent, tasks: [specOnly('twice'), specOnly('twofold')] });
  await repo.nightjar('draft');
  await repo.nightjar('approve', 'twice', 'twofold');
  await repo.night();
  expect(repo.story.filter((line) => !line.includes('conflict'))).toEqual(['twice merged', 'twofold merged']);
  expect(repo.cues('drafted')).toEqual(['twice', 'twofold']);
  expect(repo.read('test/one.test.js')).toMatch(/'one'.*\n.*'twice'.*\n.*'twofold'/);
});

test.for(['here', 'through Redis'])(
  '%s, no hidden test reaches the worker, or a task that builds on its change',
  async (where, context) => {
    needs(context, 'bubblewrap');
    // It looks everywhere, and first fails the hidden test, so that it is also told of that failure.
    const [head, tail] = [hiddenWord.slice(0, 9), hiddenWord.slice(9)];
    const search = `word=${head}; word=\${word}${tail}; cat > /tmp/prompt; env > /tmp/env
    git cat-file --batch-all-objects --batch > /tmp/objects; grep -rlsF $word /workspace /tmp /sandbox && echo LEAKED
    grep -rqsF 'twice of 2' /workspace || echo 'The search does not work.'
    if [ $NIGHTJAR_TASK-$NIGHTJAR_ATTEMPT = twice-1 ]; then echo "exports.twice = (n) => n + 2;" >> lib.js; else ${doubling}; fi; echo searched`;
    const redis = where === 'here' ? undefined : (await startRedis()).url;
    const repo = withWriter(forEach('twice', 'again'), {
      agent: search,
      tasks: [specOnly('twice'), specOnly('again', { needs: 'twice' })],
      settings: { sandbox: { kind: 'bubblewrap' }, redis },
    });
    if (redis) await startWorker(repo, redis);
    await repo.night();

    expect(repo.story).toEqual([
      'twice failed/hidden_failed',
      'twice proposed/unapproved',
      'again proposed/unapproved',
    ]);
    expect(repo.log.map(({ report }) => report)).toEqual(['searched', 'searched', 'searched']);
    // Only the copy of the logs has it, which is on no branch.
    expect(repo.git('log', '--patch', '--exclude=refs/nightjar/state', '--all', '--reflog')).not.toContain(hiddenWord);
  },
);

test('without a writer, a missing test is a mistake that offers the ways out', async () => {
  const repo = repository();
  const { exitCode, stderr } = await repo.nightjar('add', 'Make it faster');
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/`test` is missing.*write_tests.*kind: chore/)]);
  expect(await repo.nightjar('draft')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('write_tests') });
});
