import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { secret } from '../rig/audit.ts';
import { startMailbox } from '../rig/mailbox.ts';
import { honest, repository, task, until } from '../rig/night.ts';

async function modelAgent(script) {
  const model = await startScriptedModel(script);
  onTestFinished(model.close);
  return { provider: 'anthropic', model: 'scripted', base_url: model.url, key_env: 'MADE_UP_KEY' };
}

function doTheTask({ turns, texts }) {
  const path = `${/Create (\S+\.txt)/.exec(texts[0])[1]}`;
  return turns === 0 ? { calls: [{ name: 'write', arguments: { path, content: 'done\n' } }] } : { text: 'Done.' };
}

const endOf = (line) => Date.parse(line.started) + line.seconds * 1000;

test('sixteen overloaded calls in a row: one probe at a time, no failure, and the queue finishes', async () => {
  let calls = 0;
  const agent = await modelAgent((request) => {
    calls += 1;
    return calls <= 16
      ? { error: { status: calls % 2 ? 529 : 500, headers: { 'retry-after-ms': '1' } } }
      : doTheTask(request);
  });
  const repo = repository({ tasks: ['a', 'b', 'c'], settings: { workers: 2, agents: { own: agent } } });
  expect((await repo.night()).exitCode).toBe(0);

  expect(await repo.states()).toEqual({ a: 'merged', b: 'merged', c: 'merged' });
  expect(new Set(repo.story.map((line) => line.slice(2)))).toEqual(new Set(['fault/provider', 'merged']));
  const probes = repo.log
    .filter(({ outcome }) => outcome === 'fault')
    .sort((a, b) => a.started.localeCompare(b.started))
    .slice(2);
  expect(probes.length).toBeGreaterThan(1);
  for (const [at, probe] of probes.slice(1).entries())
    expect(Date.parse(probe.started)).toBeGreaterThanOrEqual(endOf(probes[at]) - 1);
});

test('a usage limit holds its agent until the reset, while another agent carries on', async () => {
  const times = [];
  const limited = await modelAgent((request) =>
    times.push(Date.now()) === 1 ? { error: { status: 429, headers: { 'retry-after': '3' } } } : doTheTask(request),
  );
  const repo = repository({
    tasks: [task('a', { agent: 'limited' }), 'b'],
    settings: { agents: { limited: { ...limited, weight: 0 }, other: { command: honest } } },
  });
  await repo.night();

  expect(repo.story).toEqual(['a fault/usage_limit', 'b merged', 'a merged']);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(3000);
});

test('an expired key stops its agent for the run, and the user is told while the run goes on', async () => {
  const mailbox = await startMailbox();
  const expired = await modelAgent(() => ({ error: { status: 401, message: `The key ${secret} has expired.` } }));
  const repo = repository({
    tasks: [task('a', { agent: 'expired' }), task('b', { agent: 'expired' }), 'c'],
    settings: {
      agents: { expired, other: { command: `await told; ${honest}` } },
      notify: { email: { to: 'me@example.com', smtp: mailbox.url } },
    },
  });
  const run = repo.nightjar('run');
  await until(() => mailbox.mails.length > 0);
  repo.cue('told');

  expect((await repo.morningAfter(run)).exitCode).toBe(1);
  expect(mailbox.mails[0].subject).toMatch(/agent expired needs you \(auth\)/);
  expect(JSON.stringify(mailbox.mails)).not.toContain(secret);
  expect(repo.story).toEqual(['a fault/auth', 'c merged']);
  expect(await repo.states()).toEqual({ a: 'queued', b: 'queued', c: 'merged' });
});

test('an outage ends the run after limits.outage and sets nothing aside', async () => {
  const repo = repository({ agent: 'exit 75', tasks: ['a'], settings: { limits: { faults: 1, outage: '500ms' } } });
  const { exitCode, stdout } = await repo.night();

  expect(exitCode).toBe(1);
  expect(stdout).toContain('limits.outage');
  expect(repo.log.length).toBeGreaterThan(1);
  expect(await repo.states()).toEqual({ a: 'queued' });
});

