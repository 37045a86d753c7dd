// The built-in agent against servers that limit, overload, cut and miscount.
import { expect, test } from 'vitest';
import type { Script } from '../../../../harness/demo/scripted-model/script.ts';
import { agentRig } from '../../../rig/built-in-agent.ts';
import { apis, call, inOrder, overloaded, rateLimited, withBursts } from '../../../rig/scripted-model.ts';

function takes(count: number): Script {
  return ({ turns }) => (turns < count ? call('search', { query: `word${turns}` }) : { text: 'Done.' });
}

test.each(apis)('over %s, one conversation outlasts bursts of 429 and 529', async (api) => {
  const limited = withBursts(takes(9), { after: 6, length: 1, error: rateLimited(1) });
  const script = withBursts(limited, { after: 8, length: 3, error: overloaded });
  const rig = await agentRig(script, { api, limits: { provider_wait: 30_000 } });
  const [start, startOnItsClock] = [performance.now(), rig.context.clock.now()];

  expect(await rig.work()).toEqual({ kind: 'finished', words: 'Done.' });
  expect(rig.requests.map(({ turns }) => turns)).toEqual([0, 1, 2, 3, 4, 5, 6, 6, 7, 7, 7, 7, 8, 9]);
  const uncounted = performance.now() - start - (rig.context.clock.now() - startOnItsClock);
  expect(uncounted).toBeGreaterThan(1000);
});

test('what was sent before does not count again, where the server reports nothing as cached', async () => {
  const script: Script = async (request) => ({
    ...(await takes(30)(request)),
    usage: { input: 2000 + 100 * request.turns, output: 10 },
  });
  const work = async (attempt_tokens: number) =>
    (await agentRig(script, { api: 'chat', limits: { attempt_tokens } })).work();
  expect(await work(6000)).toMatchObject({ kind: 'finished' });
  expect(await work(4000)).toMatchObject({ kind: 'budget' });
});

test('a server that cuts the prompt to a small window is named, and the task is not blamed', async () => {
  const rig = await agentRig(() => ({ text: 'Done.', usage: { input: 4096 } }), { api: 'chat' });
  await expect(rig.work({ prompt: 'word '.repeat(6000) })).rejects.toMatchObject({
    outcome: { reason: 'auth', message: expect.stringMatching(/read at most 4096 .*OLLAMA_CONTEXT_LENGTH/) },
  });
});

test('with a usable window, the reply to a cut prompt is dropped and the agent goes on from notes', async () => {
  const usage = { input: 9000 };
  const script = inOrder(
    { ...call('read', { path: 'a.txt' }), usage },
    { text: 'From half a prompt.', usage },
    { text: 'Done.', usage },
  );
  const rig = await agentRig(script, { api: 'chat', files: { 'a.txt': `${'a '.repeat(50)}\n`.repeat(100) } });
  const remarks: string[] = [];
  rig.context.remark = (text) => remarks.push(text);

  expect(await rig.work()).toEqual({ kind: 'finished', words: 'Done.' });
  expect(rig.requests.map(({ turns }) => turns)).toEqual([0, 1, 0]);
  expect(remarks).toEqual([expect.stringContaining('cut the prompt')]);
});

test("no escape reaches the model: a command's colours go, and a file's can still be edited", async () => {
  const script = inOrder(
    call('bash', { command: String.raw`seq 9000; printf '\033[31m1 \033[1mfailed\033[0m\n'; seq 9000` }),
    call('recall', { result: 1, find: '1 failed' }),
    call('read', { path: 'a.txt' }),
    call('edit', { path: 'a.txt', old: '␛[31m', new: '␛[32m' }),
  );
  const rig = await agentRig(script, { files: { 'a.txt': '\x1b[31mred\n' } });
  await rig.work();

  expect(JSON.stringify(rig.requests)).not.toContain('\\u001b');
  expect(rig.requests.at(-1)?.results[1]).toContain('\t1 failed');
  expect(await rig.file('a.txt')).toBe('\x1b[32mred\n');
});
