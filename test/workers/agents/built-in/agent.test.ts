import { describe, expect, test } from 'vitest';
import { Loop } from '../../../../workers/agents/built-in/loop.ts';
import { readOnlyTools } from '../../../../workers/agents/built-in/tools/tool-sets.ts';
import { agentRig } from '../../../rig/built-in-agent.ts';
import { apis, call, inOrder, madeUpKey } from '../../../rig/scripted-model.ts';

describe.each(apis)('over %s', (api) => {
  test('it reads, edits, writes and runs, and pays for each reply', async () => {
    const usage = { input: 100, output: 10, cache_read: 1000 };
    const script = inOrder(
      { thinking: 'First a look.', text: 'Looking.', ...call('read', { path: 'a.txt' }), usage },
      {
        calls: [
          { name: 'edit', arguments: { path: 'a.txt', old: 'one', new: 'twö' } },
          { name: 'write', arguments: { path: 'new/b.txt', content: 'three\n' } },
        ],
        usage,
      },
      { ...call('bash', { command: 'cat a.txt new/b.txt; exit 3' }), usage },
      { text: 'All done.', usage },
    );
    const price = { input: 10, output: 100, cache_read: 1 };
    const rig = await agentRig(script, { api, files: { 'a.txt': 'one\n' }, spec: { price } });

    expect(await rig.work()).toEqual({ kind: 'finished', words: 'All done.' });
    expect(rig.requests.at(-1)?.results).toEqual([
      '1\tone',
      'Edited a.txt at line 1.',
      'Wrote new/b.txt.',
      'twö\nthree\n[exit 3]',
    ]);
    expect(rig.context.meter.total.tokens).toEqual({ input: 400, output: 40, cache_read: 4000, cache_write: 0 });
    expect(rig.context.meter.total.cost).toBeCloseTo(0.012, 9);
  });

  test('a repair round continues the conversation, even after giving up in mid-reply', async () => {
    const calls = [
      { name: 'give_up', arguments: { reason: 'The spec contradicts the test.' } },
      { name: 'write', arguments: { path: 'late.txt', content: '' } },
    ];
    const rig = await agentRig(inOrder({ calls }), { api });

    expect(await rig.work()).toEqual({ kind: 'gave_up', reason: 'The spec contradicts the test.' });
    await expect(rig.file('late.txt')).rejects.toThrow('ENOENT');
    expect(await rig.work({ number: 2, prompt: 'All of it.', followUp: 'The news.' })).toMatchObject({
      words: 'Done.',
    });
    expect(rig.requests[1]).toMatchObject({ turns: 1, texts: ['The task.', 'The news.'] });
  });

  test('a call that was cut off does not run', async () => {
    const cut = { ...call('write', '{"path":"a.txt","content":"half of the'), stop: 'cut_off' as const };
    const rig = await agentRig(inOrder(cut), { api, files: { 'a.txt': 'whole' } });

    expect(await rig.work()).toMatchObject({ kind: 'finished' });
    expect(await rig.file('a.txt')).toBe('whole');
    expect(rig.requests[1]?.texts[1]).toContain('cut off');
  });

  test('nor does one whose provider did not say that it was cut off', async () => {
    const rig = await agentRig(inOrder(call('bash', '{"command":"touch made", "timeout": 1')), { api });

    await rig.work();
    expect(rig.requests[1]?.results[0]).toContain('arguments are cut off');
    await expect(rig.file('made')).rejects.toThrow('ENOENT');
  });

  test('a call written as prose runs, and its result goes back as text', async () => {
    const text = '<tool_call>{"name":"bash","arguments":{"command":"echo hello"}}</tool_call>';
    const rig = await agentRig(inOrder({ text }), { api });

    expect(await rig.work()).toEqual({ kind: 'finished', words: 'Done.' });
    expect(rig.requests[1]).toMatchObject({ results: [], texts: ['The task.', 'Result of bash:\nhello\n[exit 0]'] });
  });

  test('a refusal is giving up', async () => {
    const rig = await agentRig(inOrder({ text: 'No.', stop: 'refused' }), { api });
    expect(await rig.work()).toEqual({ kind: 'gave_up', reason: 'The model declined to go on. No.' });
  });
});