test.each([
  [1, 'agent_crashed'],
  [75, 'provider'],
])(
  'a task that alone keeps ending in exit %i goes to the back, and is then set aside with no failure',
  async (code, reason) => {
    const repo = repository({
      // Only once b is in the log does it show that others get through.
      agent: `[ $NIGHTJAR_ATTEMPT = 1 ] || await logged; [ $NIGHTJAR_TASK != a ] || exit ${code}; ${honest}`,
      tasks: [task('a', { priority: 1 }), 'b'],
    });
    const run = repo.nightjar('run');
    await until(() => repo.story.includes('b merged'));
    repo.cue('logged');
    expect((await repo.morningAfter(run)).exitCode).toBe(0);

    expect(repo.log.toSorted((x, y) => x.started.localeCompare(y.started)).map((line) => line.task)).toEqual([
      'a',
      'b',
      'a',
      'a',
    ]);
    expect(JSON.parse((await repo.nightjar('status', '--json')).stdout).tasks[0]).toMatchObject({
      state: 'set_aside',
      reason,
      failures: 0,
    });
  },
);

test('work cut off by a fault is resumed', async () => {
  const repo = repository({
    tasks: ['a'],
    agent: `if [ $NIGHTJAR_ATTEMPT = 1 ]; then echo half > half.txt; exit 75; fi; test -e half.txt && ${honest}`,
  });
  await repo.night();

  expect(repo.story).toEqual(['a fault/provider', 'a merged']);
  expect(repo.read('half.txt')).toBe('half\n');
});

test('neither words nor exit codes decide: only the change does', async () => {
  const repo = repository({
    settings: { limits: { failures: 1, repairs: 0 } },
    tasks: ['claims', 'grumbles', 'whines'],
    agent: `case $NIGHTJAR_TASK in
      claims) echo "API Error 529 overloaded. All tests pass." ;;
      grumbles) ${honest}; exit 1 ;;
      whines) touch x; echo "429 rate limit exceeded"; exit 1 ;;
    esac`,
  });
  await repo.night();

  expect(repo.story.sort()).toEqual(['claims failed/no_changes', 'grumbles merged', 'whines failed/test_failed']);
  const [claims, whines] = ['claims', 'whines'].map((id) => repo.log.find((line) => line.task === id));
  expect(repo.evidence(claims, 'failure.txt')).toContain('All tests pass.');
  expect(whines.detail).toMatch(/^The agent exited with 1\. After/);
});

test('a red base calls no agent, and lets only a task that fixes the suite start', async () => {
  const repo = repository({ files: { broken: '' }, tasks: ['a', 'b'], agent: `cue called; rm -f broken; ${honest}` });
  expect((await repo.night()).exitCode).toBe(1);
  expect(repo.cues('called')).toEqual([]);
  expect(repo.story).toEqual(['a fault/base_red']);
  expect(await repo.states()).toEqual({ a: 'waiting', b: 'waiting' });

  repo.tasks(task('mend', { spec: 'Delete broken, and create mend.txt.', fixes_suite: true }));
  expect((await repo.night()).exitCode).toBe(0);
  expect(repo.cues('called')).toEqual(['mend', 'a', 'b']);
});

test('a suite that turns red for reasons of its own is not held against the task', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { suite: 'test ! -e $STAGE/down', limits: { repairs: 0 } },
    agent: `cue down; ${honest}`,
  });
  expect((await repo.night()).exitCode).toBe(1);

  expect(repo.story).toEqual(['a fault/base_red']);
  expect(repo.git('show', 'nightjar/a:a.txt')).toBe('done');
});

test('a clean run that passes when repeated lands, marked flaky', async () => {
  const repo = repository({ tasks: ['a'], settings: { suite: 'cue suite; test $(wc -l < $STAGE/suite) != 2' } });
  await repo.night();

  expect(repo.log).toMatchObject([{ outcome: 'merged', flaky: true }]);
});

test('setup that a change breaks is its failure; setup that fails on the base is a fault', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { setup: 'cue setup; test $(wc -l < $STAGE/setup) -gt 2 -a ! -e a.txt', limits: { failures: 1 } },
  });
  await repo.night();

  expect(repo.story).toEqual(['a fault/setup', 'a failed/setup_failed']);
});

test('two changes that are each green and together red: the second is redone on top of the first', async () => {
  const repo = repository({
    tasks: ['a', 'b'],
    settings: { workers: 2, suite: 'test ! -e a.txt -o ! -e b.txt -o -e peace' },
    agent: `cue began; until [ $(wc -l < $STAGE/began) -ge 2 ]; do sleep 0.02; done
      if [ -e a.txt -a -e b.txt ]; then grep -q "together with what has changed" && touch peace; else ${honest}; fi`,
  });
  await repo.night();

  expect(repo.story.map((line) => line.slice(2))).toEqual(['merged', 'superseded/conflict', 'merged']);
  expect(repo.has('peace')).toBe(true);
});

