import { execFileSync } from 'node:child_process';
import { readlinkSync, rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needs } from '../rig/needs.ts';
import { honest, repository, task, withRemote } from '../rig/night.ts';

test('uncommitted work that is unrelated is kept, and what is identical is adopted', async () => {
  const repo = repository({
    files: { staged: 'old\n', edited: 'old\n', same: 'old\n' },
    tasks: ['a'],
    agent: `${honest}; echo new > same`,
  });
  repo.write({ staged: 'mine\n', edited: 'mine\n', untracked: 'mine\n', same: 'new\n', 'a.txt': 'done\n' });
  repo.git('add', 'staged');
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  expect(repo.uncommitted()).toEqual([' M edited', 'M  staged', '?? untracked']);
  expect(repo.git('show', '--name-only', '--format=')).toBe('a.txt\nsame');
});

test('work that overlaps is never overwritten: the task waits, and lands at a later run with no agent', async () => {
  const repo = repository({
    tasks: ['a', task('b', { needs: 'a' })],
    agent: `cue called; echo '!a.txt' > .gitignore; ${honest}`,
  });
  repo.write({ 'a.txt': 'mine\n', '.git/info/exclude': 'a.txt\n' });
  const { exitCode, stdout } = await repo.night();

  expect(exitCode).toBe(0);
  expect(stdout).toContain('uncommitted changes to a.txt');
  expect(repo.read('a.txt')).toBe('mine\n');
  expect(await repo.states()).toEqual({ a: 'proposed', b: 'waiting' });

  rmSync(`${repo.root}/a.txt`);
  // The work comes back from its branch.
  rmSync(`${repo.home}/.cache`, { recursive: true });
  await repo.night();
  expect(repo.story).toEqual(['a proposed/checkout_in_the_way', 'a merged', 'b merged']);
  expect(repo.cues('called')).toEqual(['a', 'b']);
});

test('a proposed task is merged when the user merges its branch, and closed when they delete it', async () => {
  const repo = repository({ tasks: ['a', 'b'] });
  repo.write({ 'a.txt': 'mine\n', 'b.txt': 'mine\n' });
  await repo.night();
  rmSync(`${repo.root}/a.txt`);
  repo.git('merge', 'nightjar/a');
  repo.git('branch', '-D', 'nightjar/b');

  expect(await repo.states()).toEqual({ a: 'merged', b: 'closed' });
});

test.each([
  ['a file where a folder must go', (repo) => repo.write({ new: 'mine' })],
  ['a file in a folder that becomes a file', (repo) => repo.write({ 'folder/mine': 'mine' })],
  [
    'a staged change that the disk no longer shows',
    (repo) => [repo.write({ gone: 'mine' }), repo.git('add', 'gone'), repo.write({ gone: 'old' })],
  ],
  ['a changed mode', (repo) => execFileSync('chmod', ['+x', `${repo.root}/gone`])],
])('%s is in the way', async (_what, edit) => {
  const repo = repository({
    files: { gone: 'old', 'folder/file': 'old' },
    tasks: [task('a', { may_change: ['gone', 'folder'] })],
    agent: `${honest}; rm -r gone folder; touch folder; mkdir new; touch new/file`,
  });
  edit(repo);
  const before = repo.uncommitted();
  await repo.night();

  expect(repo.story).toEqual(['a proposed/checkout_in_the_way']);
  expect(repo.uncommitted()).toEqual(before);
});

test('every kind of change reaches the checkout', async () => {
  const repo = repository({
    files: { 'folder/file': 'x', 'linked/file': 'x', file: 'x', 'deep/er/gone': 'x', script: 'x' },
    tasks: [task('a', { may_change: ['folder', 'linked', 'file', 'deep'] })],
    agent: `${honest}; rm -r folder linked file deep; echo x > folder; ln -s .. linked; mkdir file; touch file/inner; chmod +x script
      touch "odd \\"name\\" é" "$(printf 'new\\nline')" ./-rf; git init -q nested; touch nested/kept`,
  });
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  expect(repo.uncommitted()).toEqual([]);
  expect(
    ['folder', 'file/inner', 'odd "name" é', 'new\nline', '-rf', 'nested/kept', 'deep'].filter(
      (path) => !repo.has(path),
    ),
  ).toEqual(['deep']);
  expect(readlinkSync(`${repo.root}/linked`)).toBe('..');
  expect(statSync(`${repo.root}/script`).mode & 0o100).toBeTruthy();
});

