import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SeenFiles } from '../../../../workers/agents/built-in/seen-files.ts';
import { countedLines, toolRig } from '../../../rig/built-in-agent.ts';

test('a re-read returns only the lines that have not been seen', async () => {
  const { use } = await toolRig({ a: countedLines(4) });
  expect(await use('read', { path: 'a', from: 2, to: 3 })).toBe('2\tline 2\n3\tline 3\n[a goes on from line 4 to 4]');
  expect(await use('read', { path: 'a' })).toBe('1\tline 1\n[2-3: as you have seen]\n4\tline 4');
  expect(await use('read', { path: './a' })).toBe('[1-4: as you have seen]');
  expect(await use('read', { path: 'a', from: 4, again: true })).toBe('4\tline 4');
});

test('after a change it returns a diff, but none for the edit that the model made itself', async () => {
  const { use } = await toolRig({ a: countedLines(100) });
  await use('read', { path: 'a' });
  await use('bash', { command: "sed -e 's/^line 50$/fifty/' -e '/^line 10$/d' a > b; mv b a" });
  expect(await use('read', { path: 'a' })).toBe(
    'Changed since you saw it:\n@@ -10 +10 @@\n-line 10\n@@ -50 +49 @@\n-line 50\n+fifty\n[1-99: as you have seen]',
  );
  await use('edit', { path: 'a', old: 'fifty', new: 'fifty\nand a half' });
  expect(await use('read', { path: 'a' })).toBe('[1-100: as you have seen]');
});

test('a file that was rewritten is shown afresh', async () => {
  const { use } = await toolRig({ a: countedLines(3) });
  await use('read', { path: 'a' });
  await use('bash', { command: 'echo new > a' });
  expect(await use('read', { path: 'a' })).toBe('1\tnew');
});

test('a line counts as seen only if it was shown, in a read or in a diff', () => {
  const lines = fc.uniqueArray(fc.integer({ min: 0, max: 15 }).map((n) => `line ${n}`));
  const property = fc.property(lines, lines, fc.array(fc.nat(15)), (before, after, picks) => {
    const seen = new SeenFiles();
    const shown = picks.filter((index) => index < before.length);
    for (const index of shown) seen.revisit('a', before.join('\n'), Infinity).known.add(index);
    const { known, changes } = seen.revisit('a', after.join('\n'), Infinity);
    const told = [...shown.map((index) => `+${before[index]}`), ...changes.split('\n')];
    for (const index of known) expect(told).toContain(`+${after[index]}`);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a long file comes a page at a time, with no line lost or repeated', async () => {
  const { use } = await toolRig({ a: countedLines(3000) });
  const pages = [await use('read', { path: 'a' }), await use('read', { path: 'a' })];
  expect(pages[0]).toMatch(/\[a goes on from line \d+ to 3000\]$/);
  expect(
    `${pages
      .join('\n')
      .match(/(?<=\t)line \d+/g)
      ?.join('\n')}\n`,
  ).toBe(countedLines(3000));
});

test('one function can be read without its file', async () => {
  const source = 'class A {\n  // Runs.\n  run() {\n    return 1;\n  }\n}\nclass B {\n  run() {}\n}\n';
  const { use } = await toolRig({ 'a.js': source });
  expect(await use('read', { path: 'a.js', symbol: 'run' })).toBe(
    '2\t  // Runs.\n3\t  run() {\n4\t    return 1;\n5\t  }\n[a.js goes on from line 6 to 9]\n[Also: B.run 8-8]',
  );
  expect(await use('read', { path: 'a.js', symbol: 'B.run' })).toMatch(/^8\t {2}run\(\) \{\}\n/);
  expect(await use('read', { path: 'a.js', symbol: 'walk' })).toBe(
    'a.js defines no walk. It has: A 1-6, A.run 2-5, B 7-9, B.run 8-8.',
  );
});

test('what is not a text file is said to be what it is', async () => {
  const { use } = await toolRig({
    'dir/empty': '',
    'dir/sub/a': 'a',
    latin1: Buffer.from([0x63, 0xe9]),
    big: 'x'.repeat(4e6 + 1),
  });
  await use('bash', { command: 'mkfifo pipe' });
  expect(await use('read', { path: 'dir' })).toBe('empty\nsub/');
  expect(await use('read', { path: 'dir/empty' })).toBe('dir/empty is empty.');
  expect(await use('read', { path: 'dir/sub/a', from: 5 })).toContain('has 1 lines');
  expect(await use('read', { path: 'missing' })).toBe('There is no file missing.');
  expect(await use('read', { path: 'latin1' })).toBe('latin1 is not UTF-8 text.');
  expect(await use('read', { path: 'big' })).toContain('too many');
  expect(await use('read', { path: 'pipe' })).toBe('pipe is not a regular file.');
  expect(await use('write', { path: 'pipe', content: '' })).toBe('pipe is not a regular file.');
  expect(await use('write', { path: 'latin1/a', content: '' })).toContain('could not be written');
});
