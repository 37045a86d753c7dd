import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTasks } from '../../../harness/tasks/task-file.ts';
import { parseYaml } from '../../../harness/yaml/parse.ts';
import { readFile } from './reading.ts';

const body = 'spec: Do it\ntest: make check\n';

test.each([
  ['\ufeffspec: |\r\n  One\r\n  Two\r\ntest: t\r\n', { spec: 'One\nTwo', test: 't' }],
  [`%YAML 1.1\n---\nid: no\n${body}...\n---\n`, { id: 'no' }],
  [`id: 007\n${body}`, { id: '007' }],
  [`id: 1.10\n${body}`, { id: '1.10' }],
  ['spec: 42\ntest: true', { spec: '42', test: 'true' }],
  [`${body}hold: Yes\nfixes_suite: off\npriority: -2`, { hold: true, fixes_suite: false, priority: -2 }],
  [`${body}needs:\ngiven: nightjar.yaml`, { needs: [], given: [{ to: 'nightjar.yaml' }] }],
  ['spec: |\n  Make:\n  \tall #1\ntest:\tt', { spec: 'Make:\n\tall #1', test: 't' }],
  [`spec: Don't crash # a note\ntest: grep "it's" f # a note`, { spec: "Don't crash", test: `grep "it's" f` }],
  [`spec: s\ntest: '! grep "a #b" f'`, { test: '! grep "a #b" f' }],
  ['spec: s\ntest: |\n  [ -f x ] && echo a: b\n', { test: '[ -f x ] && echo a: b' }],
])('%j reads as meant', (text, task) => {
  expect(readFile(text)).toMatchObject({ tasks: [task], invalid: [] });
});

test.each([
  ['test: ! grep x f', 'leading `!`'],
  ['test: !grep x f', 'leading `!`'],
  ['test: [ -f x ]', 'starts with a bracket'],
  ['test: [[ -f x ]] && y', 'single quotes'],
  ['test: { a; b; }', 'starts with a bracket'],
  ['test: "$CC" -v', 'single quotes'],
  ['test: echo a: b', 'for a new key'],
  ['test: grep "a # b" f', 'cuts `test` short'],
  ['test: grep -c #include f', 'cuts `test` short'],
  ['test: "grep \\bword f"', 'control character'],
  ['test: "grep a\\.b f"', 'backslash'],
  ['test: “make check”', 'curly quote'],
  ['test: [make, check]', 'reads it as a list'],
  ['test:\n  - make\n  - check', 'Join several with &&'],
  ['test:\n  make\n  make check', 'would join the lines'],
  ['test: make\u00a0check', 'no-break space'],
  ['hold:\u00a0true', 'no-break space'],
  ['spec: Bug: parser: it hangs', 'for a new key'],
  ['test:', '`test` is empty'],
  ['spec: Fix issue #12 for good', 'cuts `spec` short'],
  ['spec: Skip lines that start with # or ;', 'cuts `spec` short'],
  ['spec: `slugify` is wrong', 'reserves the first character'],
  ['\tpriority: 1', 'tab'],
  ['\u00a0hold: true', '`\\u00a0hold` is not a known key'],
  ['hold: maybe', 'true or false'],
  ['limits: { agent_time: 45 }', 'with a unit'],
  ['limits: { run_cost: 5 }', '`limits.run_cost` is not a known key'],
  ['needs: a, b', 'Write several like [a, b]'],
  ['agent: mien', 'Did you mean `mine`?'],
  ['__proto__: { hold: true }', '`__proto__`'],
  ['<<: text', '`<<`'],
  ['<<<<<<< HEAD', 'git conflict'],
])('%j gets one message with its cause', (line, cause) => {
  const others = ['spec: s', 'test: t'].filter((other) => !line.startsWith(other.slice(0, 5)));
  const { tasks, invalid } = readFile(`id: a\n${line}\n${others.join('\n')}\n`);
  expect(tasks).toEqual([]);
  expect(invalid[0]?.problem).toMatch(/^tasks\/t\.yaml:2: [^\n]*$/);
  expect(invalid[0]?.problem).toContain(cause);
});

const laughs = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');

test.each([
  ['UTF-16', Buffer.from(`\ufeff${body}`, 'utf16le'), 'Save it as UTF-8'],
  ['Markdown', `\`\`\`yaml\n${body}\`\`\`\n`, 'code fence'],
  ['prose', 'Remember to write this one', 'plain text, but must be a mapping'],
  ['6 MB', `# ${'x'.repeat(6e6)}`, 'larger than 5 MB'],
  ['a million brackets', '['.repeat(1e6), 'nested more than 32 deep'],
  ['a million dashes', '- '.repeat(1e6), 'nested more than 32 deep'],
  ['a billion laughs', `a0: &a0 x\n${laughs}`, 'Aliases expand the file past 30 MB'],
  ['an alias inside its own anchor', `${body}needs: &a [*a]`, 'no such anchor'],
])('a file of %s is one invalid task', (_, text, cause) => {
  expect(readFile(text)).toMatchObject({ tasks: [], invalid: [{ id: 't', problem: expect.stringContaining(cause) }] });
});

test('a 200 kB spec and a thousand uses of one anchor are within the limits', () => {
  const spec = 'A line of the spec.\n'.repeat(10_000).trim();
  expect(readFile(`test: t\nspec: |\n${spec.replace(/^/gm, '  ')}`).tasks[0]?.spec).toBe(spec);
  const uses = Array.from({ length: 1000 }, (_, n) => `- { <<: *first, id: t${n} }\n`).join('');
  expect(readFile(`- &first { id: first, spec: s, test: t }\n${uses}`).tasks).toHaveLength(1001);
});

test('whatever is typed, each task is read or has a mistake', () => {
  const keys = ['spec: ', 'test: ', 'tasks:', 'defaults: ', 'given: ', 'limits: ', 'id: ', '<<: '];
  const piece = fc.constantFrom(
    ...keys,
    ...'\n\n\t"\'[]{},#!|>:x',
    '  ',
    '- ',
    '? ',
    '&a ',
    '*a ',
    '---\n',
    '!!set ',
    '!!omap ',
    '!!pairs ',
    '!!binary ',
  );
  const property = fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
    for (const { keys, mistakes } of parseTasks('t.yaml', parseYaml(Buffer.from(pieces.join(''))), [])) {
      expect(keys !== undefined || mistakes.length > 0).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