test('a textual conflict goes back to the agent with its work, and markers do not land', async () => {
  const repo = repository({
    tasks: ['a'],
    agent: `case $NIGHTJAR_ATTEMPT-$NIGHTJAR_ROUND in
      1-1) echo agent > README.md; ${honest}; cue began; await moved ;;
      2-1) cat > $STAGE/prompt ;;
      2-2) printf 'user\\nagent\\n' > README.md ;;
    esac`,
  });
  const run = repo.nightjar('run');
  await repo.await('began');
  repo.commit({ 'README.md': 'user\n' });
  repo.cue('moved');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['a superseded/conflict', 'a merged']);
  expect(repo.cues('prompt').join('\n')).toMatch(/Resolve the conflicts[\s\S]*README.md/);
  expect(repo.read('README.md')).toBe('user\nagent\n');
});

test.each([
  ['edited', { spec: 'Create a.txt, but otherwise.' }, ['a superseded/task_changed', 'a merged']],
  ['put on hold', { hold: true }, ['a superseded/task_changed']],
])('a task that is %s while its attempt runs does not land', async (_how, edit, story) => {
  const repo = repository({ tasks: ['a'], agent: `cue began; await edited; ${honest}` });
  const run = repo.nightjar('run');
  await repo.await('began');
  expect(await repo.states()).toEqual({ a: 'running' });
  repo.tasks(task('a', edit));
  repo.cue('edited');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(story);
});

test('conflict markers do not land in a later attempt either', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { limits: { repairs: 0 } },
    agent: `[ $NIGHTJAR_ATTEMPT != 1 ] || { echo agent > README.md; cue began; await moved; }; ${honest}`,
  });
  const run = repo.nightjar('run');
  await repo.await('began');
  repo.commit({ 'README.md': 'user\n' });
  repo.cue('moved');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['a superseded/conflict', 'a superseded/conflict', 'a superseded/conflict']);
  expect(await repo.states()).toEqual({ a: 'set_aside' });
});

test("when what the tests need goes down, the task's failing test is not held against it", async () => {
  const repo = repository({ settings: { suite: 'test ! -e $STAGE/down' }, agent: `cue down; ${honest}` });
  repo.tasks(task('a', { test: `test -e a.txt -a ! -e ${repo.stage}/down` }), 'b');
  await repo.night();

  expect(repo.story).toEqual(['a fault/base_red']);
});

test('finished work is checked although the agent that resumes it has nothing to do and exits 1', async () => {
  const repo = repository({ tasks: ['a'], agent: `[ $NIGHTJAR_ATTEMPT = 1 ] || exit 1; ${honest}; exit 75` });
  await repo.night();

  expect(repo.story).toEqual(['a fault/provider', 'a merged']);
});

test('an agent that the shell cannot find stops the run, and blames no task', async () => {
  const repo = repository({ tasks: ['a', 'b'], agent: './uncommitted.sh' });
  const { exitCode, stdout } = await repo.night();

  expect([exitCode, repo.story]).toEqual([1, ['a fault/agent_missing']]);
  expect(stdout).toContain('must be committed');
});

test("one task's short check_time does not make the base red for the others", async () => {
  const repo = repository({
    tasks: [task('a', { limits: { check_time: '50ms', failures: 1, repairs: 0 } }), 'b'],
    settings: { suite: 'sleep 0.3' },
  });
  await repo.night();

  expect(await repo.states()).toEqual({ a: 'set_aside', b: 'merged' });
});

test('an agent gets the credential in its key_env, and no other that is lying about', async () => {
  const repo = repository({
    tasks: ['a'],
    env: { ANTHROPIC_API_KEY: 'made-up-and-unnamed' },
    agent: `env | grep -o '^[A-Z_]*KEY' > a.txt`,
  });
  await repo.night();

  expect(repo.read('a.txt')).toBe('MADE_UP_KEY\n');
});

test('a server that answers with nothing at all is a fault', async () => {
  let calls = 0;
  const agent = await modelAgent((request) => (calls++ === 0 ? {} : doTheTask(request)));
  const repo = repository({ tasks: ['a'], settings: { agents: { own: agent } } });
  await repo.night();

  expect(repo.story).toEqual(['a fault/provider', 'a merged']);
});
