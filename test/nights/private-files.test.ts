import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';

const files = { 'package.json': '{ "name": "a-project", "version": "1.0.0" }\n' };

const isPrivate = (...path: string[]) => (statSync(join(...path)).mode & 0o077) === 0;

async function packed(repo: Scratch) {
  const { stdout } = await repo.shell('npm pack --dry-run --json --offline --no-update-notifier');
  const paths: string[] = JSON.parse(stdout)[0].files.map(({ path }) => path);
  expect(paths).toContain('README.md');
  return paths.filter((path) => /^(logs|\.nightjar)\//.test(path));
}

test('the cache and the logs are private and are not packed, also where an earlier release left them open', async () => {
  const repo = repository({ files });
  await repo.nightjar('add', 'a', '--spec', 'Create a.txt.', '--test', 'test -e a.txt');
  await repo.shell('umask 022; nightjar run');
  const seen = async () => [isPrivate(repo.home, '.cache/nightjar'), isPrivate(repo.root, 'logs'), await packed(repo)];
  expect([repo.story, repo.has('.nightjar')]).toEqual([['a merged'], true]);
  expect(await seen()).toEqual([true, true, []]);

  await repo.shell('chmod -R go+rX logs ~/.cache/nightjar; rm logs/.gitignore; nightjar status');
  expect(await seen()).toEqual([true, true, []]);
  expect(repo.uncommitted()).toEqual([]);
});

test("a logs folder that holds the project's own files keeps its mode and its rules", async () => {
  const repo = repository({ tasks: ['a'], files: { ...files, 'logs/.gitignore': '*.log\n', 'logs/format.js': '' } });
  repo.write({ 'logs/app.log': '' });
  await repo.shell('umask 022; chmod 755 logs; nightjar run; nightjar report');

  const own = readdirSync(join(repo.root, 'logs')).filter((name) => !/^\.|^app|^format/.test(name));
  expect(own).toEqual(expect.arrayContaining(['attempts', 'journal.jsonl', 'report.html', 'summaries']));
  expect(own.filter((name) => !isPrivate(repo.root, 'logs', name))).toEqual([]);
  expect([isPrivate(repo.root, 'logs'), await packed(repo), repo.uncommitted()]).toEqual([
    false,
    ['logs/format.js'],
    [],
  ]);
});
