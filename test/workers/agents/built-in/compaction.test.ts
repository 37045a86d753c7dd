import { expect, test } from 'vitest';
import { summaryRequest } from '../../../../workers/agents/built-in/prompts.ts';
import { agentRig } from '../../../rig/built-in-agent.ts';
import { apis, call, inOrder } from '../../../rig/scripted-model.ts';

const prompt = 'The spec,\n  with its own   spacing.';
const files = { 'a.txt': 'one\n' };
const read = call('read', { path: 'a.txt' });
const tooLong = { error: { status: 413 } };

test.each(apis)('near the window, %s goes on from the spec and a summary', async (api) => {
  const script = inOrder(
    read,
    { ...call('bash', { command: 'echo a clue' }), usage: { cache_read: 80_000 } },
    { text: 'My notes.' },
    call('edit', { path: 'a.txt', old: 'one', new: 'two' }),
    read,
    call('recall', { result: 1, find: 'clue' }),
  );
  const rig = await agentRig(script, { api, files, spec: { context: 100_000 } });

  expect(await rig.work({ prompt })).toEqual({ kind: 'finished', words: 'Done.' });
  const [first, , asked, fresh] = rig.requests;
  expect(asked?.texts).toEqual([prompt, summaryRequest]);
  expect(fresh).toMatchObject({ turns: 0, system: first?.system, texts: [expect.stringMatching(/My notes\.$/)] });
  expect(fresh?.texts[0]?.startsWith(prompt)).toBe(true);
  // What was read in the old conversation is not in the new one.
  expect(rig.requests.at(-1)?.results).toEqual([
    'Read a.txt before you edit it.',
    '1\tone',
    expect.stringContaining('\ta clue'),
  ]);
  expect((await rig.transcript()).match(/"type":"conversation"/g)).toHaveLength(2);
});

test('when the window turns out smaller than we were told, the last steps stand in for a summary', async () => {
  const rig = await agentRig(inOrder(call('bash', { command: 'echo a clue' }), tooLong));

  expect(await rig.work({ prompt })).toMatchObject({ kind: 'finished' });
  expect(rig.requests[2]).toMatchObject({ turns: 0, texts: [expect.stringMatching(/a clue\n\[exit 0\]$/)] });
});

test('a prompt that fills most of the window does not start a new conversation at every step', async () => {
  const usage = { input: 80_000 };
  const rig = await agentRig(inOrder({ ...read, usage }, { ...read, usage }), { files, spec: { context: 100_000 } });

  await rig.work();
  expect(rig.requests.map(({ turns }) => turns)).toEqual([0, 1, 2]);
  expect(rig.requests.at(-1)?.texts).toEqual(['The task.']);
});

test('a prompt that does not fit at all ends the round', async () => {
  const rig = await agentRig(() => tooLong);
  expect(await rig.work()).toEqual({ kind: 'budget', reached: { limit: 'context' } });
  expect(rig.requests).toHaveLength(1);
});
