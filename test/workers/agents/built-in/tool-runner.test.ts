import { readdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { countedLines, toolRig } from '../../../rig/built-in-agent.ts';
import { needs } from '../../../rig/needs.ts';
import { madeUpKey } from '../../../rig/scripted-model.ts';

describe.for(['none', 'bubblewrap'] as const)('in a sandbox of kind %s', (kind) => {
  beforeEach((context) => needs(context, kind));

  test('no path leads out of the workspace', async () => {
    const { use, context } = await toolRig({ 'src/a.txt': 'inside' }, { kind });
    const outside = dirname(context.hostWorkspace);
    await writeFile(join(outside, 'private.txt'), 'private');
    const links = { up: '..', 'file.txt': join(outside, 'private.txt'), dangling: '../made.txt', loop: 'loop' };
    for (const [name, target] of Object.entries(links)) await symlink(target, join(context.hostWorkspace, name));

    const paths = [
      '../private.txt',
      'src/../../private.txt',
      'missing/../up/private.txt',
      join(outside, 'private.txt'),
    ];
    for (const path of [...paths, `${context.sandbox.workspace}-other/a`, ...Object.keys(links)]) {
      const refusal = `${path} does not lead to a place inside the workspace.`;
      expect(await use('read', { path })).toBe(refusal);
      expect(await use('write', { path, content: 'changed' })).toBe(refusal);
      expect(await use('search', { path, query: 'private' })).toBe(refusal);
    }
    expect(await use('search', { query: 'private' })).toBe('Nothing matches private.');
    expect(await readdir(outside)).not.toContain('made.txt');
  });

  test('links and absolute paths that stay inside lead to the same file', async () => {
    const { use, file, context } = await toolRig({ 'src/a.txt': 'one' }, { kind });
    await use('bash', { command: 'ln -s "$PWD/src" absolute; ln -s src/a.txt relative' });

    expect(await use('read', { path: `${context.sandbox.workspace}/absolute/a.txt` })).toBe('1\tone');
    expect(await use('edit', { path: 'relative', old: 'one', new: 'two' })).toBe('Edited src/a.txt at line 1.');
    expect(await file('src/a.txt')).toBe('two');
  });
});

test("a file's name is only a name", async () => {
  const { use, file } = await toolRig({});
  for (const path of ['-n', '$(touch made) "x" *', '-dir/é b']) {
    await use('write', { path, content: 'text' });
    expect(await file(path)).toBe('text');
    expect(await use('read', { path, again: true })).toBe('1\ttext');
  }
  await expect(file('made')).rejects.toThrow('ENOENT');
});

test('arguments with only one possible meaning are repaired', async () => {
  const { use } = await toolRig({ a: countedLines(2) });
  const slips = [
    '{"file_path":"a","start_line":"2","to":null,"again":"true"}',
    '{"path":"a","from":2,"again":true,}',
    '```json\n{"path":"a","from":2,"again":true}\n```',
    JSON.stringify('{"path":"a","from":2,"again":true}'),
    '{"arguments":{"path":"a","from":2,"again":true}}',
  ];
  for (const slip of slips) expect(await use('functions.Read', slip)).toBe('2\tline 2');
  expect(await use('bash', '{"command":"echo \\"a,}\\"\necho b"}')).toBe('a,}\nb\n[exit 0]');
});

test('others are refused with the cause', async () => {
  const { use } = await toolRig({});
  expect(await use('read', '{"path":"a')).toContain('cut off');
  expect(await use('read', '["a"]')).toContain('not a JSON object');
  expect(await use('read', {})).toMatch(/^path: .*expected string/);
  expect(await use('read', { path: 'a', from: 'top' })).toMatch(/^from: .*expected number/);
  expect(await use('read', { path: 'a\0b' })).toBe('path: has a NUL character');
  expect(await use('give_up', { reason: ' ' })).toMatch(/^reason: /);
});

test('a long result keeps its start, its end and the failure between them, and the rest can be recalled', async () => {
  const { use } = await toolRig({});
  const shown = await use('bash', {
    command: "seq -f 'ok %g' 3000; echo 'not ok: sum'; echo '  got 5'; seq -f 'ok %g' 3001 6000",
  });

  expect(shown.length).toBeLessThan(6500);
  expect(shown).toMatch(
    /^1\tok 1\n.*cut\]\n3001\tnot ok: sum\n3002\t {2}got 5\n.*cut\]\n.*ok 6000\n.*exit 0.*result 1/s,
  );
  expect(await use('recall', { result: 1, from: 1500, to: 1501 })).toBe('1500\tok 1500\n1501\tok 1501');
  expect(await use('recall', { result: 1, find: 'OK 4444' })).toBe('4446\tok 4444');
  expect(await use('recall', { result: 1 })).toMatch(/\[More from line \d+\]$/);
  expect(await use('recall', { result: 2 })).toBe('There is no result 2.');
});

test('one endless line is cut too, and none of it is lost', async () => {
  const { use } = await toolRig({});
  const shown = await use('bash', { command: "printf '%020000d-needle-%020000d' 0 0" });
  expect(shown.length).toBeLessThan(6500);
  expect(await use('recall', { result: 1, find: 'needle' })).toContain('-needle-');
});

test('clipping a line leaves no half of a secret', async () => {
  const { use } = await toolRig({ a: `${'x'.repeat(990)}${madeUpKey}\nword ${'x'.repeat(145)}${madeUpKey}` });
  expect(await use('read', { path: 'a' })).not.toContain('sk-made');
  expect(await use('search', { query: 'word' })).not.toContain('sk-made');
});

test('a command that could not be read, as in an image without cat, does not pass for one that ran', async () => {
  const { use, context } = await toolRig({});
  await use('bash', { command: 'mkdir bin; ln -s /bin/sh bin/sh' });
  const { sandbox } = context;
  const { run } = sandbox;
  sandbox.run = (command) => run({ ...command, env: { PATH: `${sandbox.workspace}/bin` } });

  expect(await use('bash', { command: 'true' })).toMatch(/cat: .*not found\n\[exit 127\]$/);
});

test('a command may be of any length, has no input, and ends at its timeout', async () => {
  const { use } = await toolRig({});
  expect(await use('bash', { command: `x=${'x'.repeat(300_000)}; cat; echo \${#x}` })).toBe('300000\n[exit 0]');
  expect(await use('bash', { command: 'sleep 600', timeout: 0.1 })).toBe('[stopped: out of time]');
});
