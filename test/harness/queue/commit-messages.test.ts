import { expect, test } from 'vitest';
import { landingMessage, readLandings, subjectOf, withSignOff } from '../../../harness/queue/commit-messages.ts';
import { settingsFingerprint } from '../../../harness/settings/fingerprint.ts';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { folderWith, leastSettings, readFile } from '../tasks/reading.ts';

const attempt = '20260101T000000-t-1';
const settings = (more: string) => readSettings(folderWith({ 'nightjar.yaml': leastSettings + more }));
const long = 'Make the importer keep every column of the spreadsheet that the customer uploaded';

test.each([
  ['Keep the scheme. It is lost now.', 't: Keep the scheme'],
  ['---\ntitle: Old\nlabels: [bug]\n---\nKeep the scheme.', 't: Keep the scheme'],
  ['+++\ndraft = true\n+++\n\n# Keep the scheme\nIt is lost now.', 't: Keep the scheme'],
  ['<!-- Say what is wrong -->\n## Description\n\nKeep the\nscheme.', 't: Keep the scheme'],
  ['```js\nparse("a. b")\n```\n- [ ] Keep the scheme\n- [ ] Keep the port', 't: Keep the scheme'],
  ['Accept units, e.g. 5m, in limits. Say so.', 't: Accept units, e.g. 5m, in limits'],
  ['Print "Done. Bye" at the end. Then exit.', 't: Print "Done. Bye" at the end'],
  ['Change these three things:\n- one\n- two', 't: Change these three things'],
  [
    'Keep the scheme of a URL, so that links which were pasted from a browser still work later.',
    't: Keep the scheme of a URL',
  ],
  [
    'Let `parse(a; b: c, so d)` take a list; today it takes one value and throws on anything else.',
    't: Let `parse(a; b: c, so d)` take a list',
  ],
  [`${long}.`, `t: ${long}`],
  [`${long}, because some are lost.`, `t: ${long}`],
  [`${long} and ${long}.`, 't'],
  ['```\nonly code\n```', 't'],
])('the spec %j gives the subject %j', (spec, subject) => {
  expect(subjectOf({ id: 't', spec })).toBe(subject);
});

test('a title is used as written, whatever its length', () => {
  const title = `fix(csv): ${long}; $& {id}`;
  expect(subjectOf({ id: 't', title, spec: 'Other words.' }, '{title} [{id}]')).toBe(`${title} [t]`);
  expect(subjectOf({ id: 't', spec: '```\nonly code\n```' }, 'chore: {title}')).toBe('chore: t');
});

test('terminal escapes and front matter in a spec stay out of the message', () => {
  const spec = '---\nid: 7\n---\n\x1b[31mKeep\x1b[0m the scheme.\x1b]0;owned\x07\r\n\r\nIt is\0 \u202elost.';
  expect(landingMessage({ id: 't', spec }, attempt)).toBe(
    `t: Keep the scheme\n\nKeep the scheme.\n\nIt is lost.\n\nNightjar-Task: t\nNightjar-Attempt: ${attempt}\n`,
  );
});

test('a title is not read back as a revert', () => {
  const message = landingMessage({ id: 't', title: 'This reverts commit abcdef0', spec: 'x' }, attempt, '{title}');
  expect(message).toMatch(/^> This reverts/);
});

test('a sign-off joins the trailers, or else stands apart', () => {
  const signed = withSignOff(landingMessage({ id: 't', spec: 'Do it.' }, attempt), 'A <a@example.com>');
  expect(signed).toContain(`${attempt}\nSigned-off-by: A <a@example.com>\n`);
  expect(readLandings(signed)).toMatchObject([{ task: 't' }]);
  expect(withSignOff('Revert it\n', 'A <a@example.com>')).toBe('Revert it\n\nSigned-off-by: A <a@example.com>\n');
});

test('a title is no part of the revision, and `commit` none of the fingerprint', () => {
  const revision = (more: string) => readFile(`spec: a\ntest: b\n${more}`).tasks[0]?.revision;
  expect(revision('title: "fix: a"')).toMatch(/^\w{12}$/);
  expect(revision('title: "fix: a"')).toBe(revision(''));
  expect(settingsFingerprint(settings('commit: { sign_off: yes }\nupdate_lockfile: npm install'))).toBe(
    settingsFingerprint(settings('')),
  );
});

test.each([
  ['commit: { subject: "{name}: {title}" }', 'no placeholder but {id} and {title}'],
  ['commit: { subject: nightly }', 'must hold {id} or {title}'],
  ['commit:\n  subject: {title}', 'starts with a bracket'],
  ['sandbox: { copy: [~/.env] }', 'sandbox.mounts'],
  ['sandbox: { copy: [../.env] }', 'no `!` or `..`'],
])('%j is refused with a remedy', (text, message) => {
  expect(() => settings(text)).toThrow(message);
});

test.each([
  ['title: fix(url): keep the scheme', 'single quotes'],
  ['title: Fix #12', 'for a comment'],
  ['title: "a\\nb"', 'one line'],
])('%j is refused with a remedy', (text, message) => {
  expect(readFile(`${text}\nspec: a\ntest: b\n`).invalid[0]?.problem).toContain(message);
});
