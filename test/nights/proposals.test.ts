import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { onForge } from '../rig/forge.ts';
import { honest, repository, task, withRemote } from '../rig/night.ts';

test('with land: branch a chain is stacked in one night, and main stays as it is until the user merges', async () => {
  const repo = repository({
    settings: { land: 'branch' },
    tasks: [
      'a',
      task('b', { needs: 'a', test: 'test -e a.txt -a -e b.txt' }),
      'other',
      task('both', { needs: ['b', 'other'] }),
    ],
  });
  const main = repo.git('rev-parse', 'main');
  await repo.night();

  expect(await repo.states()).toEqual({ a: 'proposed', b: 'proposed', other: 'proposed', both: 'waiting' });
  expect(repo.git('rev-parse', 'main', 'nightjar/b~2', 'nightjar/b~')).toBe(
    [main, main, repo.git('rev-parse', 'nightjar/a')].join('\n'),
  );
  for (const line of repo.log)
    expect(repo.evidence(line, 'clean-run-1.log')).toContain(`${repo.git('rev-parse', line.kept)} passed`);

  repo.git('merge', 'nightjar/b');
  repo.git('merge', '--squash', 'nightjar/other');
  repo.git('commit', '-m', 'In my own words');
  repo.commit({ 'other.txt': 'and changed since\n' });
  repo.git('branch', '-D', 'nightjar/other');
  await repo.night();
  expect(await repo.states()).toEqual({ a: 'merged', b: 'merged', other: 'merged', both: 'proposed' });
  // git itself knows of the two that kept their trailers.
  expect(repo.read('logs/journal.jsonl').match(/"task":"\w+"(?=.*"answer":"accepted")/g)).toEqual(['"task":"other"']);
});

test('nothing is stacked on a proposal with hidden tests', async () => {
  const repo = repository({
    settings: { land: 'branch' },
    tasks: [task('a', { hidden: { files: 'hidden.sh', test: 'sh hidden.sh' } }), task('b', { needs: 'a' })],
  });
  repo.write({ 'hidden.sh': 'test -e a.txt\n' });
  await repo.night();

  expect(await repo.states()).toEqual({ a: 'proposed', b: 'waiting' });
  expect(repo.git('show', 'nightjar/a:hidden.sh')).toBe('test -e a.txt');
});

test('pull requests carry the evidence, stack on each other, and later runs notice what became of them', async () => {
  const repo = repository({
    settings: { land: 'pull-request', remote: 'origin' },
    tasks: [task('a', { spec: 'Create a.txt.\n```\n@everyone fixes #1' }), task('b', { needs: 'a' })],
    agent: `cue called; ${honest}`,
  });
  const forge = await onForge(repo);
  const { remote } = forge;
  forge.loseAnswer();
  await repo.night();

  expect(repo.story).toEqual(['a fault/remote', 'a proposed/pull_request', 'b proposed/pull_request']);
  expect(repo.cues('called')).toEqual(['a', 'b']);
  expect(await forge.pulls()).toMatchObject([
    { head: 'nightjar/a', base: 'main', title: 'a: Create a.txt' },
    { head: 'nightjar/b', base: 'nightjar/a' },
  ]);
  const [, line] = repo.log;
  expect(repo.git('-C', remote, 'rev-parse', 'nightjar/a')).toBe(line.commit);
  expect((await forge.pulls())[0].body).toContain(
    '> `Create a.txt.`  \n> ```` ``` ````  \n> `` @\u200beveryone fixes `#1` ``',
  );
  expect((await forge.pulls())[0].body).toMatch(
    new RegExp(`${line.commit} passed.*Checks passed: the task's test`, 's'),
  );

  await forge.owner.merge('nightjar/a');
  await forge.owner.close('nightjar/b');
  expect((await repo.night()).stdout).not.toContain('nightjar requeue b');
  expect(await repo.states()).toEqual({ a: 'merged', b: 'closed' });
});

test('closing a task closes its pull request, or says that it could not', async () => {
  const repo = repository({ settings: { land: 'pull-request', remote: 'origin' }, tasks: ['a', 'b'] });
  const forge = await onForge(repo);
  await repo.night();
  await repo.nightjar('close', 'a');
  forge.goDown();
  const { stderr, exitCode } = await repo.nightjar('close', 'b');

  expect([exitCode, stderr]).toEqual([0, expect.stringContaining('Close its pull request yourself')]);
  const states = Object.fromEntries((await forge.pulls()).map(({ head, state }) => [head, state]));
  expect(states).toEqual({ 'nightjar/a': 'closed', 'nightjar/b': 'open' });
  expect(await repo.states()).toEqual({ a: 'closed', b: 'closed' });
});

test("a pushed branch that is deleted is declined, and someone else's commit on one is never overwritten", async () => {
  const repo = repository({ settings: { land: 'branch', remote: 'origin' }, tasks: ['a'] });
  const { remote } = withRemote(repo);
  await repo.night();
  repo.git('-C', remote, 'branch', '-D', 'nightjar/a');
  await repo.night();
  expect(await repo.states()).toEqual({ a: 'closed' });

  repo.git('-C', remote, 'branch', 'nightjar/a', 'main');
  await repo.nightjar('requeue', '--force', 'a');
  await repo.night();
  expect(repo.story.at(-1)).toBe('a bad_task/branch_taken');
  expect(repo.git('-C', remote, 'diff', 'main', 'nightjar/a')).toBe('');
});

