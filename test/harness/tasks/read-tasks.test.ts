import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findCycles } from '../../../harness/tasks/cycles.ts';
import { folderWith, ids, readerOf, readFile, write } from './reading.ts';

const body = 'spec: Do it\ntest: make check\n';
const item = (id: string, more = ''): string => `- { id: ${id}, spec: s, test: t, ${more} }\n`;

describe('forms', () => {
  test('one task is named after its file', () => {
    expect(readFile(`# a comment\n${body}`).tasks).toEqual([
      {
        id: 't',
        file: 'tasks/t.yaml',
        line: 2,
        revision: expect.stringMatching(/^[0-9a-f]{12}$/),
        spec: 'Do it',
        kind: 'change',
        copies: {},
        covers: [],
        test: 'make check',
        needs: [],
        priority: 0,
        given: [],
        hold: false,
        may_change: [],
        test_may_pass: false,
        fixes_suite: false,
        limits: {},
        candidates: 1,
        steps: [],
      },
    ]);
  });

  test('tasks come by path, then as written, and other files are left alone', () => {
    const list = readFile(`id: z\n${body}---\n---\n${item('y')}${item('x')}`, {
      'tasks/a/deep.YML': body,
      'tasks/.hidden/a.yaml': '[',
      'tasks/.#t.yaml': '[',
      'tasks/t.yaml~': '[',
      'tasks/README.md': '[',
      'tasks/empty.yaml': '# later\n',
    });
    expect(ids(list)).toEqual({ valid: ['deep', 'z', 'y', 'x'], invalid: [] });
  });

  test('a missing folder holds no tasks', () => {
    expect(readerOf({}).reader.read()).toEqual({ tasks: [], invalid: [] });
  });

  test('defaults yield to a task, limit by limit', () => {
    const { tasks } = readFile(`defaults: { test: t, agent: mine, limits: { repairs: 0, failures: 5 } }
tasks:
  - { id: a, spec: s }
  - { id: b, spec: s, test: own, limits: { repairs: 3, faults: } }`);
    expect(tasks.map(({ test, agent, limits }) => ({ test, agent, limits }))).toStrictEqual([
      { test: 't', agent: 'mine', limits: { repairs: 0, failures: 5 } },
      { test: 'own', agent: 'mine', limits: { repairs: 3, failures: 5 } },
    ]);
  });

  test('anchors merge as YAML says: own keys, then the first mapping', () => {
    const { tasks } = readFile(`one: &one { spec: one, priority: 1 }
two: &two { spec: two, test: two, priority: 2 }
tasks:
  - { priority: 3, <<: [*one, *two], id: a }`);
    expect(tasks).toMatchObject([{ id: 'a', spec: 'one', test: 'two', priority: 3 }]);
  });

  test('a misspelt `defaults` stops the tasks that it was meant for', () => {
    const { invalid } = readFile(`default: { hold: true }\ntasks:\n${item('a')}`);
    expect(invalid).toMatchObject([{ id: 'a', problem: expect.stringMatching(/:1: .*Did you mean `defaults`/) }]);
  });
});

describe('one bad task spoils no other', () => {
  test.each(['test: ! grep x f', 'test: echo a: b', 'test: [ -f x ] && y', 'test: *.sh', 'tset: t', 'spec: twice'])(
    'with %s',
    (line) => {
      const list = readFile(`${item('a')}- id: b\n  spec: s\n  ${line}\n  hold: no\n${item('c', 'needs: b')}`);
      expect(ids(list)).toEqual({ valid: ['a', 'c'], invalid: ['b'] });
      expect(list.invalid[0]?.problem).toContain('tasks/t.yaml:4: ');
    },
  );

  test('in another document', () => {
    expect(ids(readFile(`id: a\nspec: [\n---\nid: b\n${body}`))).toEqual({ valid: ['b'], invalid: ['a'] });
  });

  test('an unreadable file does not take the id of a good task', () => {
    expect(ids(readFile('[', { 'tasks/u.yaml': item('t') }))).toEqual({ valid: ['t'], invalid: ['t-1'] });
  });

  test('tasks without an id are told apart', () => {
    const { invalid } = readFile('- { spec: s, test: t }\n- { spec: s, test: t }\n');
    expect(invalid.map(({ id }) => id)).toEqual(['t', 't-2']);
    expect(invalid[1]?.problem).toMatch(/^tasks\/t.yaml:2: This task has no `id`/);
  });
});

