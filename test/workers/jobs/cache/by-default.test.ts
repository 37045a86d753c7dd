// With no `cache.paths`, a copy must be all that setup made, or setup runs.
import { readdirSync, utimesSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cacheOf } from '../../../../harness/settings/cache-schema.ts';
import { Checks } from '../../../../workers/checks/checks.ts';
import { lacks, needs } from '../../../rig/needs.ts';
import { project } from './rig.ts';

const hit = { failure: undefined, setups: 0 };
const miss = { failure: undefined, setups: 1 };
const cache = cacheOf(true, 'setup', { kind: 'bubblewrap', network: 'allowlist' });
/** It prints `downloading` unless npm's folder has the package. */
const download =
  'test -e ~/.npm/_cacache/a || { echo down"loading"; mkdir -p ~/.npm/_cacache; touch ~/.npm/_cacache/a; }';
const downloaded = ({ log }) => log.includes('downloading');

describe.each(['bubblewrap', 'docker'])('%s', (kind) => {
  test('a copy has what setup added, changed and deleted, in the checkout, HOME and /tmp', async (context) => {
    needs(context, kind);
    const { check, candidate } = await project(
      kind,
      { edited: 'old', 'gone/file': '', 'run.sh': '', 'packages/a/index': '', 'src/main': 'old' },
      {
        cache,
        setup: `echo new > edited; rm -r gone; chmod +x run.sh; mkdir packages/a/deps ~/venv
          touch packages/a/deps/file ~/venv/tool /tmp/made; git config core.hooksPath .husky`,
        suite: `set -e; grep new edited; test ! -e gone; test -x run.sh; ls packages/a/deps/file ~/venv/tool /tmp/made
          rm ~/venv/tool`,
      },
    );
    expect(await check()).toMatchObject(miss);
    expect(await check({ commit: await candidate({ 'src/main': 'new' }) })).toMatchObject(hit);
    expect(await check({ commit: await candidate({ edited: 'other' }) })).toMatchObject(miss);
  });
});

test('what setup writes elsewhere in a container is not lost', async (context) => {
  needs(context, 'docker');
  // With the default network, setup and the suite share a container.
  const settings = { cache, setup: 'touch /usr/made', suite: 'ls /usr/made', spec: { network: 'allowlist' } };
  const { check } = await project('docker', { a: '' }, settings);
  expect((await check()).failure).toBeUndefined();
  expect(await check()).toMatchObject({ ...miss, log: expect.stringContaining('setup wrote /usr/made') });
});

