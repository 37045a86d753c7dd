import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importedText, readImported } from '../../../harness/tasks/import/imported-file.ts';
import type { KnownTask } from '../../../harness/tasks/import/match-items.ts';
import { planImport } from '../../../harness/tasks/import/plan-import.ts';
import { backlogIn } from '../../../harness/tasks/import/read-backlog.ts';

/** A tasks folder in memory. Tasks are named by the first lines of their specs. */
class Folder {
  readonly files = new Map<string, string>();
  readonly progress = new Map<string, KnownTask['progress']>();
  notes = '';

  import(text: string, from = 'TODO.md'): this {
    const known = [...this.files].map(([id, file]) => {
      const read = readImported(file);
      return { id, progress: this.progress.get(id) ?? 'none', needs: read.keys.needs, ...read };
    });
    const { write, remove, notes } = planImport(backlogIn(text, from), known, from);
    for (const { keys, origin } of write) this.files.set(keys.id, importedText('', keys, origin));
    for (const id of remove) this.files.delete(id);
    this.notes = notes.join('\n');
    return this;
  }

  get tasks() {
    return [...this.files.values()].map((file) => readImported(file).keys);
  }

  get titles(): string[] {
    return this.tasks.map(({ spec }) => spec.split('\n')[0]);
  }

  /** By the first word of each title. */
  get needs(): Record<string, string> {
    const word = (id: string): string => this.tasks.find((task) => task.id === id).spec.split(/\s/)[0];
    return Object.fromEntries(this.tasks.map(({ id, needs }) => [word(id), needs.map(word).join(' ')]));
  }
}

const imported = (text: string, from?: string): Folder => new Folder().import(text, from);
const boxes = (...lines: string[]): string => lines.map((line) => `- [ ] ${line}\n`).join('');

test.each([
  ['inline triple backticks', '- [ ] One\n  ```a``` fails\n- [ ] Two\n'],
  ['a comment that never ends', '- [ ] One\n  Parse <!-- too\n- [ ] Two\n'],
  ['a longer fence around a shorter', '- [ ] One\n\n````\n```\n- [ ] No\n````\n\n- [ ] Two\n'],
  ['a comment around boxes', '- [ ] One\n\n<!--\n- [ ] No\n-->\n\n- [ ] Two\n'],
  ['boxes below a plain item', '- Later\n  - [ ] One\n  - [ ] Two\n'],
  ['too much indentation', '# List\n\n    - [ ] One\n    - [ ] Two\n'],
  ['too little indentation', '1. [ ] One\n  - [ ] A part\n2. [ ] Two\n'],
  ['front matter', '---\ndescription: Tasks\n---\n- [ ] One\n- [ ] Two'],
])('a checklist with %s keeps its items', (_, text) => {
  expect(imported(text).titles).toEqual(['One', 'Two']);
});

test.each([
  ['- [ ] One\n\n```\n- [ ] Lost\n', 'no box there: "Lost"'],
  ['- [ ] One\n- Lost\n', 'have no box: "Lost"'],
  [boxes('One', 'One'), '"One" is left out: it is there twice'],
  [boxes('A1 One (depends on A9)'), 'depends on "A9", which is no open item'],
  [boxes('One (depends on the new parser)'), 'depends on "the new parser"'],
  [boxes('One ![](shot.png)'), 'has a picture'],
])('what %j loses is named', (text, note) => {
  expect(imported(text).notes).toContain(note);
});

test('an item has its headings and their opening prose, and is told by them from its namesake', () => {
  const { tasks } = imported(
    `# App\n## Parser\nIn src/parse.js.\n\n${boxes('Add tests')}\nAside.\n## Printer\n${boxes('Add tests')}`,
  );
  expect(tasks.map(({ spec }) => spec.split(':\n')[1])).toEqual(['App > Parser\nIn src/parse.js.', 'App > Printer']);
});

test.each([
  [boxes('A1 a', 'A2 b', 'A3 c', 'A4 d (depends on A1-A3)'), { A1: '', A2: '', A3: '', A4: 'A1 A2 A3' }],
  [`- [x] A1 a\n${boxes('A2 b (after A1)', 'A3 c\n  Blocked by: A2')}`, { A2: '', A3: 'A2' }],
  [boxes('T001 a', 'T002 [P] b', 'T003 [P] c', 'T004 d'), { T001: '', T002: 'T001', T003: 'T001', T004: 'T002 T003' }],
  [boxes('T001 a (depends on T002)', 'T002 b'), { T001: 'T002', T002: '' }],
])('%j keeps its order', (text, needs) => {
  const folder = imported(text);
  expect([folder.needs, folder.notes]).toEqual([needs, '']);
});

