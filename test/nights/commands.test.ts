import { expect, test } from 'vitest';
import { startMailbox } from '../rig/mailbox.ts';
import { honest, repository, task } from '../rig/night.ts';

test('status, show, log and summary tell of a night, as text and as JSON', async () => {
  const mailbox = await startMailbox();
  const repo = repository({
    settings: { limits: { failures: 1, repairs: 0 }, notify: { email: { to: 'me@example.com', smtp: mailbox.url } } },
    tasks: ['good', task('bad', { test: 'printf "\\033[2Jnot ok - bad\\n"; false' })],
  });
  await repo.night();
  const json = async (...args) => JSON.parse((await repo.nightjar(...args, '--json')).stdout);

  expect(await json('status')).toMatchObject({
    v: 1,
    tasks: [
      { id: 'bad', state: 'set_aside', reason: 'test_failed', failures: 1 },
      { id: 'good', state: 'merged', failures: 0 },
    ],
  });
  expect((await repo.nightjar('status')).stdout).toMatch(
    /^good +merged.*\nbad +set aside .*exited with 1.\n\n1 merged, 1 set aside$/,
  );
  expect(await json('show', 'bad')).toMatchObject({
    v: 1,
    branch: 'nightjar/bad',
    failing_lines: 'not ok - bad',
    attempts: [{ attempt: 1 }],
  });
  expect((await repo.nightjar('show', 'bad')).stdout).toMatch(
    /Output of the failure\n +not ok - bad[\s\S]*git show nightjar\/bad\n\nWhat to do \(test_failed\)\n.*\n +Check that the spec[\s\S]*nightjar requeue bad/,
  );
  expect(await json('log', 'good')).toEqual({ v: 1, attempts: repo.log.filter((line) => line.task === 'good') });
  expect((await repo.nightjar('log')).stdout).toMatch(/bad #1 +failed +test_failed.*\n.*good #1 +merged/);
  expect(await json('summary')).toMatchObject({ v: 1, set_aside: [{ id: 'bad' }], merged: [{ id: 'good' }] });

  expect((await repo.nightjar('summary', '--send')).exitCode).toBe(0);
  expect(mailbox.mails.map(({ subject }) => subject)).toEqual([mailbox.mails[0].subject, mailbox.mails[0].subject]);

  expect((await repo.nightjar('requeue', 'good')).exitCode).toBe(1);
  expect((await repo.nightjar('requeue', 'bad', '--force')).exitCode).toBe(0);
  expect((await json('status')).tasks[0]).toMatchObject({ state: 'queued', failures: 0 });
});

test('a run can be given tasks, from another folder, and a merged task is not run again when edited', async () => {
  const repo = repository({ tasks: ['a', 'b'], agent: `cue called; ${honest}` });
  await repo.night('b', '-C', `${repo.root}/tasks`);
  repo.tasks(task('b', { spec: 'Something else.' }));
  await repo.night('b');

  expect(repo.cues('called')).toEqual(['b']);
});

test('bad usage and bad settings get a sentence and exit 2', async () => {
  const repo = repository({ tasks: ['slugify'] });
  const refusal = async (...args) => {
    const { exitCode, stderr } = await repo.nightjar(...args);
    expect(stderr).not.toMatch(/\n\s+at /);
    return `${exitCode} ${stderr}`;
  };

  expect(await refusal('show', 'slugfy')).toBe('2 There is no task slugfy. The nearest is slugify.');
  expect(await refusal('run', 'slugfy')).toMatch(/^2 There is no task/);
  expect(await refusal('run', '--until', '7')).toMatch(/^2 .*07:00/);
  expect(await refusal('stauts')).toMatch(/^2 .*unknown command[\s\S]*status/);
  expect(await refusal('-C', repo.home, 'status')).toMatch(/^2 .*not in a git checkout/);
  repo.configure({ branch: 'trunk' });
  expect(await refusal('run')).toMatch(/^2 There is no branch trunk/);
  repo.write({ 'nightjar.yaml': 'suite: make\nagents: { a: { command: x } }\nwokers: 2\n' });
  expect(await refusal('run')).toMatch(/^2 nightjar.yaml:3: .*workers/);
});

test('a missing sandbox is a refusal, and whoever is asleep hears of it', async () => {
  const mailbox = await startMailbox();
  const repo = repository({
    tasks: ['a'],
    settings: { sandbox: { image: 'any' }, notify: { email: { to: 'me@example.com', smtp: mailbox.url } } },
  });
  const run = Object.assign(repo, { env: { ...repo.env, DOCKER_HOST: `unix://${repo.dir}/no-engine.sock` } }).nightjar(
    'run',
  );
  const { stderr } = await repo.morningAfter(run, [2]);

  expect(stderr).toMatch(/Docker/);
  expect(repo.log).toEqual([]);
  expect(mailbox.mails[0].text).toMatch(/Docker/);
});
