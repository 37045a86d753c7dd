// Every block of the manual that is not a shell's goes through whatever reads such text.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { addressOf, readLessons } from '../../harness/queue/lessons.ts';
import { readSettings } from '../../harness/settings/read-settings.ts';
import { taskSchema } from '../../harness/tasks/task-schema.ts';
import { variablesIn } from '../../workers/lib/references.ts';
import { folderWith, leastSettings, readerOf, write } from '../harness/tasks/reading.ts';
import { blocks, pages, root } from './pages.ts';

afterEach(() => vi.unstubAllEnvs());

/** Most examples show only the keys that their page is about. */
const required = {
  settings: { setup: 'npm ci', suite: 'npm test', agents: '{ sonnet: { provider: anthropic, model: m } }' },
  task: { spec: 'Do it.', test: 'npm test' },
};

function completed(text: string, keys: Record<string, string>): string {
  const missing = Object.entries(keys).filter(([key]) => !new RegExp(`^${key}:`, 'm').test(text));
  return text + missing.map(([key, value]) => `${key}: ${value}\n`).join('');
}

function readAsSettings(text: string): void {
  for (const name of variablesIn(text))
    vi.stubEnv(name, `${/REDIS|SMTP/.exec(name)?.[0].toLowerCase() ?? 'https'}://example.com`);
  readSettings(folderWith({ 'nightjar.yaml': completed(text, required.settings) }));
}

function readAsTasks(text: string): void {
  const { root, reader } = readerOf({ 'nightjar.yaml': completed('', required.settings), 'tasks/example.yaml': text });
  write(root, Object.fromEntries([...reader.givenPaths(new Map())].map((path) => [path, ''])));
  const { tasks, invalid } = reader.read(new Map(), { has: () => true });
  expect(invalid).toEqual([]);
  expect(tasks).not.toEqual([]);
}

test.each(blocks('yaml'))('$page: the YAML that begins with $first is read', ({ text }) => {
  const [first, ...more] = parseAllDocuments(text).map((document) => document.toJS());
  const isTaskKey = (key: string): boolean => !['limits', 'land'].includes(key) && key in taskSchema.shape;
  if (more.length > 0 || Array.isArray(first) || Array.isArray(first.tasks)) readAsTasks(text);
  else if (Object.keys(first).some(isTaskKey)) readAsTasks(completed(text, required.task));
  else readAsSettings(text);
});

test.each(blocks('json'))('$page: the JSON that begins with $first is well formed', ({ text }) => {
  expect(() => JSON.parse(text)).not.toThrow();
});

test.each(blocks('dockerfile'))("$page: $first and what follows it name the Dockerfile's arguments", ({ text }) => {
  const names = (recipe: string): string[] => recipe.trim().replace(/=.*/g, '').split('\n');
  expect(names(readFileSync(join(root, 'docker/Dockerfile'), 'utf8'))).toEqual(expect.arrayContaining(names(text)));
});

test.each(blocks('markdown'))('$page: each lesson goes to the task that it names', ({ text }) => {
  const root = folderWith({ 'nightjar.yaml': leastSettings, 'tasks/lessons.md': text });
  const { lessons } = readLessons({ root, settings: readSettings(root) }, new Map());
  const named = [...text.matchAll(/^- ([\w-]+)/gm)].map(([, id]) => id);
  expect(lessons.map((lesson) => named.find((id) => addressOf(lesson).ids.includes(id)))).toEqual(named);
});

test('no block is in a language that no test takes', () => {
  // shell.test.ts gives the JavaScript to an agent, as its task's test.
  const known = ['', 'text', 'sh', 'js', 'yaml', 'json', 'dockerfile', 'markdown'];
  const others = pages.flatMap(({ path, tokens }) =>
    tokens
      .filter(({ type, lang = '' }) => type === 'code' && !known.includes(lang))
      .map(({ lang }) => `${path}: ${lang}`),
  );
  expect(others).toEqual([]);
  expect(blocks('yaml')).not.toEqual([]);
});