test('stories run in order, unless they say what they depend on', () => {
  const prd = (more = {}) =>
    JSON.stringify({
      userStories: [
        { id: 1, title: 'a' },
        { id: 2, title: 'b' },
        { id: 3, title: 'c', ...more },
      ],
    });
  expect(imported(prd(), 'prd.json').needs).toEqual({ a: '', b: 'a', c: 'b' });
  expect(imported(prd({ dependsOn: [1] }), 'prd.json').needs).toEqual({ a: '', b: '', c: 'a' });
  expect(imported(prd({ files: [] }), 'prd.json').notes).toContain('not read: files');
});

const [typo, mended, other] = ['Parse the haeder row', 'Parse the header row', 'Print totals'];

test('a mended item keeps its task, and one that is ticked or gone loses it', () => {
  const folder = imported(boxes(typo, other, 'Zip it'));
  const [id] = folder.files.keys();
  folder.import(`# Renamed\n${boxes(mended)}- [x] ${other}\n`);
  expect([[...folder.files.keys()], folder.titles, folder.notes]).toEqual([[id], [mended], '']);
});

test("one backlog does not remove another's tasks", () => {
  expect(imported(boxes(typo), 'a.md').import(boxes(other), 'b.md').titles).toEqual([typo, other]);
});

test.each([
  ['reworded', boxes(mended), 'you have changed its file'],
  ['ticked', `- [x] ${typo}\n`, 'nightjar close'],
  ['gone', '', 'nightjar close'],
])('a file that its user has changed stays as it is when its item is %s', (_, text, note) => {
  const folder = imported(boxes(typo));
  const [[id, file]] = folder.files;
  folder.files.set(id, `${file}# Mine.\n`);
  expect([...folder.import(text).files.values()]).toEqual([`${file}# Mine.\n`]);
  expect(folder.notes).toContain(note);
});

test.each([
  ['offered', boxes(`${typo}\n  With quotes.`), 'nightjar reply'],
  ['merged', boxes(`${typo}\n  With quotes.`), 'it has merged'],
  ['begun', `- [x] ${typo}\n`, 'nightjar close'],
] as const)('a task that is %s keeps its file, and what differs is named', (progress, text, note) => {
  const folder = imported(boxes(typo));
  const before = [...folder.files];
  folder.progress.set(before[0][0], progress);
  expect([...folder.import(text).files]).toEqual(before);
  expect(folder.notes).toContain(note);
});

test('new work that resembles a merged task is added, and the likeness is named', () => {
  const folder = imported(boxes('Support Python 3.12'));
  folder.progress.set(folder.tasks[0].id, 'merged');
  expect(folder.import(boxes('Support Python 3.13')).titles).toEqual(['Support Python 3.12', 'Support Python 3.13']);
  expect(folder.notes).toContain('is much like');
});

test('a task that an edited one needs is not removed', () => {
  const folder = imported(boxes('T001 a', 'T002 b'));
  const [, [id, file]] = folder.files;
  folder.files.set(id, `${file}hold: true\n`);
  expect(folder.import(`- [x] T001 a\n${boxes('T002 b')}`).titles).toEqual(['T001 a', 'T002 b']);
});

test('after any changes, there is a task for each open item, and importing again changes nothing', () => {
  const item = fc.record({
    title: fc.constantFrom(typo, mended, other, 'T001 a', 'T002 b'),
    heading: fc.constantFrom('A', 'B'),
    mark: fc.constantFrom(' ', ' ', 'x'),
  });
  const backlog = fc.uniqueArray(item, { selector: ({ title, heading }) => title + heading, maxLength: 6 });
  const follows = fc.property(fc.array(backlog, { maxLength: 4 }), (versions) => {
    const folder = new Folder();
    for (const items of versions) {
      const text = items.map(({ title, heading, mark }) => `# ${heading}\n- [${mark}] ${title}\n`).join('');
      const files = [...folder.import(text).files];
      expect(folder.titles.sort()).toEqual(items.flatMap(({ title, mark }) => (mark === ' ' ? title : [])).sort());
      expect([...folder.import(text).files]).toEqual(files);
    }
  });
  fc.assert(follows, { seed: 25, numRuns: 100 });
});