describe('under bubblewrap', () => {
  const files = { 'package-lock.json': '1', 'src/main': 'old', 'docs/page': '' };
  const open = (context, settings) => {
    needs(context, 'bubblewrap');
    return project('bubblewrap', files, { cache, suite: 'true', ...settings });
  };

  test('a setup that builds runs for each change, and downloads only for a new lock file', async (context) => {
    const settings = { setup: `${download}; cat src/main > built`, suite: 'cmp src/main built' };
    const { check, candidate, land } = await open(context, settings);
    const runs = [await check(), await check({ commit: await candidate({ 'src/main': 'new' }) })];
    await land({ 'src/main': 'new' });
    runs.push(await check({ commit: await candidate({ 'src/main': 'newer' }) }), await check());
    runs.push(await check({ commit: await candidate({ 'package-lock.json': '2' }) }));
    expect(runs).toMatchObject([miss, miss, miss, miss, miss]);
    expect(runs.map(downloaded)).toEqual([true, false, false, false, true]);
  });

  test.for([
    ['asks git for the commit', 'git rev-parse HEAD > version', 'git rev-parse HEAD | cmp - version'],
    ['makes a tag', 'git tag made', 'git rev-parse made'],
    ["changes a folder's mode", 'chmod 700 docs', 'test $(stat -c %a docs) = 700'],
  ])('a setup that %s runs for each change', async ([, setup, suite], context) => {
    const { check, candidate } = await open(context, { setup, suite });
    expect((await check()).failure).toBeUndefined();
    expect(await check({ commit: await candidate({ 'src/main': 'new' }) })).toMatchObject(miss);
  });

  test('a change to a script that setup runs gets no downloads, since it may no longer make them', async (context) => {
    const { check, candidate, land } = await open(context, { setup: 'sh deps.sh', suite: 'ls ~/.npm/_cacache/a' });
    await land({ 'deps.sh': download });
    expect(await check()).toMatchObject(miss);
    expect((await check({ commit: await candidate({ 'deps.sh': 'true' }) })).failure?.check).toBe('suite');
  });

  test('a package that the project holds as an archive is not taken from the downloads', async (context) => {
    // As npm does, it looks in its own folder first.
    const setup = 'test -e ~/.npm/_cacache/a || { mkdir -p ~/.npm/_cacache; cp vendor/a.tgz ~/.npm/_cacache/a; }';
    const { check, candidate, land } = await open(context, { setup });
    await land({ 'vendor/a.tgz': 'a' });
    expect(await check()).toMatchObject(miss);
    expect((await check({ commit: await candidate({ 'vendor/a.tgz': null }) })).failure?.check).toBe('setup');
  });

  test('an empty file, which is copied without a read, is not left empty', async (context) => {
    const settings = { setup: 'mkdir built; tar cf built.tar docs; tar xf built.tar -C built' };
    const { check, candidate } = await open(context, { ...settings, suite: 'cmp docs/page built/docs/page' });
    expect(await check()).toMatchObject(miss);
    expect(await check({ commit: await candidate({ 'docs/page': 'new' }) })).toMatchObject(miss);
  });

  test('lint that fails on the target does not bring back a copy on which the suite failed', async (context) => {
    const { check } = await open(context, { setup: 'git config a.b c', suite: 'git config a.b', lint: ['false'] });
    expect((await check()).failure?.cachedSetup).toBe(true);
    expect([await check(), await check()]).toMatchObject([miss, miss]);
  });

  test('what setup made is newer than what it was made from, as make expects', async (context) => {
    const suite = 'test installed -nt package-lock.json && git diff-index --quiet HEAD';
    const { check, candidate } = await open(context, { setup: 'cp package-lock.json installed', suite });
    expect(await check()).toMatchObject(miss);
    expect(await check({ commit: await candidate({ 'src/main': 'new' }) })).toMatchObject(hit);
  });

  test("a tool's new settings are found in any folder above a file that it read", async (context) => {
    const { check, candidate, land } = await open(context, { setup: 'cat a/b/c; n=rc; test ! -e a/.tool$n' });
    await land({ 'a/b/c': 'c' });
    expect(await check()).toMatchObject(miss);
    expect((await check({ commit: await candidate({ 'a/.toolrc': 'bad' }) })).failure?.check).toBe('setup');
  });

  test('uv is told that a check has no network, and setup is not', async (context) => {
    const settings = { setup: 'test -z "$UV_OFFLINE"', suite: 'test "$UV_OFFLINE" = 1' };
    expect(await (await open(context, settings)).check()).toMatchObject(miss);
  });

  test('a change that must compile from nothing is not held to the time of those that need not', async (context) => {
    const suite = 'mkdir -p ~/.cache/go-build; touch ~/.cache/go-build/a';
    const { check, candidate } = await open(context, { setup: 'true', suite, usualTime: 1 });
    const run = vi.spyOn(Checks.prototype, 'run');
    onTestFinished(() => run.mockRestore());
    const limitOf = async (changed) => {
      await check({ commit: await candidate(changed) });
      return (await run.mock.results.at(-1)?.value)?.timeLimit;
    };
    await check();
    expect([await limitOf({ 'src/main': 'new' }), await limitOf({ 'go.sum': 'new' })]).toEqual([60_000, 150_000]);
  });

  test('a target that fails only on a copy gets a real setup from then on', async (context) => {
    const { check } = await open(context, { setup: 'git config a.b c', suite: 'git config a.b' });
    expect((await check()).failure?.cachedSetup).toBe(true);
    expect([await check(), await check()]).toMatchObject([miss, miss]);
  });

  test('a target that fails either way goes on using copies', async (context) => {
    const { check } = await open(context, { setup: 'touch made', suite: 'false' });
    expect([await check(), await check()]).toMatchObject([{ failure: { cachedSetup: true } }, { setups: 1 }]);
    expect([await check(), await check({ suite: 'true' })]).toMatchObject([{ setups: 0 }, hit]);
  });

  test('the next night downloads again, and so does a job that learns the hosts', async (context) => {
    const { check, machine } = await open(context, { setup: download });
    const runs = [await check(), await check()];
    const yesterday = new Date(Date.now() - 24 * 3_600_000);
    for (const name of readdirSync(machine.path('owner/cache')))
      utimesSync(machine.path(`owner/cache/${name}/began`), yesterday, yesterday);
    runs.push(await check(), await check({ setupHosts: 'learn' }), await check());
    expect(runs.map(downloaded)).toEqual([true, false, true, true, false]);
  });
});

test.skipIf(lacks('go')).for([{ does: 'test' }, { does: 'try_tests', testsToTry: [] }])(
  'what Go compiled for the target is shared, and each test still runs: $does',
  async (job, context) => {
    needs(context, 'bubblewrap');
    const files = {
      'go.mod': 'module a\n\ngo 1.19\n',
      'a_test.go': 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n',
      notes: 'old',
    };
    const { check, candidate } = await project('bubblewrap', files, {
      cache,
      setup: 'go mod download',
      suite: 'go test -x -vet=off ./...',
    });
    const compilesFmt = ({ log }) => / -p fmt /.test(log);
    const runs = [await check(job), await check({ commit: await candidate({ notes: 'new' }) })];
    expect(runs).toMatchObject([miss, hit]);
    expect(runs.map(compilesFmt)).toEqual([true, false]);
    expect(runs[1].log).toMatch(/^ok\s+a\s+[\d.]+s/m);
  },
);

test.skipIf(lacks('go'))('a header that Go does not hash is compiled anew', async (context) => {
  needs(context, 'bubblewrap');
  const files = {
    'go.mod': 'module a\n\ngo 1.19\n',
    'main.go': 'package main\n\n// #include "c/status.h"\nimport "C"\n\nfunc main() { println("status", C.STATUS) }\n',
    'c/status.h': '#define STATUS 1\n',
  };
  const { check, candidate } = await project('bubblewrap', files, { cache, setup: 'true', suite: 'go run .' });
  const first = await check();
  if (first.log.includes('build constraints exclude')) context.skip('Go has no C compiler');
  expect(first.log).toContain('status 1');
  expect((await check({ commit: await candidate({ 'c/status.h': '#define STATUS 2\n' }) })).log).toContain('status 2');
});
