import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { LandedChange } from '../../../harness/report/inbox/changes.ts';
import { riskiestFirst } from '../../../harness/report/inbox/risk.ts';
import { showHiddenCharacters } from '../../../harness/report/plain-text.ts';
import { Night } from './night.ts';

const manual = readFileSync(new URL('../../../docs/reference/commands.md', import.meta.url), 'utf8');

function file(path: string, added = 1, removed = 0, binary = false) {
  return { path, added, removed, binary };
}

function reasonsOf(change: Partial<LandedChange>, line = {}): Record<string, number> {
  const plain = { task: 'a', subject: '', commit: '', attemptId: '', attempt: 1, at: 0, failures: 0, read: false };
  const [ranked] = riskiestFirst([{ ...plain, files: [file('a.js')], line: new Night().line('a', line), ...change }]);
  return Object.fromEntries(ranked.reasons.map(({ signal, points }) => [signal, points]));
}

test.each([
  ['unconfirmed', 4, {}, { facts: { unconfirmed: 1 } }],
  ['tests', 3, { files: [file('test/a.test.js', 1, 1)] }, {}],
  ['manifests', 3, { files: [file('package-lock.json', 5000)] }, {}],
  ['flaky', 3, {}, { flaky: true }],
  ['size', 2, { files: [file('a.js', 100, 50)] }, {}],
  ['binary', 2, { files: [file('a.png', 0, 0, true)] }, {}],
  ['unlogged', 2, { line: undefined }, {}],
  ['remarks', 1, {}, { remarks: ['The reviewer saw only a part.'] }],
  ['retries', 2, { failures: 5 }, {}],
  ['escalated', 1, {}, { assigned: 'escalated' }],
  ['spread', 1, { files: [...'0123456789'].map((name) => file(name)) }, {}],
  ['unchecked', 1, {}, { checks: { review: 'off', sandbox: 'passed' } }],
])('%s scores %i, and the manual lists it', (signal, points, change, line) => {
  expect(reasonsOf(change, line)).toEqual({ [signal]: points });
  expect(manual).toContain(`| \`${signal}\` |`);
});

test('a small change that adds tests has no risk', () => {
  const checks = { review: 'passed', hidden: 'none', base_tests: 'untouched' };
  expect(reasonsOf({ files: [file('a.js'), file('test/a.test.js', 20)] }, { checks })).toEqual({});
});

test('characters that hide code are spelled out, and line endings are not', () => {
  expect(showHiddenCharacters('+a\u202eb\u001b[8m\rc\t\r\n')).toBe('+a<U+202E>b<U+001B>[8m<U+000D>c\t\r\n');
});