describe('ids and needs', () => {
  test.each(['-rf', 'a b', 'a/b', 'a..b', 'a.lock', 'a.', '.a', 'a;b', 'é', 'x'.repeat(101)])('%s is no id', (id) => {
    const { invalid } = readFile(`id: "${id}"\n${body}`);
    expect(invalid).toMatchObject([{ id: 't', problem: expect.stringContaining('usable as a branch name') }]);
  });

  test("a file's name must be a safe id too", () => {
    const { invalid } = readFile('', { 'tasks/my task.yaml': body });
    expect(invalid).toMatchObject([{ id: 'my-task', problem: expect.stringContaining('Add an `id`') }]);
  });

  test('a repeated id is one invalid task that names both places', () => {
    const list = readFile(item('Same') + item('after', 'needs: same'), { 'tasks/u.yaml': `\n${item('same')}` });
    expect(list.tasks).toMatchObject([{ id: 'after', needs: ['Same'] }]);
    expect(list.invalid).toMatchObject([{ id: 'Same', problem: expect.stringMatching(/t.yaml:1: .*case.*u.yaml:2/) }]);
  });

  test('an unknown need suggests the nearest id, unless it has merged', () => {
    const { reader } = readerOf({ 'tasks/t.yaml': item('slugify') + item('b', 'needs: slugfy') });
    expect(reader.read().invalid[0]?.problem).toBe(
      'tasks/t.yaml:2: No task has the id `slugfy`. Did you mean `slugify`?',
    );
    expect(ids(reader.read(new Map(), new Set(['slugfy'])))).toEqual({ valid: ['slugify', 'b'], invalid: [] });
  });

  test('a cycle is named, and spoils only its members', () => {
    const list = readFile(
      item('a', 'needs: b') + item('b', 'needs: a') + item('c', 'needs: a') + item('d', 'needs: d'),
    );
    expect(ids(list)).toEqual({ valid: ['c'], invalid: ['a', 'b', 'd'] });
    expect(list.invalid[1]?.problem).toContain('b → a → b');
  });

  test('exactly the tasks that reach themselves are on cycles', () => {
    const name = fc.constantFrom(...'abcdefg');
    const property = fc.property(fc.dictionary(name, fc.array(name, { maxLength: 3 })), (needs) => {
      const cycles = findCycles(new Map(Object.entries(needs)));
      for (const id of Object.keys(needs)) {
        const reached = new Set(needs[id]);
        for (const other of reached) for (const need of needs[other] ?? []) reached.add(need);
        expect(cycles.has(id)).toBe(reached.has(id));
        const way = cycles.get(id) ?? [];
        for (const [index, step] of way.entries()) expect(needs[way[index - 1] ?? id]).toContain(step);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test('a chain of 10,000 is read, and so is a cycle of as many', () => {
    const chain = Array.from({ length: 9999 }, (_, index) => item(`t${index + 1}`, `needs: t${index}`)).join('');
    const { root, reader } = readerOf({ 'tasks/chain.yaml': chain, 'tasks/t0.yaml': body });
    expect(reader.read().tasks).toHaveLength(10_000);
    write(root, { 'tasks/t0.yaml': `${body}needs: t9999` });
    const { invalid } = reader.read();
    expect(invalid).toHaveLength(10_000);
    expect(invalid[0]?.problem).toContain('t1 → t0 → … → t1');
  });
});

describe('given', () => {
  test('takes paths and placements', () => {
    const { tasks } = readFile(`${body}given: [./a.js, { from: a.js, to: test/b.js }]`, { 'a.js': '' });
    expect(tasks[0]?.given).toEqual([
      { from: 'a.js', to: 'a.js' },
      { from: 'a.js', to: 'test/b.js' },
    ]);
  });

  test.each([
    ['gone.js', 'does not exist'],
    ['tasks', 'is a folder'],
    ['../a.js', 'inside the repository'],
    ['/a.js', 'inside the repository'],
    ['{ from: a.js, to: sub/.GIT/hooks/x }', 'must not be in `.git`'],
    ['{ from: a.js, too: b }', 'Did you mean `to`?'],
    ['a.js', 'files go to `a.js`'],
    ['out/b.js', 'a link that leaves'],
  ])('refuses %s on its line', (entry, cause) => {
    const { root, reader } = readerOf({ 'tasks/t.yaml': `${body}given:\n  - a.js\n  - ${entry}\n`, 'a.js': '' });
    symlinkSync(folderWith({ 'b.js': '' }), join(root, 'out'));
    const problem = reader.read().invalid[0]?.problem;
    expect(problem).toMatch(/^tasks\/t.yaml:5: [^\n]*$/);
    expect(problem).toContain(cause);
  });
});

describe('revision', () => {
  const base = `${body}given: [a.js, b.js]\nlimits: { agent_time: 2h, repairs: 1 }\n`;
  const revision = (text: string, a = 'a'): string => {
    const { tasks, invalid } = readFile(text, { 'a.js': a, 'b.js': 'b', 'tasks/other.yaml': body });
    expect(invalid).toEqual([]);
    return tasks.at(-1)?.revision ?? '';
  };

  test('is the same in every release', () => {
    expect(revision(body)).toBe('8fe7d3297e04');
    expect(revision(base)).toBe('020251f28fa4');
  });

  test.each([
    `${base}id: x\nneeds: other\npriority: 9\nhold: true`,
    `${base}test_may_pass: false\nagent:`,
    base.replaceAll('\n', '\r\n'),
    `limits: { repairs: 1, agent_time: 120m }\ngiven: [b.js, { to: a.js, from: ./a.js }]\ntest: 'make check'\nspec: |\n  Do it\n`,
  ])('ignores scheduling and spelling: %j', (text) => {
    expect(revision(text)).toBe(revision(base));
  });

  test('follows every other key, and the given files', () => {
    const edits = [
      base,
      base.replace('Do it', 'Do that'),
      base.replace('check', 'test'),
      base.replace('2h', '3h'),
      base.replace('a.js', '{ from: a.js, to: c.js }'),
      ...['test_may_pass: true', 'fixes_suite: true', 'agent: mine'].map((line) => base + line),
      ...['may_change: x', 'hidden: { test: t }', 'candidates: 2', 'steps: [{ spec: s, test: t }]'].map(
        (line) => base + line,
      ),
    ];
    expect(new Set([...edits.map((text) => revision(text)), revision(base, 'changed')]).size).toBe(edits.length + 1);
    const hiding = `${body}hidden: { files: a.js }`;
    expect(revision(hiding, 'changed')).not.toBe(revision(hiding));
  });
});

describe('reading again', () => {
  test.each([
    ['just written', 0],
    ['long settled', 60_000],
  ])('gives the same list until something changes, with files %s', (_, later) => {
    vi.setSystemTime(Date.now() + later);
    onTestFinished(() => void vi.useRealTimers());
    const { root, reader } = readerOf({ 'tasks/t.yaml': `${body}given: a.js`, 'a.js': '1' });
    const first = reader.read();
    expect(reader.read(new Map(), new Set(['unrelated']))).toBe(first);
    write(root, { 'a.js': '1' });
    expect(reader.read()).toBe(first);

    write(root, { 'a.js': later ? '22' : '2' });
    expect(reader.read().tasks[0]?.revision).not.toBe(first.tasks[0]?.revision);
    write(root, { 'tasks/u.yaml': body });
    rmSync(join(root, 'a.js'));
    expect(ids(reader.read())).toEqual({ valid: ['u'], invalid: ['t'] });
    rmSync(join(root, 'tasks/t.yaml'));
    expect(ids(reader.read())).toEqual({ valid: ['u'], invalid: [] });
  });

  test('extra files win over those on disk', () => {
    const { reader } = readerOf({ 'tasks/t.yaml': body });
    const remote = (): Map<string, Buffer> =>
      new Map([
        ['tasks/t.yaml', Buffer.from('spec: Remote\ntest: t\ngiven: cases.yaml')],
        ['tasks/sub/u.yml', Buffer.from(body)],
        ['cases.yaml', Buffer.from('not: a task')],
      ]);
    expect(reader.givenPaths(remote())).toEqual(new Set(['cases.yaml']));
    const list = reader.read(remote());
    expect(list).toMatchObject({ tasks: [{ id: 'u' }, { id: 't', spec: 'Remote' }], invalid: [] });
    expect(reader.read(remote())).toBe(list);
    expect(reader.read().tasks).toMatchObject([{ id: 't', spec: 'Do it' }]);
  });
});