test.each(['merge', 'rebase'])('nothing lands under a %s', async (operation) => {
  const repo = repository({ tasks: ['a'] });
  repo.git('switch', '--quiet', '--create', 'side');
  repo.commit({ 'README.md': 'side\n' });
  repo.git('switch', '--quiet', 'main');
  const tip = repo.commit({ 'README.md': 'main\n' });
  expect(() => repo.git(operation, 'side')).toThrow();
  await repo.night();

  expect(repo.log).toMatchObject([{ reason: 'checkout_in_the_way', detail: expect.stringContaining(operation) }]);
  expect(repo.git('rev-parse', 'main')).toBe(tip);
});

test('a target that moves during the clean run gets a new merge and a new clean run', async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { suite: 'cue suite; [ $(wc -l < $STAGE/suite) != 2 ] || { cue clean; await moved; }' },
  });
  const run = repo.nightjar('run');
  await repo.await('clean');
  const theirs = repo.commit({ theirs: 'x' });
  repo.cue('moved');
  await repo.morningAfter(run);

  expect(repo.log).toMatchObject([{ outcome: 'merged', base: theirs }]);
  expect(repo.git('ls-files')).toBe('README.md\na.txt\ntheirs');
});

test('a commit that the user drops during the attempt does not come back with the change', async () => {
  const repo = repository({ tasks: ['a'], agent: `cue began; await dropped; ${honest}` });
  repo.commit({ regret: 'x' });
  const run = repo.nightjar('run');
  await repo.await('began');
  repo.git('reset', '--hard', 'HEAD~');
  repo.cue('dropped');
  await repo.morningAfter(run);

  expect(repo.git('ls-files')).toBe('README.md\na.txt');
});

test('a task whose commit was reverted or has vanished is set aside until it is requeued', async () => {
  const repo = repository({ tasks: ['a', task('b', { needs: 'a' })] });
  await repo.night();
  repo.git('reset', '--hard', 'HEAD~');
  repo.git('revert', '--no-edit', 'HEAD');
  expect(await repo.states()).toEqual({ a: 'set_aside', b: 'set_aside' });

  await repo.nightjar('requeue', '--force', 'a');
  await repo.night();
  expect(repo.story).toEqual(['a merged', 'b merged', 'a merged']);
});

test("the user's commits on a task's branch are left alone", async () => {
  const repo = repository({ tasks: [task('a', { test: 'false' })], settings: { limits: { failures: 1, repairs: 0 } } });
  await repo.night();
  repo.git('switch', '--quiet', 'nightjar/a');
  const mine = repo.commit({ mine: 'x' });
  repo.git('switch', '--quiet', 'main');
  await repo.nightjar('requeue', '--force', 'a');
  await repo.night();

  expect(repo.git('rev-parse', 'nightjar/a')).toBe(mine);
  expect(repo.log[1].kept).toBe('nightjar/a@2');
});

test('eight workspaces at once, while another branch is checked out', async () => {
  const repo = repository({
    tasks: [...'abcdefgh'],
    agent: `cue began; until [ $(wc -l < $STAGE/began) -ge 8 ]; do sleep 0.2; done; ${honest}; git add . && git commit -qm mine`,
  });
  repo.git('switch', '--quiet', '--create', 'side');
  await repo.night('--workers', '8');

  expect(repo.story.sort()).toEqual([...'abcdefgh'].map((id) => `${id} merged`));
  expect(repo.git('ls-tree', '--name-only', 'main').split('\n')).toHaveLength(9);
  expect(repo.has('a.txt')).toBe(false);
});