test('revert takes a change back through a clean run, and refuses when the suite would break', async () => {
  const repo = repository({
    tasks: ['a', task('b', { needs: 'a' })],
    settings: { suite: 'test ! -e b.txt -o -e a.txt || ! echo "not ok - b needs a"' },
  });
  await repo.night();
  const tip = repo.git('rev-parse', 'main');

  expect(await repo.nightjar('revert', 'a')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('b needs a'),
  });
  expect(repo.git('rev-parse', 'main')).toBe(tip);

  await repo.morningAfter(repo.nightjar('revert', 'b'), [0]);
  expect([repo.has('b.txt'), repo.uncommitted(), repo.git('log', '-1', '--format=%s')]).toEqual([
    false,
    [],
    'Revert "b: Create b.txt"',
  ]);
  expect(await repo.states()).toEqual({ a: 'merged', b: 'set_aside' });
  expect((await repo.nightjar('revert', 'b')).exitCode).toBe(2);
});

test('what was built on a declined proposal is set aside, and is rebuilt once that has a new one', async () => {
  const repo = repository({
    settings: { land: 'branch' },
    tasks: ['a', task('b', { needs: 'a' }), task('c', { needs: 'b' })],
  });
  await repo.night();
  repo.git('branch', '-D', 'nightjar/a');
  repo.tasks(task('d', { needs: 'c' }));
  await repo.night();
  expect(await repo.states()).toEqual({ a: 'closed', b: 'set_aside', c: 'set_aside', d: 'blocked' });

  repo.tasks(task('a', { spec: 'Create a.txt, but better.' }));
  await repo.night();
  expect(repo.log.slice(3).map(({ task, rounds }) => `${task} ${rounds}`)).toEqual(['a 1', 'b 0', 'c 0', 'd 1']);
  expect(repo.git('rev-parse', 'nightjar/d~3')).toBe(repo.git('rev-parse', 'nightjar/a'));
});

test("a revert gives the user's test back, and a second proposed one is refused", async () => {
  const repo = repository({ tasks: [task('a', { given: 'check.sh', test: 'sh check.sh' }), 'b'] });
  repo.write({ 'check.sh': 'test -e a.txt\n' });
  await repo.night();
  await repo.nightjar('revert', 'a');
  expect([repo.uncommitted(), await repo.states()]).toEqual([['?? check.sh'], { a: 'set_aside', b: 'merged' }]);

  repo.configure({ land: 'branch' });
  expect((await repo.nightjar('revert', 'b')).stdout).toContain('nightjar/b@revert');
  expect(await repo.nightjar('revert', 'b')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('already waits'),
  });
});

test('the user is told which proposal to merge, and after a revert what became of their files', async () => {
  const repo = repository({
    settings: { land: 'branch' },
    tasks: [task('a', { hidden: { files: ['edge.sh'], test: 'sh edge.sh' } }), task('b', { needs: 'a' })],
  });
  const shown = async (id) => (await repo.nightjar('show', id)).stdout;
  repo.write({ 'edge.sh': 'test -e a.txt\n' });
  await repo.night();
  expect(await shown('b')).toContain('It needs a (proposed, and waiting for you).');

  rmSync(`${repo.root}/edge.sh`);
  repo.git('merge', 'nightjar/a');
  await repo.nightjar('revert', 'a');
  repo.git('merge', 'nightjar/a@revert');
  const [, source] = /was reverted.* `git restore (\S+) FILE`/.exec(await shown('a'));
  repo.git('restore', source, 'edge.sh');

  expect(await repo.states()).toEqual({ a: 'set_aside', b: 'blocked' });
  expect(await shown('a')).toContain('make them given files');
});

test('a task that is put on hold on the remote during its clean run is not proposed', async () => {
  const suite = '[ ! -e a.txt ] || { cue judging; await held; }';
  const repo = repository({
    files: { 'tasks/a.yaml': JSON.stringify(task('a')) },
    settings: { land: 'branch', remote: 'origin', suite },
  });
  const { remote, push } = withRemote(repo);
  const run = repo.nightjar('run');
  await repo.await('judging');
  push({ 'tasks/a.yaml': JSON.stringify(task('a', { hold: true })) });
  repo.cue('held');
  await repo.morningAfter(run);

  expect(repo.story).toEqual(['a superseded/task_changed']);
  expect(repo.git('-C', remote, 'branch', '--list', 'nightjar/*')).toBe('');
});

test('a pull request is moved onto the target once the one below it has merged', async () => {
  const repo = repository({
    settings: { land: 'pull-request', remote: 'origin' },
    tasks: ['a', task('b', { needs: 'a' })],
  });
  const forge = await onForge(repo);
  await repo.night();
  repo.git('push', '--quiet', 'origin', 'nightjar/a:main');
  await repo.nightjar('run');
  await repo.nightjar('run');
  expect((await forge.pulls()).at(-1)).toMatchObject({ head: 'nightjar/b', base: 'main' });
  expect(repo.log.slice(2)).toMatchObject([{ task: 'b', rounds: 0, facts: { parent: null } }]);
});
