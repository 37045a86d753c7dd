// The promises of `Git` hold for commands that go through simple-git.
import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../../workers/git/git.ts';
import { Fault } from '../../../workers/protocol/faults.ts';
import { repository, until } from '../../rig/night.ts';

const listRemote = (client) => client.listRemote(['--', 'host.invalid:project']);
const ps = (column: string, pid: string | number) =>
  execFileSync('sh', ['-c', `ps -o ${column}= -p ${pid} || true`], { encoding: 'utf8' }).trim();

/** git runs this script in place of ssh, so nothing is contacted. */
function withSsh(script: string) {
  const repo = repository();
  repo.write({ '../ssh': `#!/bin/sh\n${repo.script(script)}\n` }, 0o755);
  const env = { ...repo.env, GIT_SSH_COMMAND: `${repo.dir}/ssh`, GIT_SSH_VARIANT: 'simple' };
  return { repo, git: new Git(repo.root, env) };
}

test("ssh runs outside our session, where it has no terminal to prompt on, and with the user's variables", async () => {
  const { git } = withSsh('echo "group $(ps -o pgid= -p $$) prompt $GIT_TERMINAL_PROMPT" >&2; exit 1');
  const { failure } = await git.tryCall(listRemote);
  const [, group, prompt] = /group +(\d+) prompt (\d)/.exec(failure);
  expect(group).not.toBe(ps('pgid', process.pid));
  expect(prompt).toBe('0');
});

test('an abort ends a silent remote, and its ssh', async () => {
  const { repo, git } = withSsh('echo $$ >> "$STAGE/pid"; exec sleep 100');
  const controller = new AbortController();
  const listing = git.tryCall(listRemote, controller.signal);
  await until(() => repo.cues('pid').length > 0);
  controller.abort(new Error('stopped'));
  await expect(listing).rejects.toThrow('stopped');
  expect(ps('stat', repo.cues('pid')[0])).toMatch(/^(Z.*)?$/);
});

test('a failure that prints nothing is a fault, and so is a git that cannot start', async () => {
  const { root, env } = repository();
  const missingRef = (client) => client.revparse(['--quiet', '--verify', 'missing']);
  await expect(new Git(root, env).call(missingRef)).rejects.toThrow('git rev-parse failed: it ended with 1');
  await expect(new Git(root, { PATH: root }).tryCall(missingRef)).rejects.toThrow(Fault);
  await expect(new Git(`${root}/gone`, env).tryCall(missingRef)).rejects.toThrow(Fault);
});

test("the user's settings from the environment apply, and ours override them", async () => {
  const { root, env } = repository();
  const own = {
    GIT_CONFIG_PARAMETERS: "'core.hookspath=mine'",
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'credential.helper',
    GIT_CONFIG_VALUE_0: 'made-up',
  };
  for (const [name, value] of Object.entries(own)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const git = new Git(root, { ...env, ...own }, ['filter.My Filter.v2.clean=', 'hook.Mine.enabled=false']);
  const setting = async (key) => (await git.call((client) => client.getConfig(key))).value;
  expect(await setting('credential.helper')).toBe('made-up');
  expect(await setting('core.hookspath')).toBe('/dev/null');
});
