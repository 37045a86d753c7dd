// What lands, and what enters the user's repository, where files are out of the ordinary.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { secret } from '../rig/audit.ts';
import { honest, repository } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';

const once = { limits: { failures: 1, repairs: 0 } };
const filesIn = (repo: Scratch, commit: string) => repo.git('show', '--name-only', '--format=', commit).split('\n');

test('a file that the agent did not change is no change, whatever its attributes', async () => {
  const old = { 'crlf.md': 'a\r\nb\r\n', 'mixed.bat': 'a\r\nb\n', 'id.c': '$Id: old $\n', '.github/ci.md': 'a\r\n' };
  const repo = repository({
    files: { ...old, 'edited.md': 'a\r\n' },
    tasks: ['a'],
    agent: `${honest}; sleep 1; touch ${Object.keys(old).join(' ')}; sed -i s/a/b/ edited.md`,
  });
  repo.commit({ '.gitattributes': '*.md text\n*.bat text eol=crlf\n*.c ident\n' });
  await repo.night();

  expect(repo.story).toEqual(['a merged']);
  expect(filesIn(repo, 'main')).toEqual(['a.txt', 'edited.md']);
  expect(repo.read('edited.md')).toBe('b\n');
});

test("merge=union lets two tasks add a line each, and the user's own merge driver does not run", async () => {
  const repo = repository({
    files: {
      'doc/.gitattributes': 'CHANGES.md merge=union\nlist merge=mine\n',
      'doc/CHANGES.md': 'old\n',
      'doc/list': '1\n\n\n2\n',
    },
    tasks: ['a', 'b'],
    settings: { workers: 2 },
    agent: `${honest}; echo $NIGHTJAR_TASK >> doc/CHANGES.md; cue $NIGHTJAR_TASK; await a; await b
      case $NIGHTJAR_TASK in a) sed -i s/1/a/ doc/list;; b) sed -i s/2/b/ doc/list;; esac`,
  });
  repo.git('config', '--global', 'merge.mine.driver', `touch ${repo.stage}/ran`);
  await repo.night();

  expect(repo.story.sort()).toEqual(['a merged', 'b merged']);
  expect(repo.read('doc/CHANGES.md').split('\n').sort()).toEqual(['', 'a', 'b', 'old']);
  expect(repo.has('../stage/ran')).toBe(false);
});

test("what is oversized enters neither the user's repository nor the logs", async () => {
  const repo = repository({
    tasks: ['one', 'many', 'output'],
    settings: once,
    agent: `${honest}; case $NIGHTJAR_TASK in
      one) head -c 12000000 /dev/urandom > data;;
      many) head -c 21000000 /dev/urandom | split -b 900000 - data-;;
      output) mkdir node_modules; echo code > node_modules/a.js;;
    esac`,
  });
  await repo.night();

  expect(repo.story.sort()).toEqual(['many failed/oversized', 'one failed/oversized', 'output failed/oversized']);
  for (const id of ['one', 'many', 'output']) expect(filesIn(repo, `nightjar/${id}`)).toEqual([`${id}.txt`]);
  expect(repo.log.find((line) => line.task === 'one').detail).toContain('its branch leaves out data.');
  expect(Number.parseInt(execFileSync('du', ['-sk', repo.root], { encoding: 'utf8' }), 10)).toBeLessThan(2000);
});

test('a secret reaches no branch, in a name, in a file or after a kill, and the next attempt has the whole work', async () => {
  const repo = repository({
    tasks: ['name', 'text', 'killed'],
    settings: once,
    agent: `case $NIGHTJAR_TASK in
      name) ${honest}; touch $MADE_UP_KEY;;
      text) ${honest}; echo $MADE_UP_KEY >> README.md;;
      killed) ${honest}; [ -e key ] && rm key || { echo $MADE_UP_KEY > key; cue wrote; await never; };;
    esac`,
  });
  const run = repo.nightjar('run', 'killed');
  await repo.await('wrote');
  run.kill('SIGKILL');
  await run;
  await repo.night();

  expect(repo.story.sort()).toEqual([
    'killed fault/interrupted',
    'killed merged',
    'name failed/secret',
    'text failed/secret',
  ]);
  for (const id of ['name', 'text']) expect(filesIn(repo, `nightjar/${id}`)).toEqual([`${id}.txt`]);
  expect(repo.git('cat-file', '--batch-all-objects', '--batch')).not.toContain(secret);
});

const canMount = process.getuid?.() === 0 && !spawnSync('mount.exfat-fuse', ['-V']).error;

/** exFAT ignores case and keeps it, as a Mac's disk does. */
function folderThatIgnoresCase(): string {
  const dir = mkdtempSync(join(tmpdir(), 'nj-case-'));
  const [image, folder] = [join(dir, 'image'), join(dir, 'mounted')];
  mkdirSync(folder);
  writeFileSync(image, '');
  truncateSync(image, 2 ** 30);
  execFileSync('mkfs.exfat', [image]);
  execFileSync('mount', ['-t', 'exfat-fuse', '-o', 'loop,fmask=0133', image, folder], { stdio: 'pipe' });
  onTestFinished(() => {
    execFileSync('umount', ['--lazy', folder]);
    rmSync(dir, { recursive: true, force: true });
  });
  return folder;
}

test.runIf(canMount)('where case is ignored, a rename that changes only case lands', async () => {
  const disk = folderThatIgnoresCase();
  const repo = repository({
    files: { 'button.js': 'a button\n', 'lib/a.js': 'a\n' },
    tasks: ['a'],
    settings: { ...once, limits: { ...once.limits, outage: '1s' } },
    agent: `${honest}; mv button.js x; mv x Button.js; mv lib x; mv x Lib`,
  });
  // The cache goes on that disk, but for the sandboxes' named pipes. The first command makes their folder.
  symlinkSync(disk, join(repo.home, '.cache'));
  await repo.nightjar('check');
  const [store = ''] = readdirSync(join(disk, 'nightjar'));
  mkdirSync(join(repo.dir, 'state'));
  execFileSync('mount', ['--bind', join(repo.dir, 'state'), join(disk, 'nightjar', store, 'sandbox-state')]);
  repo.git('switch', '--quiet', '--detach');
  repo.git('worktree', 'add', '--quiet', join(disk, 'checkout'), 'main');
  await repo.night();

  expect(repo.story, repo.log[0]?.detail).toEqual(['a merged']);
  const names = ['Button.js', 'Lib', 'README.md', 'a.txt'];
  expect(repo.git('ls-tree', '--name-only', 'main').split('\n')).toEqual(names);
  expect(readdirSync(join(disk, 'checkout')).sort()).toEqual(['.git', ...names]);
  expect(repo.git('-C', join(disk, 'checkout'), 'status', '--porcelain')).toBe('');
});
