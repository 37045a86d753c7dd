import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { needs, sandboxKinds } from '../../../rig/needs.ts';
import { eventually } from '../../sandbox/bench.ts';
import { project } from './rig.ts';

const hit = { failure: undefined, setups: 0 };
const miss = { failure: undefined, setups: 1 };

describe.each(sandboxKinds)('%s', (kind) => {
  test('setup runs once, and each sandbox gets its own copy of what it made', async (context) => {
    needs(context, kind);
    const { check, candidate } = await project(
      kind,
      { lock: '1', source: 'old', 'packages/a/index': '', 'packages/b/index': '' },
      {
        cache: { paths: ['packages/*/deps', '~/.cache/tool'], key: ['lock'] },
        setup: `mkdir -p packages/a/deps packages/b/deps ~/.cache/tool; echo pure > packages/a/deps/file
          chmod 755 packages/a/deps/file; ln -s /etc packages/b/deps/link; echo pure > ~/.cache/tool/file`,
        suite: `set -e; test "$(cat packages/a/deps/file ~/.cache/tool/file | tr -d '\n')" = purepure
          test -x packages/a/deps/file; test "$(readlink packages/b/deps/link)" = /etc
          test "$(stat -c %h packages/a/deps/file)" = 1
          echo dirty | tee -a packages/a/deps/file >> ~/.cache/tool/file; rm -r packages/b/deps`,
      },
    );
    expect(await check()).toMatchObject(miss);
    expect(await check({ commit: await candidate({ source: 'new' }) })).toMatchObject(hit);
  });
});

describe('whatever the key says,', () => {
  const files = {
    lock: '1',
    'scripts/env.sh': 'if [ -e conf/local.sh ]; then exit 1; fi',
    'conf/default.sh': '',
    'patches/one': '',
    'marks/needed': '',
    'src/main.js': 'old',
  };
  const setup = '. scripts/env.sh; test -e marks/needed && ls patches && mkdir deps && cp lock deps/version';

  test.for<[string, Parameters<typeof project>[1], number]>([
    ['an edit to a file that it read', { 'scripts/env.sh': 'true' }, 1],
    ['a file that it only looked for, and that is gone', { 'marks/needed': null }, 1],
    ['a new file that a script of its names', { 'conf/local.sh': '' }, 1],
    ['a new file in a folder that it listed', { 'patches/two.txt': '' }, 1],
    ['a new file that an installer may look for', { '.npmrc': '' }, 1],
    ['a new file that is neither source, a test nor prose', { 'src/schema.prisma': '' }, 1],
    ['an edit to a file that it never read', { 'src/main.js': 'new' }, 0],
    ['a new file where it never looked', { 'src/more/new.js': '', 'NOTES.md': '' }, 0],
  ])('after %s, setup runs: %j, %i', async ([, change, setups]) => {
    const { check, candidate } = await project('none', files, { setup });
    expect(await check()).toMatchObject(miss);
    expect((await check({ commit: await candidate(change) })).setups).toBe(setups);
  });

  test('a setup that asks git about the files runs after any change', async () => {
    const { check, candidate } = await project('none', files, { setup: `git ls-files; ${setup}` });
    expect([await check(), await check()]).toMatchObject([miss, hit]);
    expect(await check({ commit: await candidate({ 'src/main.js': 'new' }) })).toMatchObject(miss);
  });

  test('a copy of the project that setup installs is never stale', async () => {
    const settings = { setup: 'cp -r src deps', suite: 'cmp src/main.js deps/main.js' };
    const { check, candidate, land } = await project('none', files, settings);
    await check();
    expect(await check({ commit: await candidate({ 'src/main.js': 'new' }) })).toMatchObject(miss);
    await land({ 'src/main.js': 'new' });
    expect([await check(), await check()]).toMatchObject([miss, hit]);
  });

  test('a change in a mounted folder is a miss', async () => {
    const { check, machine } = await project('none', files);
    const file = machine.write('shown/inner/settings', 'old');
    const sandbox = machine.host({ spec: { mounts: [machine.path('shown')] } }).spec;
    const job = { sandbox, setup: `mkdir deps; cp ${file} deps`, suite: `cmp ${file} deps/settings` };
    expect([await check(job), await check(job)]).toMatchObject([miss, hit]);
    machine.write('shown/inner/settings', 'new');
    expect([await check(job), await check(job)]).toMatchObject([miss, hit]);
  });
});

test('jobs that miss together share one setup', async () => {
  const { check, entries } = await project('none', { lock: '1' });
  const results = await Promise.all([check(), check(), check()]);
  expect(results.map(({ failure }) => failure)).toEqual([undefined, undefined, undefined]);
  expect(results.map(({ setups }) => setups).sort()).toEqual([0, 0, 1]);
  expect(entries()).toHaveLength(1);
});

test("a candidate that meets an empty cache has it filled from the target's files, not its own", async () => {
  const { check, candidate } = await project(
    'none',
    { lock: '1', install: 'honest' },
    { setup: 'mkdir deps && cp install deps/made', suite: 'grep honest deps/made' },
  );
  expect(await check({ commit: await candidate({ install: 'poison' }) })).toMatchObject({
    failure: { check: 'suite' },
  });
  expect(await check()).toMatchObject(hit);
});

