import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lacks } from '../rig/needs.ts';
import { honest, repository, task, withRemote } from '../rig/night.ts';
import { needsRedis, startRedis, startWorker } from '../rig/redis.ts';
import type { Scratch, Story } from '../rig/scratch.ts';

const once = { limits: { failures: 1, repairs: 0 } };

/** Every object, whether or not a ref leads to it. */
const objectsOf = (repo: Scratch, where = '.') => repo.git('-C', where, 'cat-file', '--batch-all-objects', '--batch');

describe.skipIf(lacks('git-crypt'))('git-crypt', () => {
  const rule = 'vault/** filter=git-crypt diff=git-crypt\n';
  const open = { sandbox: { kind: 'none', decrypt: ['vault'] } };
  const writes = `${honest}; echo clear-new > vault/new`;

  function encrypted(story: Story) {
    const repo = repository(story);
    repo.git('crypt', 'init');
    repo.commit({ '.gitattributes': rule, 'vault/old': 'clear-old\n' });
    return repo;
  }

  test('given, hidden and written files are pushed encrypted, and tests read them decrypted', async () => {
    const files = { given: ['vault/given'], hidden: { files: ['vault/hidden'], test: 'grep clear vault/hidden' } };
    const repo = encrypted({
      tasks: [task('a', { test: 'grep clear-new vault/new && grep clear vault/given', ...files })],
      settings: { ...open, remote: 'origin', suite: 'grep clear-old vault/old' },
      agent: `${writes}; echo clear-more >> vault/old`,
    });
    const { remote } = withRemote(repo);
    repo.write({ 'vault/given': 'clear-given\n', 'vault/hidden': 'clear-hidden\n' });
    await repo.night();

    expect(repo.story).toEqual(['a merged']);
    expect(objectsOf(repo) + objectsOf(repo, remote) + repo.evidence(repo.log[0], 'change.diff')).not.toContain(
      'clear-',
    );
    const decrypted = (name) => repo.git('cat-file', '--filters', `origin/main:vault/${name}`);
    expect(['new', 'old', 'given', 'hidden'].map(decrypted)).toEqual([
      'clear-new',
      'clear-old\nclear-more',
      'clear-given',
      'clear-hidden',
    ]);
  });

  test("the user's checkout gets files decrypted, from a landing and from a revert", async () => {
    const repo = encrypted({
      tasks: [task('a', { given: ['vault/given'] })],
      settings: open,
      agent: `${writes}; echo clear-more > vault/old`,
    });
    const read = (...names) => names.map((name) => repo.read(`vault/${name}`)).join('');
    repo.write({ 'vault/given': 'clear-given\n' });
    await repo.night();
    expect(read('old', 'new', 'given')).toBe('clear-more\nclear-new\nclear-given\n');
    expect(repo.uncommitted()).toEqual([]);

    expect((await repo.nightjar('revert', 'a')).all).toContain('was reverted');
    expect(read('old', 'given')).toBe('clear-old\nclear-given\n');
    expect(repo.uncommitted()).toEqual(['?? vault/given']);
    expect(objectsOf(repo)).not.toContain('clear-');
  });

  test.each([
    ['that the user has not listed', () => {}, 'sandbox.decrypt', {}],
    ['of a locked repository', (repo) => repo.git('crypt', 'lock', '--force'), 'is not set up', open],
    [
      'whose key is missing',
      (repo) => rmSync(`${repo.root}/.git/git-crypt`, { recursive: true }),
      'failed',
      { sandbox: { kind: 'none', decrypt: ['vault/{new,given}'] } },
    ],
  ])('files %s stay encrypted in sandboxes, and none lands or reaches a branch', async (_which, prepare, why, more) => {
    const repo = encrypted({
      tasks: ['a', task('b', { given: ['vault/given'] }), 'c'],
      settings: { ...once, ...more, suite: '! grep clear-old vault/old' },
      agent: `${honest}; [ $NIGHTJAR_TASK = c ] || echo clear-new > vault/new`,
    });
    prepare(repo);
    repo.write({ 'vault/given': 'clear-given\n' });
    await repo.night();

    expect(repo.story).toEqual(['a failed/filtered_path', 'b failed/filtered_path', 'c merged']);
    expect(repo.log[0].detail).toMatch(new RegExp(`vault/new cannot land: .*${why}`, 'i'));
    expect(repo.git('show', '--name-only', '--format=', 'nightjar/a')).toBe('a.txt');
    expect(objectsOf(repo)).not.toContain('clear-');
  });

  test('an agent cannot take a file out of the filter, even through a macro', async () => {
    const repo = encrypted({
      tasks: [task('a', { may_change: ['**'] }), 'b'],
      settings: { ...once, ...open },
      agent: `${writes}; case $NIGHTJAR_TASK in a) echo 'vault/new -filter';; b) echo 'vault/new public';; esac >> .gitattributes`,
    });
    repo.commit({ '.gitattributes': `[attr]public -filter\n${rule}` });
    await repo.night();

    expect(repo.story).toEqual(['a failed/filtered_path', 'b failed/filtered_path']);
    expect(objectsOf(repo)).not.toContain('clear-');
  });

  test('work that a kill left reaches its branch encrypted, and is carried on', async () => {
    const repo = encrypted({
      tasks: [task('a', { test: 'test -e a.txt && grep -x clear-new vault/new' })],
      settings: open,
      agent: `[ -e vault/new ] || { echo clear-new > vault/new; cue wrote; await never; }; ${honest}`,
    });
    const run = repo.nightjar('run');
    await repo.await('wrote');
    run.kill('SIGKILL');
    await run;
    await repo.night();

    expect(repo.story).toEqual(['a fault/interrupted', 'a merged']);
    expect(repo.log[0].base).toBe(repo.git('rev-parse', 'main^'));
    expect(repo.read('vault/new')).toBe('clear-new\n');
    expect(objectsOf(repo)).not.toContain('clear-');
  });

  test('work that is older than the attribute lands encrypted', async () => {
    const repo = repository({
      tasks: ['a'],
      settings: open,
      agent: `cue began; await ruled; mkdir -p vault; [ -e a.txt ] || { ${writes}; }`,
    });
    repo.git('crypt', 'init');
    const run = repo.nightjar('run');
    await repo.await('began');
    repo.commit({ '.gitattributes': rule });
    repo.cue('ruled');
    await repo.morningAfter(run);

    expect(repo.story).toEqual(['a superseded/conflict', 'a merged']);
    expect(repo.git('cat-file', 'blob', 'main:vault/new')).toMatch(/^\0GITCRYPT/);
    expect(repo.read('vault/new')).toBe('clear-new\n');
  });
});

