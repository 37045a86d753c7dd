import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository } from '../../rig/night.ts';

const megabyte = 2 ** 20;
const notePeak = new URL('../../../dist/scripts/benchmark/peak-memory.js', import.meta.url);

async function peakMemory(historySize: number): Promise<number> {
  const repo = repository({ tasks: ['a'] });
  repo.git('config', 'core.compression', '0');
  mkdirSync(join(repo.root, 'old'));
  for (let size = 0; size < historySize; size += 10 * megabyte)
    writeFileSync(join(repo.root, 'old', String(size)), randomBytes(10 * megabyte));
  for (const step of ['add old', 'commit -qm Add', 'rm -qr old', 'commit -qm Remove', 'repack -qad --window=0'])
    repo.git(...step.split(' '));
  Object.assign(repo.env, { NODE_OPTIONS: `--import=${notePeak}`, PEAK_FILE: join(repo.stage, 'peak') });
  await repo.night();
  expect(repo.story).toEqual(['a merged']);
  return Number(repo.read('../stage/peak'));
}

test('a history is not held in memory', async () => {
  const [small, large] = [await peakMemory(10 * megabyte), await peakMemory(110 * megabyte)];
  expect(large - small).toBeLessThan(70 * megabyte);
});
