import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lacks } from '../rig/needs.ts';
import { repository, task } from '../rig/night.ts';

const refactoring = task('a', { test: 'true', test_may_pass: true });
const limits = { repairs: 0, failures: 1 };

/** The active environment has a copy of the package, as `pip install .` leaves it. */
function pythonProject(suite: string) {
  const repo = repository({
    files: {
      '.gitignore': '__pycache__\n',
      'pyproject.toml': '[project]\nname = "calc"\nversion = "1"\n',
      'src/calc/__init__.py': 'def add(a, b):\n    return a + b\n',
      'tests/test_add.py': 'import calc\n\nassert calc.add(1, 2) == 3\n',
    },
    agent: 'cue called; sed -i s/+/-/ src/calc/__init__.py',
    settings: { suite, limits },
    tasks: [refactoring],
  });
  const venv = `${repo.dir}/venv`;
  execFileSync('python3', ['-m', 'venv', '--without-pip', venv]);
  const site = execFileSync(`${venv}/bin/python`, ['-c', 'import site; print(site.getsitepackages()[0])']);
  cpSync(`${repo.root}/src`, String(site).trim(), { recursive: true });
  repo.env.PATH = `${venv}/bin:${repo.env.PATH}`;
  return repo;
}

test.skipIf(lacks('python3'))('a run is refused where the suite imports an installed copy of the project', async () => {
  const repo = pythonProject('PYTHONPATH=. python3 -B tests/test_add.py');
  const { exitCode } = await repo.night();

  expect(repo.story).toEqual(['a fault/setup']);
  expect(repo.log[0].detail).toMatch(/uses calc from .*site-packages\/calc.*pip install -e/);
  expect([exitCode, repo.cues('called')]).toEqual([1, []]);
});

test.skipIf(lacks('python3'))('an installed copy that the suite does not use stops nothing', async () => {
  const repo = pythonProject('PYTHONPATH=src python3 tests/test_add.py');
  await repo.night();

  expect(repo.story).toEqual(['a failed/suite_failed']);
});

test.for([
  ['a package on NODE_PATH', `node -e "require('calc')"`, 'calc/index.js'],
  ['a program on PATH', 'calc', 'calc/calc'],
])('a run is refused where the suite uses %s in place of the checkout', async ([, suite, copy]) => {
  const files = { 'package.json': '{ "name": "calc", "bin": "calc" }', 'index.js': '', calc: '#!/bin/sh\n' };
  const sandbox = { kind: 'none', env: ['NODE_PATH'] };
  const repo = repository({ files, settings: { suite, sandbox, limits }, tasks: ['a'] });
  repo.write(Object.fromEntries(Object.entries(files).map(([path, text]) => [`../global/calc/${path}`, text])), 0o755);
  Object.assign(repo.env, { NODE_PATH: `${repo.dir}/global`, PATH: `${repo.dir}/global/calc:${repo.env.PATH}` });
  await repo.night();

  expect(repo.story).toEqual(['a fault/setup']);
  expect(repo.log[0].detail).toContain(`/global/${copy} and not from the checkout`);
});
