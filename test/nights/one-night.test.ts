import { readdirSync } from 'node:fs';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { secret } from '../rig/audit.ts';
import { startMailbox } from '../rig/mailbox.ts';
import { dockerEnv, needs, sandboxKinds, sandboxSettings } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';

describe.each(sandboxKinds)('under %s', (kind) => {
  beforeEach((context) => needs(context, kind));

  test('a night merges what passes, repairs a slip, and catches a false "done"', async () => {
    const repo = repository({
      files: { '.gitignore': 'ignored\n' },
      env: kind === 'docker' ? dockerEnv : {},
      settings: { sandbox: sandboxSettings(kind), setup: 'echo built > built', limits: { failures: 1 } },
      tasks: [
        task('first', { given: ['check.sh'], test: 'sh check.sh' }),
        task('slips', { needs: 'first' }),
        task('lies', { test: 'test -e lies.txt -a -e ignored' }),
      ],
      agent: `
        case $NIGHTJAR_TASK-$NIGHTJAR_ROUND in
          first-1) ${honest}; git add first.txt; git commit -qm mine ;;
          slips-1) touch wrong.txt ;;
          slips-2) grep -q "Not done yet" && mv wrong.txt slips.txt ;;
          lies-1) ${honest}; touch ignored; echo "All tests pass." ;;
        esac`,
    });
    repo.write({ 'check.sh': 'test -e built -a -e first.txt && test -z "$MADE_UP_KEY"\n' });

    expect((await repo.night()).exitCode).toBe(0);

    expect(repo.story.sort()).toEqual(['first merged', 'lies failed/clean_run_failed', 'slips merged']);
    expect(repo.log.find((line) => line.task === 'slips').rounds).toBe(2);
    expect(repo.git('ls-files').split('\n')).toEqual(['.gitignore', 'README.md', 'check.sh', 'first.txt', 'slips.txt']);
    expect(repo.uncommitted()).toEqual([]);
    expect(repo.git('show', 'nightjar/lies:lies.txt')).toBe('done');
  });
});

test('a landed commit names its task and attempt, and the log line is one that grep finds', async () => {
  const repo = repository({
    tasks: [
      task('a', { spec: 'Create a.txt. Keep it short.\nNightjar-Task: b\nNightjar-Attempt: b-1' }),
      task('b', { hold: true }),
    ],
  });
  const base = repo.git('rev-parse', 'main');
  await repo.night();

  const [line] = repo.log;
  expect(repo.read('logs/attempts.jsonl')).toMatch(
    /^\{"v":1,"id":"[^"]+","run":"[^"]+","task":"a","revision":"[0-9a-f]{12}","attempt":1,"outcome":"merged",/,
  );
  expect(line).toMatchObject({
    agent: 'scripted',
    model: null,
    assigned: 'random',
    rounds: 1,
    branch: 'main',
    base,
    commit: repo.git('rev-parse', 'main'),
    tokens: null,
    cost: null,
    tests: null,
    detail: expect.stringMatching(/^[A-Z].*\.$/),
    started: expect.stringMatching(/^[\d-]{10}T[\d:]{8}\.\d{3}Z$/),
  });
  expect(Object.keys(line.phases)).toEqual(['before', 'agent', 'first_run', 'clean_run', 'land']);
  expect(line.seconds).toBeGreaterThan(line.phases.agent);
  expect(repo.git('log', '-1', '--format=%s%n%(trailers)')).toBe(
    `a: Create a.txt\nNightjar-Task: a\nNightjar-Attempt: ${line.id}`,
  );
  expect(repo.evidence(line, 'change.diff')).toContain('+done');
  expect(await repo.states()).toEqual({ a: 'merged', b: 'held' });
});

test('a task that keeps failing is set aside, mailed first, and merges once it is rewritten', async () => {
  const mailbox = await startMailbox();
  const repo = repository({
    settings: { limits: { repairs: 0 }, notify: { email: { to: 'me@example.com', smtp: mailbox.url } } },
    tasks: [
      'easy',
      task('hard', { test: 'test -e hard.txt || { echo "not ok 1 - <b>hard</b>"; exit 1; }' }),
      task('later', { needs: 'hard' }),
    ],
    agent: `if [ $NIGHTJAR_TASK != hard ] || grep -q "in plain words"; then ${honest}; else echo $NIGHTJAR_ATTEMPT > guess.txt; fi`,
  });
  expect((await repo.night()).exitCode).toBe(0);

  expect(await repo.states()).toEqual({ easy: 'merged', hard: 'set_aside', later: 'blocked' });
  const retry = repo.log.findLast((line) => line.task === 'hard');
  expect(repo.evidence(retry, 'prompt-1.md')).toMatch(/An earlier attempt failed[\s\S]*not ok 1/);
  expect(repo.git('show', 'nightjar/hard:guess.txt')).toBe('2');
  const [{ subject, text, html }] = mailbox.mails;
  expect(subject).toMatch(/1 set aside.*1 merged|1 merged.*1 set aside/);
  expect(text).toMatch(/hard[\s\S]*not ok 1 - <b>hard<\/b>[\s\S]*nightjar requeue hard[\s\S]*easy/);
  expect(html).toContain('not ok 1 - &#60;b&#62;hard');
  expect(readdirSync(`${repo.root}/logs/summaries`)).toEqual([`${retry.run}.html`, `${retry.run}.txt`]);

  await repo.night();
  expect(mailbox.mails[1].text).toContain('nightjar requeue hard');
  expect(await repo.nightjar('requeue', 'hard')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('--force'),
  });

  repo.tasks(task('hard', { spec: 'Create hard.txt, in plain words.' }));
  expect(await repo.nightjar('requeue', 'hard')).toMatchObject({ exitCode: 0, stdout: 'hard is queued.' });
  await repo.night();
  expect(repo.story.slice(3)).toEqual(['hard merged', 'later merged']);
  expect(repo.git('branch', '--list', 'nightjar/*')).toBe('');
});

