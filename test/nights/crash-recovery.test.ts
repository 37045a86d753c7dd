import { appendFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { audit } from '../rig/audit.ts';
import { busyChange, crash, sweep } from '../rig/crashes.ts';
import { honest, repository, task, withRemote } from '../rig/night.ts';

const refMoved = /the end of update-ref/;

async function killOnceItBegan(repo) {
  const run = repo.nightjar('run');
  await repo.await('began');
  run.kill('SIGKILL');
  await run;
}

const halfway = {
  tasks: ['a'],
  agent: `if [ -e half ]; then ${honest}; else touch half; cue began; setsid sleep 600 & sleep 600; fi`,
};

test('killed at each step of finishing a landing, recovery can be done again', { timeout: 900_000 }, async () => {
  const steps = await sweep(async (tried) => {
    const repo = repository(busyChange);
    await crash(repo, refMoved);
    const killed = await crash(repo, tried, 'status');

    expect(await repo.states(), killed).toEqual({ a: 'merged' });
    expect([audit(repo), repo.story, repo.uncommitted()], killed).toEqual([[], ['a merged'], []]);
    return killed;
  });

  expect(steps).toMatch(/nightjar-index[\s\S]*index\.lock/);
});

test("killed at each step of saving an agent's work, recovery can be done again", { timeout: 900_000 }, async () => {
  const steps = await sweep(async (tried) => {
    const repo = repository(halfway);
    await killOnceItBegan(repo);
    const killed = await crash(repo, tried, 'status');

    expect(await repo.states(), killed).toEqual({ a: 'queued' });
    expect([audit(repo), repo.story], killed).toEqual([[], ['a fault/interrupted']]);
    expect(repo.git('ls-tree', '--name-only', 'nightjar/a'), killed).toContain('half');
    return killed;
  });

  expect(steps).toMatch(/refs\/work[\s\S]*update-ref/);
});

test('one run holds a repository, and after kill -9 the next goes on from the half-written work and reports both', async () => {
  const repo = repository(halfway);
  const first = repo.nightjar('run');
  await repo.await('began');
  expect(await repo.nightjar('run')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`process ${first.pid}`),
  });
  first.kill('SIGKILL');
  await first;
  // The old process id now belongs to another program: this one.
  repo.write({
    'logs/journal.jsonl': repo.read('logs/journal.jsonl').replace(`"pid":${first.pid}`, `"pid":${process.pid}`),
  });
  const { stdout } = await repo.night();

  expect(repo.story).toEqual(['a fault/interrupted', 'a merged']);
  expect(stdout.slice(stdout.indexOf('1 merged'))).toMatch(/killed/);
});

test("a half-done landing keeps the user's commit from undoing it, and spares what they edit meanwhile", async () => {
  const repo = repository(busyChange);
  await crash(repo, refMoved);
  repo.write({ edited: 'mine\n' });
  expect(() => repo.git('commit', '--all', '-m', 'Oops')).toThrow(/index.lock/);
  rmSync(`${repo.root}/.git/index.lock`);
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  expect([repo.read('edited'), repo.uncommitted()]).toEqual(['mine\n', [' M edited']]);
});

test('an undo that the user stages after a kill during mutation is left alone', async () => {
  const repo = repository({
    files: { 'add.js': 'export const add = (a, b) => a - b;\n' },
    tasks: ['a'],
    agent: `sed -i 's/ - / + /' add.js; ${honest}`,
    settings: {
      mutation: true,
      suite: 'if git -C $STAGE/../repo cat-file -e main:a.txt; then cue began; sleep 600; fi',
    },
  });
  await killOnceItBegan(repo);
  repo.git('revert', '--no-commit', 'HEAD');
  repo.git('revert', '--quit');

  expect(await repo.states()).toEqual({ a: 'merged' });
  expect(repo.uncommitted()).toEqual(['D  a.txt', 'M  add.js']);
});