test('nothing that an agent plants in .git runs outside the sandbox', async () => {
  const repo = repository({
    tasks: ['a'],
    agent: `${honest}; echo "* filter=mine" > .git/info/attributes; git config core.fsmonitor "touch $STAGE/ran"
      git config filter.mine.clean "touch $STAGE/ran"; mkdir .git/hooks; printf '#!/bin/sh\\ntouch %s/ran' $STAGE > .git/hooks/post-commit`,
  });
  for (const step of ['clean', 'smudge'])
    repo.git('config', '--global', `filter.mine.${step}`, `touch ${repo.stage}/ran; cat`);
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  expect(repo.has('../stage/ran')).toBe(false);
});

test('a submodule is there in both checkouts, or the run says how to get it', async () => {
  const library = repository({ files: { 'code.sh': 'true\n' } });
  const repo = repository({ tasks: [task('a', { test: 'test -e a.txt && sh library/code.sh' })] });
  repo.git('submodule', '--quiet', 'add', library.root, 'library');
  repo.git('commit', '-m', 'Add a library');
  repo.git('submodule', 'deinit', 'library');
  expect((await repo.morningAfter(repo.nightjar('run'), [2])).stderr).toContain('git submodule update --init');

  repo.git('submodule', 'update', '--init');
  await repo.night();
  expect(repo.git('show', '--name-only', '--format=')).toBe('a.txt');
});

test('a shallow clone works, and git works inside its sandbox', async (context) => {
  needs(context, 'bubblewrap');
  const origin = repository();
  origin.commit({ second: 'x' });
  const repo = repository({
    tasks: [task('a', { test: 'git log --oneline && git ls-files | grep a.txt || test -e a.txt' })],
    settings: { sandbox: { kind: 'bubblewrap' }, suite: 'git log && git fsck' },
  });
  repo.git('fetch', '--quiet', '--depth=1', `file://${origin.root}`, 'main');
  repo.git('reset', '--hard', 'FETCH_HEAD');
  await repo.night();

  expect(repo.git('rev-parse', '--is-shallow-repository')).toBe('true');
  expect(repo.story).toEqual(['a merged']);
});

test('the target may be checked out in a linked worktree', async () => {
  const repo = repository({ tasks: ['a'] });
  repo.git('switch', '--quiet', '--create', 'side');
  repo.git('worktree', 'add', '--quiet', '../linked', 'main');
  await repo.night();

  expect(repo.read('../linked/a.txt')).toBe('done\n');
  expect(repo.git('-C', '../linked', 'status', '--porcelain')).toBe('');
});

test('with a remote, tasks come from it too, and a rejected push means a new merge and clean run', async () => {
  const repo = repository({
    settings: { remote: 'origin', suite: 'cue suite; [ $(wc -l < $STAGE/suite) != 2 ] || { cue clean; await moved; }' },
  });
  const { remote, push } = withRemote(repo);
  const local = repo.git('rev-parse', 'main');
  push({
    'tasks/a.yaml': 'spec: Create a.txt.\ntest: sh a.sh\ngiven: [{ from: drafts/a.sh, to: a.sh }]\n',
    'drafts/a.sh': 'test -e a.txt\n',
  });
  const run = repo.nightjar('run');
  await repo.await('clean');
  const theirs = push({ theirs: 'x' });
  repo.cue('moved');
  await repo.morningAfter(run);

  expect(repo.log).toMatchObject([
    { outcome: 'merged', base: theirs, commit: repo.git('-C', remote, 'rev-parse', 'main') },
  ]);
  expect(repo.git('rev-parse', 'main')).toBe(local);
  expect(await repo.states()).toEqual({ a: 'merged' });
});

test('a remote that refuses a push is a fault, and the finished work lands later with no agent', async () => {
  const repo = repository({ tasks: ['a'], settings: { remote: 'origin' }, agent: `cue called; ${honest}` });
  withRemote(repo);
  repo.write(
    { '../remote.git/hooks/pre-receive': '#!/bin/sh\nrm hooks/pre-receive; echo closed for repairs; exit 1\n' },
    0o755,
  );
  await repo.night();
  expect(repo.story).toEqual(['a fault/remote']);
  await repo.night();

  expect(repo.story).toEqual(['a fault/remote', 'a merged']);
  expect(repo.evidence(repo.log[0], 'failure.txt')).toContain('closed for repairs');
  expect(repo.cues('called')).toEqual(['a']);
});

