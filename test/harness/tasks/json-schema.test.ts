import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { schemaComment } from '../../../harness/tasks/json-schema.ts';
import { repository } from '../../rig/night.ts';

/** Finds the schema as an editor would: by the comment, from the file's folder. */
function editor(kind: 'settings' | 'task', file: string) {
  const repo = repository();
  const [, path] = /^# yaml-language-server: \$schema=(\S+)$/m.exec(schemaComment(repo.root, file, kind));
  const schema = JSON.parse(readFileSync(resolve(repo.root, dirname(file), path), 'utf8'));
  const validate = new Ajv({ allowUnionTypes: true, strictTypes: true }).compile(schema);
  return { repo, schema, accepts: (value: unknown) => validate(value) };
}

const root = join(import.meta.dirname, '../../..');
const filesIn = (folder: string, ending: string) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => readFileSync(join(root, folder, name), 'utf8'));

const leastSettings = { suite: 'true', agents: { mine: { command: 'true' } } };
const leastTask = { spec: 'Do it.', test: 'true' };

test('every example in the manual, and every example task, fits a schema', () => {
  const [settings, task] = [editor('settings', 'nightjar.yaml'), editor('task', 'tasks/a.yaml')];
  const blocks = [readFileSync(join(root, 'README.md'), 'utf8'), ...filesIn('docs', '.md')]
    .flatMap((page) => [...page.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => block))
    // Compose files and workflows are YAML too.
    .filter((block) => !/^(services|jobs):/m.test(block));
  const examples = [...blocks, ...filesIn('tasks', '.yaml')].flatMap((text) =>
    parseAllDocuments(text, { merge: true }).map((document) => document.toJS()),
  );
  // Most show only the keys that their page is about.
  const fits = (example) =>
    task.accepts(example) ||
    task.accepts({ ...leastTask, ...example }) ||
    settings.accepts({ ...leastSettings, ...example });

  expect(examples.length).toBeGreaterThan(10);
  expect(examples.filter((example) => !fits(example))).toEqual([]);
});

test('a misspelt, missing or ill-typed setting is marked', () => {
  const { accepts, schema } = editor('settings', 'nightjar.yaml');
  expect(accepts(leastSettings)).toBe(true);
  const wrong = [
    'setpu: make',
    'sandbox: { knid: docker }',
    'sandbox: { kind: podman }',
    'agents: { a: { comand: x } }',
    'limits: { failures: many }',
    'notify: { email: { to: a@example.com } }',
  ];
  expect(wrong.filter((text) => accepts({ ...leastSettings, ...parse(text) }))).toEqual([]);
  expect(schema.required).toEqual(['suite', 'agents']);
  expect(schema.properties.suite.description).toMatch(/tests/);
});

test.each([
  ['one task', (task) => task],
  ['a list', (task) => [task]],
  ['tasks', (task) => ({ tasks: [task] })],
  ['defaults', ({ spec, ...defaults }) => ({ defaults, tasks: [{ spec }] })],
])('a task file with %s takes keys as people type them, and no misspelt one', (_, form) => {
  const { accepts } = editor('task', 'tasks/deep/down/a.yaml');
  const task = parse('{ id: 007, spec: Do it., test: true, needs: one, given: [a, { from: b, to: c }] }');
  expect(accepts(form(task))).toBe(true);
  expect(accepts(form({ ...task, priorty: 1 }))).toBe(false);
  expect(accepts(form({ ...task, limits: { agent_tme: '1h' } }))).toBe(false);
});

test('a task needs its spec, and git does not see the schemas', () => {
  const { accepts, repo } = editor('task', 'tasks/a.yaml');
  expect(accepts({ test: 'make' })).toBe(false);
  expect(repo.uncommitted()).toEqual([]);
});

test('a file that names a schema as 0.2.0 did still finds the current one', () => {
  const repo = repository();
  repo.write({
    'nightjar.yaml': '# yaml-language-server: $schema=.nightjar/settings.schema.json\n',
    '.nightjar/task.schema.json': '{}',
  });
  schemaComment(repo.root, 'tasks/a.yaml', 'task');
  expect(repo.read('.nightjar/task.schema.json')).toContain('"definitions"');
});