describe.skipIf(lacks('git-lfs'))('Git LFS', () => {
  const rule = '*.bin filter=lfs diff=lfs merge=lfs -text\n';
  const large = 'x'.repeat(2_000_000);
  const oid = createHash('sha256').update(large).digest('hex');
  const hasObject = (gitDir) => existsSync(`${gitDir}/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`);

  function withLfs(settings: Story['settings'], agent = `head -c 2000000 /dev/zero | tr '\\0' x > new.bin`) {
    const repo = repository({
      tasks: [task('a', { test: '[ $(wc -c < new.bin) = 2000000 ]' })],
      settings: { suite: 'grep -x contents old.bin', ...settings },
      agent,
    });
    repo.git('lfs', 'install', '--skip-repo');
    repo.commit({ '.gitattributes': rule, 'old.bin': 'contents\n' });
    return repo;
  }

  function withLfsRemote(repo: Scratch) {
    const remote = `${repo.dir}/remote.git`;
    repo.git('clone', '--quiet', '--bare', '--template=', '.', remote);
    repo.git('-C', remote, 'config', 'core.logAllRefUpdates', 'true');
    repo.git('remote', 'add', 'origin', `file://${remote}`);
    repo.targetRepository = remote;
    return remote;
  }

  test('tests see the contents, and a new file lands as a pointer with its object', async () => {
    const repo = withLfs({ suite: 'grep -x contents old.bin && git diff --quiet HEAD -- old.bin' });
    await repo.night();

    expect(repo.story).toEqual(['a merged']);
    expect(repo.git('show', 'main:new.bin')).toContain(`oid sha256:${oid}`);
    expect(repo.git('show', '--name-only', '--format=')).toBe('new.bin');
    expect(hasObject(`${repo.root}/.git`)).toBe(true);
    expect(repo.read('new.bin') === large).toBe(true);
    expect(repo.uncommitted()).toEqual([]);
  });

  test('the remote gets the object of a proposal', async () => {
    const repo = withLfs({ remote: 'origin', land: 'branch' });
    const remote = withLfsRemote(repo);
    await repo.night();

    expect(repo.git('-C', remote, 'show', 'nightjar/a:new.bin')).toContain(oid);
    expect(hasObject(remote)).toBe(true);
  });

  test("a Redis worker needs no filter, and the remote gets the object of the worker's change", async (context) => {
    needsRedis(context);
    const { url } = await startRedis();
    const repo = withLfs({ remote: 'origin', redis: url });
    const remote = withLfsRemote(repo);
    await startWorker(repo, url);
    await repo.night();

    expect(repo.story).toEqual(['a merged']);
    expect(repo.git('-C', remote, 'show', 'main:new.bin')).toContain(oid);
    expect(hasObject(remote)).toBe(true);
  });

  test('a pointer that the agent made up does not land', async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\\noid sha256:${oid}\\nsize 2000000\\n`;
    const repo = withLfs(once, `${honest}; printf '${pointer}' > new.bin`);
    repo.tasks('a');
    await repo.night();

    expect(repo.story).toEqual(['a failed/filtered_path']);
  });
});

test('without Git LFS the run says so, and only files that belong there are refused', async () => {
  const repo = repository({
    files: { 'art/.gitattributes': '*.png filter=lfs\n', 'art/old.png': 'a pointer\n' },
    tasks: [task('a', { given: ['art/new.png'] }), 'b'],
  });
  repo.write({ 'art/new.png': 'a picture\n' });

  expect((await repo.night()).all).toContain('the git filter lfs is not set up');
  expect(repo.story).toEqual(['a bad_task/given_lfs', 'b merged']);
});

test("a filter from the user's own attributes holds, and a given .gitattributes may add one", async () => {
  const repo = repository({
    tasks: [task('a', { test: 'grep -x done a.txt a.note', given: [{ from: 'rules', to: '.gitattributes' }] })],
    agent: `${honest}; echo done > a.note`,
  });
  repo.write({ '.git/info/attributes': '*.txt filter=upper\n', rules: '*.note filter=upper\n' });
  repo.git('config', 'filter.upper.clean', 'tr a-z A-Z');
  repo.git('config', 'filter.upper.smudge', 'tr A-Z a-z');
  await repo.night();

  expect(repo.git('show', 'main:a.txt', 'main:a.note')).toBe('DONE\nDONE');
  expect(repo.read('a.txt') + repo.read('a.note')).toBe('done\ndone\n');
});

test('a filter that an agent assigns, or whose script an agent could change, never runs', async () => {
  const repo = repository({
    files: { '.gitattributes': '*.note filter=script\n', 'old.note': 'old\n', 'tools/filter.sh': 'cat\n' },
    tasks: ['a', 'b', 'c'],
    settings: once,
    agent: `${honest}; case $NIGHTJAR_TASK in
      a) echo '* filter=mine' >> .gitattributes;;
      b) echo "touch $STAGE/ran; cat" > tools/filter.sh;;
      c) echo new > old.note;;
    esac`,
  });
  for (const step of ['clean', 'smudge']) {
    repo.git('config', '--global', `filter.mine.${step}`, `touch ${repo.stage}/ran; cat`);
    repo.git('config', `filter.script.${step}`, `sh "${repo.root}/tools/filter.sh"`);
  }
  await repo.night();

  expect(repo.story).toEqual(['a failed/filtered_path', 'b merged', 'c failed/filtered_path']);
  expect(repo.log[2].detail).toContain('runs a file of the checkout');
  expect(repo.has('../stage/ran')).toBe(false);
});