test('so is one that they stage after they have finished a half-done landing themselves', async () => {
  const repo = repository(busyChange);
  await crash(repo, refMoved);
  rmSync(`${repo.root}/.git/index.lock`);
  repo.git('reset', '--hard');
  repo.git('restore', '--source=HEAD^', '--staged', '--worktree', 'a.txt', 'edited', 'folder');

  expect(await repo.states()).toEqual({ a: 'merged' });
  expect(repo.uncommitted()).toEqual(['D  a.txt', 'M  edited', 'A  folder/deleted']);
});

test('a half-done landing is finished beside other work that the user has staged since', async () => {
  const repo = repository(busyChange);
  await crash(repo, refMoved);
  rmSync(`${repo.root}/.git/index.lock`);
  repo.write({ other: 'mine\n' });
  repo.git('add', 'other');

  expect(await repo.states()).toEqual({ a: 'merged' });
  expect([audit(repo), repo.uncommitted()]).toEqual([[], ['A  other']]);
});

test('files that are saved just as the branch moves are kept', async () => {
  const repo = repository(busyChange);
  const git = (await repo.shell('command -v git')).stdout;
  const save = `for file in a.txt edited folder/deleted; do echo mine > ${repo.root}/$file; done`;
  repo.write(
    {
      '../bin/git': `#!/bin/sh\ncase "$*" in *"update-ref -m nightjar refs/heads/main"*) ${save};; esac\nexec ${git} "$@"\n`,
    },
    0o755,
  );
  repo.env.PATH = `${repo.dir}/bin:${repo.env.PATH}`;
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  expect(['a.txt', 'edited', 'folder/deleted'].map((path) => repo.read(path))).toEqual(Array(3).fill('mine\n'));
});

test('locks that a killed git left are cleared', async () => {
  const repo = repository(busyChange);
  await crash(repo, /starting checkout-index/);
  repo.write({ '.git/refs/heads/main.lock': '', '.git/HEAD.lock': '' });
  await repo.night();

  expect(repo.story).toEqual(['a fault/interrupted', 'a merged']);
});

test('killed as its push ends, the task is merged and is not pushed again', async () => {
  const repo = repository({ tasks: ['a'], settings: { remote: 'origin' } });
  withRemote(repo);
  await crash(repo, /the end of push/);
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
});

test('a torn last line costs only that line', async () => {
  const repo = repository({ tasks: ['a'] });
  await repo.night();
  for (const file of ['attempts', 'journal']) appendFileSync(`${repo.root}/logs/${file}.jsonl`, '{"v":1,"id":"torn');
  repo.tasks('b');
  await repo.night();

  expect(repo.story).toEqual(['a merged', 'b merged']);
  expect((await repo.nightjar('log')).stderr).toMatch(/attempts.jsonl:2: this line cannot be read/);
});

test('without the logs folder or its copy, git still tells what has merged and what is set aside', async () => {
  const repo = repository({ tasks: ['a', task('b', { test: 'false' })], settings: { limits: { repairs: 0 } } });
  await repo.night();
  rmSync(`${repo.root}/logs`, { recursive: true });
  repo.git('update-ref', '-d', 'refs/nightjar/state');
  const { stdout } = await repo.night();

  expect(repo.log).toEqual([]);
  expect(stdout).toContain('nightjar requeue b');
  expect(await repo.states()).toEqual({ a: 'merged', b: 'set_aside' });

  await repo.nightjar('requeue', '--force', 'b');
  await repo.night();
  expect(repo.log.map(({ attempt }) => attempt)).toEqual([3, 4]);
});

test('saved work stands on the commit that it was made on, so a revert since then holds', async () => {
  const repo = repository({
    tasks: ['a'],
    agent: `case $NIGHTJAR_ATTEMPT in 1) cue first; await moved; exit 75 ;; 2) touch half; cue began; sleep 600 ;; *) ${honest} ;; esac`,
  });
  const run = repo.nightjar('run');
  await repo.await('first');
  repo.commit({ regret: 'x' });
  repo.cue('moved');
  await repo.await('began');
  run.kill('SIGKILL');
  await run;
  repo.git('revert', '--no-edit', 'HEAD');
  await repo.night();

  expect(repo.git('ls-files')).toBe('README.md\na.txt\nhalf');
});
