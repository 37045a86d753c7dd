import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { taskText } from '../../harness/tasks/new-task.ts';
import { parseTasks } from '../../harness/tasks/task-file.ts';
import { taskSchema } from '../../harness/tasks/task-schema.ts';
import { parseYaml } from '../../harness/yaml/parse.ts';
import { editor } from '../rig/editor.ts';
import { repository } from '../rig/night.ts';

const files = (repo) => readdirSync(`${repo.root}/tasks`).sort();
const flags = ['--spec', 'Create the café’s menu.', '--test', 'test -e menu'];

test('a task from flags is named after its spec, and merges', async () => {
  const repo = repository({ agent: 'touch menu' });
  repo.write({ 'test/menu.sh': 'true\n' });
  const added = await repo.nightjar('-C', 'test', 'add', ...flags, '--given', 'menu.sh', '--priority', '-2');
  expect([added.exitCode, added.stdout]).toEqual([0, expect.stringContaining('tasks/cafes-menu.yaml')]);
  expect(repo.read('tasks/cafes-menu.yaml')).toMatch(/^# yaml-language-server.*- test\/menu.sh\npriority: -2\n$/s);
  await repo.night();
  expect(repo.story).toEqual(['cafes-menu merged']);

  // Under its old id, the new task would count as merged.
  repo.git('clean', '-fq', 'tasks');
  expect((await repo.nightjar('add', 'cafes-menu', ...flags)).stderr).toContain('has landed');
  await repo.nightjar('add', ...flags);
  expect(await repo.states()).toEqual({ 'cafes-menu-2': 'queued' });
});

test('hidden files can be given a command of their own', async () => {
  const repo = repository({});
  repo.write({ 'edge.sh': 'true\n' });
  await repo.nightjar('add', 'menu', ...flags, '--hidden', 'edge.sh', '--hidden-test', 'sh edge.sh');
  expect(repo.read('tasks/menu.yaml')).toContain('hidden:\n  files:\n    - edge.sh\n  test: sh edge.sh\n');
});

test('any spec and test that a task may have read back as typed', () => {
  const pieces = [
    ...'!#:-[]{}&*|>\'"\\%@`“é \t\n\r\u0085\u2028\ufeff',
    ': ',
    ' #',
    '---',
    'a',
    'with',
    '007',
    'null',
    '~',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 12 }).map((all) => all.join(''));
  const readsBack = fc.property(text, text, (spec, test) => {
    fc.pre(taskSchema.safeParse({ spec, test }).success);
    const drafts = parseTasks('a.yaml', parseYaml(Buffer.from(taskText({ spec, test, needs: ['007'] }))), []);
    expect(drafts).toMatchObject([{ mistakes: [], keys: { spec: spec.trim(), test: test.trim(), needs: ['007'] } }]);
  });
  fc.assert(readsBack, { seed: 1, numRuns: 1500 });
});

test('flags that make no valid task leave no file, and show what was typed', async () => {
  const repo = repository({ tasks: ['slugify'] });
  const before = repo.read('tasks/slugify.yaml');
  for (const [more, words] of [
    [['Slugify'], /taken by tasks\/slugify.yaml/],
    [['../out'], /cannot be a task's id/],
    [['--needs', 'slugfy'], /Did you mean `slugify`.*café’s menu/s],
    [['--hidden', 'absent.sh'], /hidden file `absent.sh` does not exist/],
    [['--priority', 'high'], /must be a number/],
  ] as const) {
    const { exitCode, stderr } = await repo.nightjar('add', ...flags, ...more);
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(words)]);
  }
  expect([files(repo), repo.read('tasks/slugify.yaml')]).toEqual([['slugify.yaml'], before]);
});

test('the editor gets a template with the flags in it', async () => {
  const repo = repository();
  expect((await repo.nightjar('add')).stderr).toContain('Set $VISUAL or $EDITOR');
  editor(repo, 'sed "s/^test: $/test: test -e menu/" "$1" > "$STAGE/new" && cp "$STAGE/new" "$1"');
  expect((await repo.nightjar('add', '--spec', 'Print a menu')).exitCode).toBe(0);
  expect([files(repo), await repo.states()]).toEqual([['print-menu.yaml'], { 'print-menu': 'queued' }]);
});

test.each([
  ['is left as it was', 'true', 1, undefined],
  ['is invalid', 'echo "spec: My words" > "$1"', 2, /^my-words\.yaml$/],
  ['takes an id', 'echo "{ id: a, spec: My words, test: x }" > "$1"', 2, /^\.new-/],
  ['is saved by an editor that fails', 'echo "spec: My words" > "$1"; exit 3', 1, /^\.new-/],
])('a template that %s loses nothing and harms no task', async (_, script, code, kept) => {
  const repo = repository({ tasks: ['a'] });
  editor(repo, script);
  const { exitCode, stderr } = await repo.nightjar('add');
  const fresh = files(repo).filter((name) => name !== 'a.yaml');
  expect([exitCode, fresh]).toEqual([code, kept ? [expect.stringMatching(kept)] : []]);
  for (const name of fresh) {
    expect([repo.read(`tasks/${name}`), stderr]).toEqual([
      expect.stringContaining('My words'),
      expect.stringContaining(name),
    ]);
  }
  expect((await repo.states()).a).toBe('queued');
});
