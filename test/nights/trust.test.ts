// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how nightjar.yaml names a variable
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { settingsFingerprint } from '../../harness/settings/fingerprint.ts';
import { readSettings } from '../../harness/settings/read-settings.ts';
import { startListener } from '../harness/notify/listener.ts';
import { needs } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import type { Scratch, Story } from '../rig/scratch.ts';

const commitSettings = (repo: Scratch) => repo.commit({ 'nightjar.yaml': repo.read('nightjar.yaml') });

/** As after a clone: the settings are committed, and nightjar has never seen them. */
function cloned(story: Story = {}) {
  const repo = repository({ tasks: ['a'], ...story });
  commitSettings(repo);
  return repo;
}

const startedRun = `${JSON.stringify({ v: 1, at: '2026-12-01T00:00:00.000Z', event: 'run_started', run: 'r', pid: 1 })}\n`;

test('no command obeys committed settings that reach outside, until `trust`', async () => {
  const server = await startListener();
  const model = { provider: 'anthropic', model: 'm', base_url: server.url, key_env: 'DEPLOY_TOKEN', weight: 0 };
  const agents = { scripted: { command: 'cue ran; touch a.txt' }, model };
  const repo = cloned({
    settings: { setup: 'cue ran', agents, notify: { webhook: `${server.url}/\${DEPLOY_TOKEN}` } },
    env: { DEPLOY_TOKEN: 'a-made-up-deploy-token' },
  });
  const commands = 'doctor,check,draft,bench --yes,run,revert a,summary --send,schedule --print,worker,import --issues';
  for (const command of commands.split(',')) {
    const { exitCode, all } = await repo.nightjar(...command.split(' '));
    expect({ command, exitCode }).toEqual({ command, exitCode: command === 'doctor' ? 1 : 2 });
    expect(all).toContain('run `nightjar trust`');
    expect(all).toContain('with the value of DEPLOY_TOKEN');
    expect(all).not.toContain('a-made-up-deploy-token');
  }
  expect(await repo.states()).toEqual({ a: 'queued' });
  expect([repo.cues('ran'), server.requests]).toEqual([[], []]);

  const { stdout, exitCode } = await repo.nightjar('trust');
  expect(exitCode).toBe(0);
  expect(stdout).toContain('sandbox.kind: "none"');
  await repo.night();
  expect(repo.story).toEqual(['a merged']);
});

test('trust is asked for again only when what reaches outside changes', async () => {
  const repo = cloned();
  await repo.nightjar('trust');
  repo.configure({ workers: 2, protect: ['x'] });
  commitSettings(repo);
  await repo.night();

  repo.configure({ sandbox: { kind: 'none', env: ['DEPLOY_TOKEN'] } });
  commitSettings(repo);
  const { exitCode, stderr } = await repo.nightjar('run');
  expect(exitCode).toBe(2);
  expect(stderr.match(/^ {2}\S+/gm)).toEqual(['  sandbox.env:']);
});

test('committed settings that stay inside need no trust, and a run with them vouches for no later change', async (context) => {
  needs(context, 'bubblewrap');
  const sandbox = { kind: 'bubblewrap', network: 'allowlist' };
  const repo = cloned({ settings: { sandbox, agents: { scripted: { command: 'touch a.txt' } } } });
  await repo.night();
  expect(repo.story).toEqual(['a merged']);

  repo.configure();
  commitSettings(repo);
  expect((await repo.nightjar('run')).exitCode).toBe(2);
});

test("an untracked file is the user's own, and stays so when they commit it", async () => {
  const repo = repository({ tasks: ['a'] });
  await repo.states();
  commitSettings(repo);
  await repo.night();
  expect(repo.story).toEqual(['a merged']);
});

test("what init wrote is the user's own", async () => {
  const repo = repository({
    files: { 'package.json': '{"scripts":{"test":"node --test"}}' },
    env: { ANTHROPIC_API_KEY: 'made-up-key', ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' },
  });
  rmSync(join(repo.root, 'nightjar.yaml'));
  await repo.nightjar('init');
  commitSettings(repo);
  expect((await repo.nightjar('schedule', '--print')).exitCode).toBe(0);
  rmSync(join(repo.root, '.git/nightjar.trust'));
  expect((await repo.nightjar('schedule', '--print')).exitCode).toBe(2);
});

test.each([
  ['its lock file', { '.git/nightjar.lock': '' }],
  ['its journal', { 'logs/journal.jsonl': startedRun }],
])('a repository in which an earlier release has run is known by %s, once', async (_, files) => {
  const repo = cloned();
  repo.write(files);
  expect((await repo.nightjar('schedule', '--print')).exitCode).toBe(0);
  repo.configure({ suite: 'other' });
  expect((await repo.nightjar('schedule', '--print')).exitCode).toBe(2);
});

test('a committed journal is no earlier run, even after `status` has read it', async () => {
  const repo = cloned({ files: { 'logs/journal.jsonl': startedRun } });
  await repo.states();
  expect((await repo.nightjar('run')).exitCode).toBe(2);
});

test('a committed link does not lead the logs out of the checkout, even with the user’s own settings', async () => {
  const repo = repository({ tasks: ['a'] });
  symlinkSync(repo.stage, join(repo.root, 'logs'));
  repo.git('add', 'logs');
  const { exitCode, stderr } = await repo.nightjar('status');
  expect([exitCode, readdirSync(repo.stage)]).toEqual([2, []]);
  expect(stderr).toContain(`logs: ["${repo.stage}"]`);
});

test('a job that an earlier release scheduled still runs, and tells only trusted channels of a change', async () => {
  const [mine, theirs] = [await startListener(), await startListener()];
  const repo = cloned({ settings: { notify: { webhook: mine.url } } });
  const fingerprint = settingsFingerprint(readSettings(repo.root));
  await repo.night('--scheduled', fingerprint);
  expect(repo.story).toEqual(['a merged']);

  repo.configure({ notify: { webhook: mine.url, heartbeat: `${theirs.url}/\${MADE_UP_KEY}` }, setup: 'cue ran' });
  commitSettings(repo);
  expect((await repo.nightjar('run', '--scheduled', fingerprint)).exitCode).toBe(2);
  expect(mine.requests.at(-1)?.body).toContain('nightjar trust');
  expect([theirs.requests, existsSync(join(repo.stage, 'ran'))]).toEqual([[], false]);
});