test('a candidate that changes a key file runs setup every time, and fills nothing until it has landed', async () => {
  const { check, candidate, land, entries } = await project('none', { lock: '1' });
  const commit = await candidate({ lock: '2' });
  expect([await check({ commit }), await check({ commit })]).toMatchObject([miss, miss]);
  expect(entries()).toEqual([]);
  await land({ lock: '2' });
  expect([await check(), await check()]).toMatchObject([miss, hit]);
});

test("a tracked file under a cached path is never replaced by the target's", async () => {
  const settings = { setup: 'touch deps/made', suite: 'grep old deps/patch' };
  const { check, candidate } = await project('none', { lock: '1', 'deps/patch': 'old' }, settings);
  expect(await check()).toMatchObject(miss);
  const changed = await check({ commit: await candidate({ 'deps/patch': 'new' }) });
  expect(changed).toMatchObject({ setups: 1, failure: { check: 'suite' } });
});

test("nothing is restored through a checkout's link", async (context) => {
  needs(context, 'bubblewrap');
  const settings = { cache: { paths: ['out/deps'], key: ['lock'] }, setup: 'rm out; mkdir -p out/deps', suite: 'true' };
  const { check, land, machine } = await project('bubblewrap', { lock: '1' }, settings);
  machine.write('elsewhere/deps/precious', '');
  await land({ out: { link: machine.path('elsewhere') } });
  const { log } = await check();
  expect(log).toContain('cache: not used: a link');
  expect(readdirSync(machine.path('elsewhere/deps'))).toEqual(['precious']);
});

test('a new command, new paths, a named variable or a new toolchain is a miss', async () => {
  const { check, machine } = await project('none', { lock: '1' });
  const { spec } = machine.host({ spec: { env: ['MODE'] } });
  await check({ sandbox: spec });
  vi.stubEnv('MODE', 'production');
  expect(await check({ sandbox: spec })).toMatchObject(miss);
  await check();
  expect(await check({ setup: 'mkdir deps; cp lock deps/version' })).toMatchObject(miss);
  expect(await check({ cache: { paths: ['deps', 'more'], key: ['lock'] } })).toMatchObject(miss);

  const other = await project('none', { lock: '1' }, {}, { compiler: 'version 1' });
  expect([await other.check(), await other.check()]).toMatchObject([miss, hit]);
  other.machine.write('bin/compiler', 'version 1.1');
  expect(await other.check()).toMatchObject(miss);
});

test('the three entries used last are kept', async () => {
  const { check, land, entries } = await project('none', { lock: '1' });
  const setups = [];
  for (const lock of ['1', '2', '3', '1', '4', '1', '2']) {
    await land({ lock });
    setups.push((await check()).setups);
  }
  expect(setups).toEqual([1, 1, 1, 0, 1, 0, 1]);
  expect(entries()).toHaveLength(3);
});

test('a setup that fails on the target runs once and fills nothing', async () => {
  const { check, entries } = await project('none', { lock: '1' }, { setup: 'mkdir deps; echo no network; false' });
  expect(await check()).toMatchObject({
    setups: 1,
    failure: { check: 'setup', excerpt: expect.stringContaining('no network') },
  });
  expect(entries()).toEqual([]);
});

test('paths that leave out part of what setup makes fail on the target, at once, and the entry goes', async () => {
  const { check, entries } = await project('none', { lock: '1' }, { setup: 'mkdir deps built', suite: 'ls built' });
  expect((await check()).failure?.cachedSetup).toBe(true);
  expect(entries()).toEqual([]);
});

test.for([
  ['a script that names its own path', 'mkdir deps; echo "$PWD/lock" > deps/where', 'cat "$(cat deps/where)"'],
  ['a link to its own path', 'mkdir deps; ln -s "$PWD/lock" deps/where', 'cat deps/where'],
])('under kind: none, %s is not cached', async ([, setup, suite]) => {
  const { check } = await project('none', { lock: '1' }, { setup, suite });
  expect((await check()).failure).toBeUndefined();
  expect(await check()).toMatchObject({ ...miss, log: expect.stringContaining('workspace/deps/where holds the path') });
});

test('a key that matches no file is not trusted', async () => {
  const { check } = await project('none', { lock: '1' }, { cache: { paths: ['deps'], key: ['lokc'] } });
  expect(await check()).toMatchObject({ ...miss, log: expect.stringContaining('no file matches cache.key') });
});

test('a job that waits for a fill can be stopped, and the fill goes on', async () => {
  const { check, machine } = await project('none', { lock: '1' });
  mkdirSync(machine.path('stage'));
  const setup = `mkdir deps; cp lock deps/version; cd ${machine.path('stage')}; touch began
    until [ -e go ]; do sleep 0.02; done`;
  const filler = check({ setup });
  await eventually(() => expect(existsSync(machine.path('stage/began'))).toBe(true));
  const stop = new AbortController();
  const waiter = check({ setup, attemptId: 'waiter' }, stop.signal);
  await eventually(() => expect(readFileSync(machine.path('evidence/waiter/run.log'), 'utf8')).toContain('waiting'));
  stop.abort(new Error('stopped'));
  await expect(waiter).rejects.toThrow('stopped');
  machine.write('stage/go', '');
  expect(await filler).toMatchObject(miss);
});
