// The commands that are made from CI's steps, run by a real shell in a real repository.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readCi } from '../../../harness/ci/read.ts';
import { lacks } from '../../rig/needs.ts';
import { type Files, filesOf, workflow } from './project.ts';

async function repository(ci: Files, committed: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), 'nj-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: '1' };
  const passes = (command = 'false'): boolean => spawnSync('/bin/sh', ['-c', command], { cwd: root, env }).status === 0;
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  for (const [path, text] of Object.entries(committed)) write(path, text);
  expect(passes('git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a')).toBe(true);
  const [step] = await readCi(filesOf(ci));
  if (!step || step.role === 'left-out') throw new Error('No step runs.');
  return { step, passes, write, read: (path: string) => readFileSync(join(root, path), 'utf8') };
}

test.skipIf(lacks('gofmt'))('`gofmt -l` fails on a file that is unformatted or broken', async () => {
  const { step, passes, write } = await repository(workflow(['gofmt -l .']), { 'a.go': 'package a\n' });
  expect(passes(step.command)).toBe(true);
  write('a.go', 'package   a\n');
  expect([passes(step.command), passes(step.format), passes(step.command)]).toEqual([false, true, true]);
  write('a.go', 'package a\nfunc {');
  expect(passes(step.command)).toBe(false);
});

test('a generator that is followed by a diff fails on stale output, and not on other edits', async () => {
  const ci = workflow(['cp source output', 'git diff --exit-code']);
  const { step, passes, write } = await repository(ci, { source: '1', output: '1', other: '1' });
  write('other', '2');
  expect(passes(step.command)).toBe(true);
  write('source', '2');
  expect(passes(step.command)).toBe(false);
  expect(passes(`rm -rf .git; ${step.command}`)).toBe(false);
});

test('a hook gets new files, but none that is deleted, ignored or excluded', async () => {
  const hook = { id: 'a', language: 'system', entry: './lint', types: ['python'], exclude: '^old/' };
  const ci = { '.pre-commit-config.yaml': { repos: [{ repo: 'local', hooks: [hook] }] }, lint: '' };
  const lint = '#!/bin/sh\nprintf "%s\\n" "$@" > given\n';
  const committed = { lint, '.gitignore': 'made.py', 'a/kept.py': '', 'gone.py': '', 'old/b.py': '', 'c.js': '' };
  const { step, passes, write, read } = await repository(ci, committed);
  for (const path of ['new $(one).py', 'made.py']) write(path, '');
  expect(passes(`chmod +x lint && rm gone.py && ${step.command}`)).toBe(true);
  expect(read('given')).toBe('new $(one).py\na/kept.py\n');
  write('lint', '#!/bin/sh\nexit 1\n');
  expect(passes(step.command)).toBe(false);
  write('lint', lint);
  expect(passes(`rm -rf .git; ${step.command}`)).toBe(false);
});
