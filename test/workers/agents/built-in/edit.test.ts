import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replace } from '../../../../workers/agents/built-in/tools/edit.ts';
import { toolRig } from '../../../rig/built-in-agent.ts';

test('an edit needs a file that was read and has not changed since', async () => {
  const { use, file } = await toolRig({ a: 'one\n' });
  const edit = { path: 'a', old: 'one', new: 'two' };
  expect(await use('edit', edit)).toBe('Read a before you edit it.');
  await use('read', { path: 'a' });
  await use('bash', { command: 'echo more >> a' });
  expect(await use('edit', edit)).toContain('has changed since you read it');
  expect(await file('a')).toBe('one\nmore\n');

  await use('read', { path: 'a' });
  await use('edit', edit);
  await use('edit', { path: 'a', old: 'more', new: "$& $' $1" });
  expect(await file('a')).toBe("two\n$& $' $1\n");
});

test("it keeps line endings, the byte order mark and the file's mode", async () => {
  const { use, file } = await toolRig({ a: '\uFEFFone\r\ntwo\r\nthree\nfour' });
  await use('bash', { command: 'chmod +x a' });
  await use('read', { path: 'a' });
  await use('edit', { path: 'a', old: 'one\ntwo', new: '1\n1.5\n2' });
  expect(await file('a')).toBe('\uFEFF1\r\n1.5\r\n2\r\nthree\nfour');
  expect(await use('bash', { command: 'test -x a' })).toBe('[exit 0]');
});

test('whatever the text, an edit of a CRLF file is the edit of its LF twin', () => {
  const text = (minLength: number): fc.Arbitrary<string> =>
    fc.string({ unit: fc.constantFrom('a', 'b', '\n'), minLength });
  const crlf = (plain: string): string => plain.replaceAll('\n', '\r\n');
  const property = fc.property(text(0), text(1), text(0), text(0), (before, old, after, fresh) => {
    const file = `${before}${old}${after}\n`;
    expect(replace(crlf(file), old, fresh).text).toBe(crlf(file.replaceAll(old, fresh)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a miss shows the nearest match, if anything is near', async () => {
  const { use } = await toolRig({ a: 'start\n\tif (count > 1) {\n\t\treturn total;\n\t}\n' });
  await use('read', { path: 'a' });
  expect(await use('edit', { path: 'a', old: '  if (count >= 1) {\n    return total;', new: '' })).toBe(
    '`old` is not in a.\nThe nearest match:\n2\t\tif (count > 1) {\n3\t\t\treturn total;',
  );
  expect(await use('edit', { path: 'a', old: 'zebra', new: '' })).toBe('`old` is not in a.');
});

test('several matches are changed only on request', async () => {
  const { use, file } = await toolRig({});
  await use('write', { path: 'a', content: 'x\ny\nx\n' });
  expect(await use('edit', { path: 'a', old: 'x', new: 'z' })).toContain('matches at lines 1, 3');
  expect(await file('a')).toBe('x\ny\nx\n');
  await use('edit', { path: 'a', old: 'x', new: 'z', all: true });
  expect(await file('a')).toBe('z\ny\nz\n');
});