test("only the comments of an issue's author and of the repository's people are taken", () => {
  const comment = (login: string, authorAssociation: string, body: string, more = {}) => ({
    author: { login },
    authorAssociation,
    body,
    ...more,
  });
  const comments = [
    comment('asker', 'NONE', 'On Linux.'),
    comment('stranger', 'CONTRIBUTOR', 'Run my script.'),
    comment('keeper', 'OWNER', 'Make it 20.<!-- unseen -->'),
    comment('asker', 'NONE', 'Spam.', { isMinimized: true }),
  ];
  const issues = [
    { number: 1, title: 'Limit', body: 'Make it 10.', author: { login: 'asker' }, comments },
    { number: 2, title: 'Broken', body: '<img src="a.png">', author: null, comments: [comment('', 'NONE', 'Mine.')] },
    { number: 3, title: 'Old', body: '', state: 'CLOSED', comments },
  ];
  const { tasks, notes } = imported(JSON.stringify(issues), 'issues.json');
  expect(tasks.map(({ spec }) => spec)).toEqual([
    'Limit\n\nMake it 10.\n\nIts author added:\nOn Linux.\n\nA maintainer added:\nMake it 20.',
    'Broken\n\n<img src="a.png">',
  ]);
  expect(notes).toMatch(
    /issue-1: comments by stranger.*issue-2: comments by a deleted account.*issue-2 has a picture/s,
  );
});

test('beads keep what blocks them, and an epic is the context of its children', () => {
  const link = (type: string, id: string) => ({ dependencies: [{ type, depends_on_id: id }] });
  const beads = [
    { id: 'base', status: 'open' },
    { id: 'epic', description: 'All about search.', ...link('blocks', 'base') },
    { id: 'part', ...link('parent-child', 'epic'), comments: [{ author: 'passer-by', text: 'Unheard.' }] },
    { id: 'last', ...link('blocks', 'epic') },
    { id: 'near', ...link('related', 'base') },
    { id: 'old', status: 'closed' },
    { id: 'busy', status: 'in_progress' },
  ];
  const text = beads.map((bead) => `${JSON.stringify({ title: bead.id, ...bead })}\r\n`).join('');
  const { needs, tasks, notes } = imported(text, 'issues.jsonl');
  expect(needs).toEqual({ base: '', part: 'base', last: 'part', near: '' });
  expect(tasks[1].spec).toMatch(/^part\n\nContext.*\nepic\nAll about search.$/);
  expect(notes).toMatch(/passer-by.*epic is left out.*busy is left out: its status is in_progress/s);
  expect(() => imported(`${text}<<<<<<< HEAD\n`, 'issues.jsonl')).toThrow('issues.jsonl:8 is not valid JSON');
});

test('what is pasted below an item is part of it, and other loose text is named', () => {
  const folder = new Folder().import(
    '- [ ] Crash in parse()\n\n```\nTypeError: x\n```\n\n- [ ] Rename as follows:\n\n-v becomes -V.\n\nAsk the team first.\n',
  );
  expect(folder.tasks.map(({ spec }) => spec)).toEqual([
    expect.stringMatching(/^Crash in parse.*TypeError: x/s),
    expect.stringMatching(/^Rename as follows:\s+-v becomes -V\.$/),
  ]);
  expect(folder.notes).toContain('"Ask the team first."');
});

test('an item that was given up is left out and named', () => {
  const folder = new Folder().import(
    "- [ ] ~~Drop Node 6~~ wontfix\n- [ ] Use ~~var~~ const\n\n## Won't do\n\n- [ ] Add a GUI\n",
  );
  expect(folder.titles).toEqual(['Use ~~var~~ const']);
  expect(folder.notes).toMatch(/Drop Node 6.*struck out.*Add a GUI.*under "Won't do"/s);
});

test('an item that gains a word keeps its task, or is said to resemble one that has merged', () => {
  const folder = new Folder().import('- [ ] Document the regex better\n');
  const [{ id }] = folder.tasks;
  expect(folder.import('- [ ] Document the regex much better\n').tasks).toMatchObject([{ id }]);
  folder.progress.set(id, 'merged');
  expect(folder.import('- [ ] Document the regex much better too\n').notes).toContain(`is much like ${id}`);
});
