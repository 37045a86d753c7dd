import { beforeEach, expect, test } from 'vitest';
import type { Script } from '../../../../harness/demo/scripted-model/script.ts';
import { readSettings } from '../../../../harness/settings/read-settings.ts';
import { secret } from '../../../rig/audit.ts';
import { installed, nightAfterInit } from '../../../rig/init-program.ts';
import { needsPrograms, programs, say } from '../../../rig/programs.ts';

beforeEach(needsPrograms);

function doesTheTask(name: string): Script {
  return ({ texts, results, body }) => {
    const isTask = texts.join().includes('a.txt') && (name === 'codex' || body.tools?.length);
    return isTask && results.length === 0 ? installed[name].run('touch a.txt') : say('OK');
  };
}

const agentRow = ({ stdout }) => /^(\w+) +agent \w+ +(.*)/m.exec(stdout)?.slice(1).join(': ') ?? stdout;

test.each(Object.keys(installed))('%s answers doctor, does a task, and asks for no other host', async (name) => {
  const { repo, written, requests, nightjar, run } = await nightAfterInit(name, doesTheTask(name));
  expect([Object.keys(written.agents), readSettings(repo.root).sandbox.network]).toEqual([[name], 'allowlist']);
  const { all } = await run();
  expect(repo.story, all).toEqual(['a merged']);
  expect(repo.log[0].blocked_hosts).toBeUndefined();
  expect(all).not.toContain('allow:');

  const before = requests.length;
  expect(agentRow(await nightjar('doctor'))).toMatch(/^ok: .*It answered a prompt/);
  expect(requests.length).toBeGreaterThan(before);
});

test("Qwen Code is given the user's model, and doctor finds that the server lacks it", async () => {
  const script: Script = ({ model }) => ({ error: { status: 404, message: `There is no ${model}.` } });
  const { nightjar } = await nightAfterInit('qwen', script, { env: { OPENAI_MODEL: 'made-up:7b' } });
  expect(agentRow(await nightjar('doctor'))).toMatch(/^problem: .*not found.*There is no made-up:7b/);
});

test('Gemini CLI starts the MCP servers', async () => {
  const settings = { mcp: { every: { command: `${programs}/mcp-server-everything` } } };
  const { repo, requests, run } = await nightAfterInit('gemini', doesTheTask('gemini'), { settings });
  await run();
  expect(repo.story).toEqual(['a merged']);
  expect(JSON.stringify(requests[0].body.tools)).toContain('every_echo');
});

test('Gemini CLI holds a placeholder, and its requests are counted and end at the limit', async () => {
  const script: Script = ({ turns }) => ({
    ...installed.gemini.run('echo "key=$GEMINI_API_KEY" | rev'),
    usage: { input: turns === 0 ? 10 : 200_000, output: 1 },
  });
  const settings = { limits: { run_cost: 0.01 } };
  const { repo, requests, run } = await nightAfterInit('gemini', script, { settings });
  const { all } = await run();

  expect(repo.log, all).toMatchObject([{ reason: 'stopped', detail: expect.stringContaining('limits.run_cost') }]);
  expect(repo.log[0].estimated).toBeUndefined();
  expect(requests.map(({ headers }) => headers['x-goog-api-key'])).toEqual([secret, secret]);
  // Written backwards, a key would pass the redaction.
  const seen = [...requests[1].results.join()].reverse().join('');
  expect(seen).toMatch(/key=[\w-]{9}/);
  expect(seen).not.toContain(secret);
});

test('Gemini CLI works behind the gateway as a plain command too', async () => {
  const settings = { agents: { gemini: { command: 'gemini --yolo --skip-trust', key_env: 'GEMINI_API_KEY' } } };
  const { repo, run } = await nightAfterInit('gemini', doesTheTask('gemini'), { settings });
  const { all } = await run();
  expect(repo.story, all).toEqual(['a merged']);
  expect(repo.log[0].cost).toBeGreaterThan(0);
});

test('a key that Google refuses stops Gemini CLI, and is no crash', async () => {
  const error = { status: 400, code: 'INVALID_ARGUMENT', message: 'API key not valid. Please pass a valid API key.' };
  const { repo, run } = await nightAfterInit('gemini', () => ({ error }));
  await run();
  expect(repo.log).toMatchObject([
    { reason: 'auth', detail: expect.stringMatching(/not valid.*check GEMINI_API_KEY/) },
  ]);
});