test('prose beside a real call is only prose', async () => {
  const text = '<tool_call>{"name":"bash","arguments":{"command":"touch quoted"}}</tool_call>';
  const rig = await agentRig(inOrder({ text, ...call('bash', { command: 'touch real' }) }));

  await rig.work();
  expect(await rig.file('real')).toBe('');
  await expect(rig.file('quoted')).rejects.toThrow('ENOENT');
});

test('an agent that is first called in a later round gets the whole prompt', async () => {
  const rig = await agentRig(inOrder());
  await rig.work({ number: 3, prompt: 'All of it.', followUp: 'The news.' });
  expect(rig.requests[0]?.texts).toEqual(['All of it.']);
});

test('the key is not in the sandbox, and a secret reaches neither the model nor the transcript', async () => {
  const secret = 'pass"word\\with-escapes';
  const script = inOrder(call('bash', { command: 'env | grep -c SCRIPTED_KEY' }), call('read', { path: '.env' }), {
    text: `It is ${secret}.`,
  });
  const rig = await agentRig(script, {
    files: { '.env': `A=${secret}\nB=${madeUpKey}` },
    secrets: [secret, madeUpKey],
  });

  expect(await rig.work({ prompt: `Use ${secret}.` })).toEqual({ kind: 'finished', words: 'It is [redacted].' });
  expect(rig.requests.at(-1)).toMatchObject({
    texts: ['Use [redacted].'],
    results: ['0\n[exit 1]', '1\tA=[redacted]\n2\tB=[redacted]'],
  });
  const transcript = await rig.transcript();
  expect(transcript).not.toMatch(/with-escapes|made-up/);
  const types = transcript
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).type);
  expect(types.join(' ')).toBe('conversation user assistant tool assistant tool assistant end');
});

test('setup is on offer only where the project has one', async () => {
  const without = await agentRig(inOrder());
  await without.work();
  expect(without.requests[0]?.tools).not.toContain('setup');

  const rig = await agentRig(inOrder(call('setup')), { setup: 'echo installed' });
  await rig.work();
  expect(rig.requests[1]?.results).toEqual(['installed\n[exit 0]']);
});

test('AGENTS.md is in the prompt, and a skill is listed until it is read', async () => {
  const skill = '.agents/skills/release/SKILL.md';
  const files = {
    [skill]: '---\nname: release\ndescription: >\n  How to cut\n  a release\n---\nFirst bump the version.',
    '.claude/skills/lint/SKILL.md': '---\n: [broken\n---\n# Fixing lint\nRun the fixer.',
    '.claude/skills/notes.txt': 'Not a skill.',
  };
  const rig = await agentRig(inOrder(call('read', { path: skill })), { files });
  rig.context.instructions = [{ path: 'AGENTS.md', text: 'Indent with tabs.' }];

  await rig.work();
  const system = rig.requests[0]?.system;
  expect(system).toContain('Indent with tabs.');
  expect(system).toContain(`- ${skill}: How to cut a release\n- .claude/skills/lint/SKILL.md: Fixing lint`);
  expect(system).not.toMatch(/bump the version|notes\.txt/);
  expect(rig.requests[1]?.results[0]).toContain('First bump the version.');
});

test('with read-only tools the same loop can look but not touch', async () => {
  const script = inOrder(call('write', { path: 'a.txt', content: '' }), call('read', { path: 'a.txt' }), {
    text: 'Fine.',
  });
  const rig = await agentRig(script, { files: { 'a.txt': 'one' } });
  const role = { system: 'Review.', tools: readOnlyTools, transcript: 'review.jsonl' };
  const loop = await Loop.open(rig.spec, rig.context, role);

  expect(await loop.run({ number: 1, prompt: 'A diff.', timeLeft: 3_600_000 })).toEqual({
    kind: 'finished',
    words: 'Fine.',
  });
  expect(rig.requests.at(-1)).toMatchObject({
    system: 'Review.',
    results: ['There is no tool write. Use search, read, recall.', '1\tone'],
  });
});
