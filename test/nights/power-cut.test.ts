// A copy of a mounted disk's image holds what had reached that disk, and nothing that was only in memory.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { repository, task } from '../rig/night.ts';

const canMount = process.getuid?.() === 0 && !spawnSync('mkfs.ext4', ['-V']).error;

test.runIf(canMount)(
  'what has landed or was proposed is whole after a power cut, and the next night goes on',
  async () => {
    const repo = repository({ tasks: ['a', task('b', { land: 'branch' }), 'd'], settings: { workers: 3 } });
    const dir = mkdtempSync(join(tmpdir(), 'nj-power-'));
    const [image, cut, disk] = ['image', 'cut', 'disk'].map((name) => join(dir, name));
    mkdirSync(disk);
    writeFileSync(image, '');
    truncateSync(image, 2 ** 30);
    execFileSync('mkfs.ext4', ['-q', image]);
    // Without this option, ext4 makes up for some programs that do not sync.
    const mount = (file: string) => execFileSync('mount', ['-o', 'loop,noauto_da_alloc', file, disk]);
    mount(image);
    onTestFinished(() => {
      execFileSync('umount', ['--lazy', disk]);
      rmSync(dir, { recursive: true, force: true });
    });
    execFileSync('mv', [repo.root, disk]);
    repo.root = repo.targetRepository = join(disk, 'repo');
    mkdirSync(join(disk, 'cache'));
    symlinkSync(join(disk, 'cache'), join(repo.home, '.cache'));
    execFileSync('sync', ['--file-system', disk]);

    await repo.night();
    const branches = repo.git('for-each-ref', 'refs/heads');
    execFileSync('cp', ['--sparse=always', image, cut]);
    execFileSync('umount', ['--lazy', disk]);
    mount(cut);

    expect(repo.git('fsck', '--no-dangling')).toBe('');
    expect(repo.git('for-each-ref', 'refs/heads')).toBe(branches);
    expect(readFileSync(join(repo.root, 'a.txt'), 'utf8')).toBe('done\n');
    expect(repo.uncommitted()).toEqual([]);
    repo.tasks('c');
    await repo.nightjar('approve', 'b');
    // The audit reads the reflog and the checks' output, which are not synced.
    expect((await repo.nightjar('run')).all).not.toMatch(/could not|failed/);
    expect(repo.story.filter((line) => line.endsWith('merged')).sort()).toEqual(
      ['a', 'b', 'c', 'd'].map((id) => `${id} merged`),
    );
  },
);
