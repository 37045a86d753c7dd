// A project as a new user meets it: `init`, and no edit but the agent.
import { execSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { repository } from './night.ts';
import { stacks } from './stacks.ts';

/** `agent` takes the place of the one that `init` chose. */
export async function initialised(files: Record<string, string>, agent: object, env = {}, prepare?: string) {
  // The tests' own HOME has no toolchains.
  const { RUSTUP_HOME = join(homedir(), '.rustup'), PYENV_ROOT = join(homedir(), '.pyenv') } = process.env;
  const repo = repository({
    files,
    env: { DOCKER_HOST: 'unix:///dev/null/no-engine', RUSTUP_HOME, PYENV_ROOT, ...env },
  });
  rmSync(join(repo.root, 'nightjar.yaml'));
  if (prepare) {
    execSync(prepare, { cwd: repo.root, env: repo.env, stdio: 'pipe' });
    repo.git('add', '--all');
    repo.git('commit', '--quiet', '--allow-empty', '--message', 'Prepare');
  }
  const { exitCode, all } = await repo.nightjar('init', '--no-trial');
  expect(exitCode, all).toBe(0);
  const settings = parse(repo.read('nightjar.yaml'));
  repo.write({ 'nightjar.yaml': stringify({ ...settings, agents: { [Object.keys(settings.agents)[0]]: agent } }) });
  return repo;
}

export async function firstNight(program: keyof typeof stacks) {
  const { files, given, fix } = stacks[program];
  const repo = await initialised(files, { command: fix });
  repo.write(given);
  const { test } = parse(repo.read('tasks/example.yaml'));
  await repo.nightjar('add', 'two', '--spec', 'Add two, which is 2.', '--test', test, '--given', Object.keys(given)[0]);
  const checked = await repo.nightjar('check');
  expect(checked.all).toContain('0 problems, 0 warnings');
  const { all } = await repo.night();
  expect(repo.story, all).toEqual(['two merged']);
  expect(repo.log[0].tests?.passed, all).toBeGreaterThan(0);
}