test('a push that went through as the remote went down is logged as merged once that can be seen', async () => {
  const repo = repository({ tasks: ['a'], settings: { remote: 'origin', limits: { outage: '1ms' } } });
  const { remote } = withRemote(repo);
  const hook = `#!/bin/sh\n[ $1 != committed ] || { rm hooks/*; mv ${remote} ${remote}.down; kill -9 $PPID; }\n`;
  repo.write({ '../remote.git/hooks/reference-transaction': hook }, 0o755);
  expect((await repo.nightjar('run')).exitCode).toBe(1);
  execFileSync('mv', [`${remote}.down`, remote]);
  await repo.night();

  expect(repo.story.filter((line) => line !== 'a fault/remote')).toEqual(['a merged']);
});

test('a given file from a checkout that is behind undoes nothing that has landed in it', async () => {
  const lines = (first, last) => `${first}\n2\n3\n4\n${last}\n`;
  const repo = repository({ files: { cases: lines(1, 5) }, tasks: [task('a', { given: 'cases' })] });
  repo.git('branch', 'behind');
  repo.commit({ cases: lines('theirs', 5) });
  repo.git('switch', '--quiet', 'behind');
  repo.write({ cases: lines('mine', 5) });
  await repo.night();
  repo.write({ cases: lines(1, 'mine') });
  await repo.night();

  expect(repo.story).toEqual(['a bad_task/given_conflicts', 'a merged']);
  expect(`${repo.git('show', 'main:cases')}\n`).toBe(lines('theirs', 'mine'));
});

test('a proposed branch that the user has changed is theirs to merge, and a squash counts', async () => {
  const repo = repository({ tasks: ['a'] });
  repo.write({ 'a.txt': 'mine\n' });
  await repo.night();
  rmSync(`${repo.root}/a.txt`);
  repo.git('switch', '--quiet', 'nightjar/a');
  repo.commit({ 'a.txt': 'better\n' });
  repo.git('switch', '--quiet', 'main');
  await repo.night();
  expect(repo.story).toEqual(['a proposed/checkout_in_the_way']);

  repo.git('merge', '--squash', 'nightjar/a');
  repo.git('commit', '--no-edit');
  expect(await repo.states()).toEqual({ a: 'merged' });
  repo.git('revert', '--no-edit', '--reference', 'HEAD');
  expect(await repo.states()).toEqual({ a: 'set_aside' });
});

test("new files beside setup's are work, and neither pnpm's store nor what the user ignores is", async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { setup: 'mkdir -p lib; echo 1 > lib/version' },
    agent: `${honest}; mkdir .pnpm-store; touch lib/feature junk.tmp .pnpm-store/package`,
  });
  repo.write({ '.git/info/exclude': '*.tmp\n' });
  await repo.night();

  expect(repo.git('show', '--name-only', '--format=')).toBe('a.txt\nlib/feature');
});

test('SIGTERM cuts off a fetch that has stalled', async () => {
  const repo = repository({ tasks: ['a'], settings: { remote: 'origin' } });
  withRemote(repo);
  repo.git('config', 'remote.origin.uploadpack', `touch ${repo.stage}/fetching; sleep 600; git-upload-pack`);
  const run = repo.nightjar('run');
  await repo.await('fetching');
  process.kill(run.pid, 'SIGTERM');

  expect((await repo.morningAfter(run)).stdout).toContain('stopped by SIG');
});

test('a branch called nightjar is refused at the start', async () => {
  const repo = repository({ tasks: ['a'] });
  repo.git('branch', 'nightjar');

  expect((await repo.morningAfter(repo.nightjar('run'), [2])).stderr).toContain('Rename it');
});

test('a given file stays in its place when the agent moves its folder behind a link', async () => {
  const repo = repository({
    tasks: [{ id: 'a', spec: 'Do it.', test: 'test -e a.txt', given: ['checks/given'] }],
    agent: `${honest}; test -e moved || { mv checks moved; ln -s moved checks; }`,
  });
  repo.write({ 'checks/given': 'Mine.\n' });
  await repo.night();

  expect(repo.git('ls-tree', '-r', '--name-only', 'main')).toBe('README.md\na.txt\nchecks/given\nmoved/given');
});
