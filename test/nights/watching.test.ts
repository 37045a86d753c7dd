import { execa } from 'execa';
import { expect, test } from 'vitest';
import { appointment } from '../rig/clock.ts';
import { startMailbox } from '../rig/mailbox.ts';
import { honest, repository, task, until } from '../rig/night.ts';

test('--watch picks up tasks as they appear, sends one summary a day, and goes on', async () => {
  const mailbox = await startMailbox();
  const repo = repository({ settings: { notify: { email: { to: 'me@example.com', smtp: mailbox.url } } } });
  const { timeOfDay, approach } = appointment(repo);
  const run = repo.nightjar('run', '--watch', '--summary-at', timeOfDay);
  await until(() => repo.has('logs/journal.jsonl'));
  repo.tasks('a');
  await until(() => repo.log.length === 1);
  expect(mailbox.mails).toEqual([]);
  approach();
  await until(() => mailbox.mails.length === 1);
  repo.tasks('b');
  await until(() => repo.log.length === 2);
  run.kill('SIGINT');

  expect((await repo.morningAfter(run)).exitCode).toBe(0);
  expect(repo.story).toEqual(['a merged', 'b merged']);
  expect(mailbox.mails).toHaveLength(2);
});

/** A run on a real terminal, which script(1) gives it. */
function onTerminal(repo, env = {}) {
  const run = execa('script', ['-qec', `stty cols 100 rows 30; ${process.execPath} ${repo.cli} run`, '/dev/null'], {
    ...{ cwd: repo.root, env: { ...repo.env, TERM: 'xterm', ...env }, extendEnv: false, reject: false, all: true },
  });
  let screen = '';
  run.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  return { run, screen: () => screen };
}

test.skipIf(process.platform !== 'linux')('on a terminal, changes that wait to land are counted apart', async () => {
  const repo = repository({
    tasks: ['a', 'b'],
    settings: { suite: 'test ! -e a.txt || await seen' },
    agent: `test $NIGHTJAR_TASK = a || await seen; ${honest}`,
  });
  const { run, screen } = onTerminal(repo);
  await until(() => screen().includes('1 working · 1 waiting to land'));
  repo.cue('seen');
  await repo.morningAfter(run);
  expect(screen()).not.toContain('2 working · 1 waiting');
  expect(repo.story).toEqual(['a merged', 'b merged']);
});

test.skipIf(process.platform !== 'linux').each([
  ['in colour', {}, true],
  ['with NO_COLOR', { NO_COLOR: '1' }, false],
])('on a terminal a run shows who works on what and why the rest wait, %s', async (_how, env, coloured) => {
  const repo = repository({
    tasks: ['first', task('second', { needs: 'first', test: 'printf "\\033]0;title\\007"; false' })],
    settings: { limits: { failures: 1, repairs: 0 } },
    agent: `await seen; ${honest}`,
  });
  const { run, screen } = onTerminal(repo, env);
  await until(
    () => /first +scripted +agent +\d+s/.test(screen()) && screen().includes('1 task waiting for other tasks'),
  );
  repo.cue('seen');
  await repo.morningAfter(run);

  expect(screen().includes('\x1b[32mfirst: merged')).toBe(coloured);
  expect(screen()).not.toContain('\x1b]0;');
});

test.skipIf(process.platform !== 'linux')('closing the terminal ends a run with its summary and exit 1', async () => {
  const repo = repository({ tasks: ['a'], agent: 'cue working; await never' });
  // This shell outlives the terminal. It hands the hang-up on, as a login shell does, and notes how the run ended.
  const shell = `${process.execPath} ${repo.cli} run & trap "kill -HUP $!" HUP; wait $!; wait $!; echo $? > $STAGE/exit`;
  const terminal = execa('script', ['-qec', `stty cols 100 rows 30; ${repo.script(shell)}`, '/dev/null'], {
    ...{ cwd: repo.root, env: { ...repo.env, TERM: 'xterm' }, extendEnv: false, reject: false },
  });
  await repo.await('working');
  terminal.kill('SIGKILL');
  await until(() => repo.cues('exit').length > 0);

  expect(repo.cues('exit')).toEqual(['1']);
  expect(repo.story).toEqual(['a fault/interrupted']);
  expect(repo.has(`logs/summaries/${repo.log[0].run}.txt`)).toBe(true);
});