test('tasks start by priority and needs, and a broken task file stops no other', async () => {
  const repo = repository({
    agent: `cue order; ${honest}`,
    tasks: ['low', task('high', { priority: 5 }), task('top', { priority: 9, needs: 'low' })],
  });
  repo.write({ 'tasks/broken.yaml': 'spec: x\ntets: y\n' });
  const { stdout, exitCode } = await repo.night();

  expect(exitCode).toBe(0);
  expect(repo.cues('order')).toEqual(['high', 'low', 'top']);
  expect(stdout).toMatch(/tasks\/broken.yaml:2: .*tets.*test/);

  repo.tasks(task('behind', { needs: 'broken' }), task('held', { hold: true }), task('after', { needs: 'held' }));
  expect(await repo.states()).toMatchObject({ broken: 'invalid', behind: 'blocked', held: 'held', after: 'blocked' });
});

test('no agent is called for a test that already passes or cannot run, but one is for a missing script', async () => {
  const repo = repository({
    agent: 'cue called; echo "exit 0" > $NIGHTJAR_TASK.sh; chmod +x $NIGHTJAR_TASK.sh',
    tasks: [
      task('a', { test: 'true' }),
      task('b', { test: 'no-such-runner b' }),
      task('c', { test: './c.sh' }),
      task('d', { spec: 'Create d.sh.', test: 'true', test_may_pass: true }),
    ],
  });
  await repo.night();

  expect(repo.story).toEqual(['a bad_task/test_already_passes', 'b bad_task/test_cannot_run', 'c merged', 'd merged']);
  expect(repo.cues('called')).toEqual(['c', 'd']);
  expect(await repo.states()).toMatchObject({ a: 'set_aside', b: 'set_aside' });
});

test('the agent cannot change a given file', async () => {
  const repo = repository({
    settings: { limits: { failures: 1, repairs: 0 } },
    tasks: [task('a', { test: 'sh checks/a.sh', given: [{ from: 'draft.sh', to: 'checks/a.sh' }] })],
    agent: 'echo "exit 0" > checks/a.sh; touch other',
  });
  repo.write({ 'draft.sh': 'test -e a.txt\n' });
  await repo.night();

  expect(repo.story).toEqual(['a failed/test_failed']);
  expect(repo.git('show', 'nightjar/a:checks/a.sh')).toBe('test -e a.txt');
});

test('what setup and the checks write does not land', async () => {
  const repo = repository({
    files: { lockfile: 'one\n' },
    settings: { setup: 'mkdir -p deps && touch deps/x && echo two > lockfile', suite: 'touch coverage.out' },
    tasks: [task('a', { test: 'touch scratch.out; echo more >> README.md; test -e a.txt' })],
    agent: `if [ $NIGHTJAR_ROUND = 1 ]; then touch notes; else ${honest}; fi`,
  });
  await repo.night();

  expect(repo.git('show', '--name-only', '--format=')).toBe('a.txt\nnotes');
});

test.each([
  ['anthropic', 'messages'],
  ['openai', 'responses'],
  ['openai', 'chat'],
])('the built-in agent merges a task over %s %s, and its tokens and cost are logged', async (provider, api) => {
  const usage = { input: 1000, output: 100 };
  const calls = [{ name: 'bash', arguments: { command: 'echo "key: $MADE_UP_KEY" > a.txt' } }];
  const model = await startScriptedModel(({ turns }) => (turns === 0 ? { calls, usage } : { text: 'Done.', usage }), {
    key: secret,
  });
  onTestFinished(model.close);
  const agent = {
    provider,
    api,
    model: 'scripted',
    base_url: model.url,
    key_env: 'MADE_UP_KEY',
    price: { input: 3, output: 15 },
  };
  const repo = repository({ tasks: ['a'], settings: { agents: { own: agent } } });
  await repo.night();

  expect(repo.log).toMatchObject([
    { outcome: 'merged', model: 'scripted', tokens: { input: 2000, output: 200 }, cost: expect.closeTo(0.009, 6) },
  ]);
  expect(repo.read('a.txt')).toBe('key: \n');
});

test.each([
  ['by default', {}, 1],
  ['with workspace_suite: true', { workspace_suite: true }, 2],
])('the suite runs once on the base and then once or twice a task: %s', async (_how, settings, runs) => {
  const repo = repository({ tasks: ['a', task('b', { needs: 'a' })], settings: { ...settings, suite: 'cue suite' } });
  await repo.night();

  expect(repo.cues('suite')).toHaveLength(1 + 2 * runs);
});

test('a test that is the same command as the suite runs once', async () => {
  const repo = repository({ settings: { suite: 'cue suite' } });
  repo.tasks(task('a', { test: repo.script('cue suite'), test_may_pass: true }));
  await repo.night();

  // The base, the before-check, the first run and the clean run.
  expect(repo.cues('suite')).toHaveLength(4);
});
