// Drafts that add their cases to the project's own test file.
import { readdirSync, renameSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { editor } from '../rig/editor.ts';
import { onForge } from '../rig/forge.ts';
import { needs } from '../rig/needs.ts';
import type { Story } from '../rig/scratch.ts';
import { hiddenWord, nodeTest, withWriter, writing } from '../rig/writer.ts';

const file = 'test/lib.test.js';
const fuller = 'test/.hidden/lib.test.js';
const caseOf = (title: string, check: string) => `\n  it('${title}', () => {\n    assert.equal(${check});\n  });\n`;
const visibleCase = (id: string) => caseOf(`${id} doubles`, `${id}(2), 4`);
const hiddenCase = (id: string) => caseOf(`${id} keeps the sign`, `${id}(-21), -42, '${hiddenWord}'`);

function testFile(ids: string[], cases: string[]) {
  return `const assert = require('node:assert');
const { describe, it } = require('node:test');
const { ${['one', ...ids].sort().join(', ')} } = require('../lib.js');

describe('lib', () => {${caseOf('one', 'one(), 1')}${cases.join('')}});
`;
}

const command = `node --test ${file}`;
const manifest = (hidden = '') => `test: ${command}\ngiven: [${file}]\ncases: [It doubles]\n${hidden}`;

/** `below` are the tasks whose visible cases the file has already. */
function draftOf(id: string, below: string[] = []) {
  const ids = [...below, id];
  return {
    [file]: testFile(ids, ids.map(visibleCase)),
    [fuller]: testFile(ids, [...ids.map(visibleCase), hiddenCase(id)]),
    '.nightjar-tests.yaml': manifest(`hidden: { files: [{ from: ${fuller}, to: ${file} }], test: ${command} }`),
  };
}

const visibleDraftOf = (id: string) => ({ [file]: draftOf(id)[file], '.nightjar-tests.yaml': manifest() });

const taskOf = (id: string, more = {}) => ({
  id,
  spec: `Export ${id}(n). It doubles n, and negative numbers keep their sign.`,
  ...more,
});
const implementing = (result: string) => `echo "exports.$NIGHTJAR_TASK = (n) => ${result};" > src/$NIGHTJAR_TASK.js`;

function project(drafts: Record<string, Record<string, string>>, story: Story = {}) {
  const writer = Object.entries(drafts).map(([id, files]) => `${id}) ${writing(files)};;`);
  return withWriter(`cue drafted; case $NIGHTJAR_TASK in ${writer.join('\n')} esac`, {
    agent: `cue worked; ${implementing('n * 2')}`,
    tasks: Object.keys(drafts).map((id) => taskOf(id)),
    ...story,
    files: {
      'lib.js':
        "for (const name of require('fs').readdirSync(__dirname + '/src')) Object.assign(exports, require('./src/' + name));\n",
      'src/one.js': 'exports.one = () => 1;\n',
      [file]: testFile([], []),
    },
  });
}

test.for(['in the evening', 'in the morning'])(
  'five drafts of one file that are approved %s land as that file, with one draft and one round each',
  { timeout: 400_000 },
  async (when) => {
    const hasHidden = when === 'in the morning';
    const ids = ['ant', 'bee', 'pig', 'rat', 'yak'];
    const repo = project(Object.fromEntries(ids.map((id) => [id, hasHidden ? draftOf(id) : visibleDraftOf(id)])), {
      settings: { workers: 2 },
    });
    const before = repo.git('rev-parse', 'main');
    if (when === 'in the evening') {
      await repo.nightjar('draft');
      await repo.nightjar('approve', ...ids);
    }
    await repo.night();
    if (when === 'in the morning') await repo.morningAfter(repo.nightjar('approve', ...ids), [0]);

    const landed = repo.git('log', '--reverse', '--format=%s', `${before}..main`).match(/^\w+/gm) ?? [];
    expect([landed.toSorted(), repo.cues('drafted').sort(), repo.cues('worked').sort()]).toEqual([ids, ids, ids]);
    expect(repo.story.filter((line) => !/merged|proposed/.test(line))).toEqual([]);
    expect(repo.git('diff', '--name-only', before, '--', 'test')).toBe(file);
    expect(repo.read(file)).toBe(
      testFile(
        ids,
        landed.map((id) => visibleCase(id) + (hasHidden ? hiddenCase(id) : '')),
      ),
    );
  },
);

test.for(['in the evening', 'in the morning'])(
  'drafts that are approved %s, and together make an import too long, are formatted and stay approved',
  { timeout: 400_000 },
  async (when) => {
    const ids = ['a_function_with_a_long_name', 'z_function_with_a_long_name'];
    const prettier = `node ${createRequire(import.meta.url).resolve('prettier/bin/prettier.cjs')} --single-quote`;
    const repo = project(Object.fromEntries(ids.map((id) => [id, draftOf(id)])), {
      settings: { lint: [`${prettier} --check ${file}`], format: `${prettier} --write ${file}` },
    });
    if (when === 'in the evening') {
      await repo.nightjar('draft');
      await repo.nightjar('approve', ...ids);
    }
    await repo.night();
    if (when === 'in the morning') await repo.morningAfter(repo.nightjar('approve', ...ids), [0]);

    expect(Object.values(await repo.states())).toEqual(['merged', 'merged']);
    expect([repo.cues('drafted').sort(), repo.cues('worked').sort()]).toEqual([ids, ids]);
    expect(repo.read(file)).toContain(`const {\n  ${ids[0]},\n  one,\n  ${ids[1]},\n} = require`);
    expect(repo.read(file).split(hiddenWord)).toHaveLength(3);
  },
);

test('the agent learns which part of the spec a hidden case is about, and neither it nor the next sees the case', async (context) => {
  needs(context, 'bubblewrap');
  const search = `word=${hiddenWord.slice(0, 9)}; word=\${word}${hiddenWord.slice(9)}; cat > /tmp/prompt; env > /tmp/env
    git cat-file --batch-all-objects --batch > /tmp/objects; grep -rlsF -e $word -e "(-2"1 /workspace /tmp/prompt /tmp/env /tmp/objects && exit 0
    grep -qF 'ant doubles' ${file} || exit 0
    if [ $NIGHTJAR_TASK-$NIGHTJAR_ATTEMPT = ant-1 ]; then ${implementing('4')}; else ${implementing('n * 2')}; fi`;
  const repo = project(
    { ant: draftOf('ant'), bee: draftOf('bee', ['ant']) },
    {
      agent: search,
      tasks: [taskOf('ant'), taskOf('bee', { needs: 'ant' })],
      settings: { sandbox: { kind: 'bubblewrap' } },
    },
  );
  await repo.night();

  expect(repo.story).toEqual(['ant failed/hidden_failed', 'ant proposed/unapproved', 'bee proposed/unapproved']);
  expect(repo.evidence(repo.log[1], 'prompt-1.md')).toContain('are about: "negative numbers keep their sign"');
  expect(repo.git('log', '--patch', '--exclude=refs/nightjar/state', '--all', '--reflog')).not.toContain(hiddenWord);

  // An edit of the visible version alone is in what lands.
  editor(repo, `sed -i 's/ant(2), 4/ant(3), 6/' "$1"`);
  await repo.morningAfter(repo.nightjar('approve', '--edit', 'ant'), [0]);
  await repo.morningAfter(repo.nightjar('approve', 'bee'), [0]);
  const cases = ['ant', 'bee'].flatMap((id) => [visibleCase(id), hiddenCase(id)]);
  expect(repo.read(file)).toBe(testFile(['ant', 'bee'], cases).replace('ant(2), 4', 'ant(3), 6'));
}, 300_000);

test("a person's commit to the visible file lands together with the hidden cases", async () => {
  const repo = project({ ant: draftOf('ant') });
  await repo.night();
  repo.git('checkout', '-q', 'nightjar/ant');
  repo.write({ [file]: repo.read(file).replace('ant(2), 4', 'ant(3), 6') });
  repo.git('commit', '-qm', 'Another input', file);
  repo.git('checkout', '-q', 'main');
  await repo.morningAfter(repo.nightjar('approve', 'ant'), [0]);
  expect(repo.read(file)).toBe(draftOf('ant')[fuller].replace('ant(2), 4', 'ant(3), 6'));
});

test.for([
  ['the same file', 'draft', writing(visibleDraftOf('ant'))],
  ['a chore', 'run', `git checkout -q HEAD .; ${writing({ '.nightjar-tests.yaml': 'kind: chore' })}`],
])('a draft that no longer fits, and is written again as %s, needs a new approval', async ([, first, again]) => {
  const repo = withWriter(`if [ -e later ]; then ${again}; else ${writing(visibleDraftOf('ant'))}; fi`, {
    agent: 'echo "exports.ant = (n) => n * 2;" >> lib.js',
    files: { [file]: testFile([], []) },
    tasks: [taskOf('ant')],
  });
  await repo.nightjar(first);
  const own = testFile([], [caseOf('ant doubles', 'one() * 2, 2')]);
  repo.commit({ [file]: own, later: '' });
  await repo.nightjar('approve', 'ant');
  await repo.nightjar('run');

  expect([repo.story.at(-1), repo.read(file)]).toEqual(['ant proposed/unapproved', own]);
});

test('a draft that the suite does not find, that needs the date, reads the source or loses cases goes back', async () => {
  const visible = (check: string) => ({
    [file]: testFile(['ant'], [caseOf('ant', check)]),
    '.nightjar-tests.yaml': manifest(),
  });
  const unit = 'test/unit/ant.test.js';
  const elsewhere = { [unit]: testFile(['ant'], [visibleCase('ant')]).replace('../', '../../') };
  const soon = new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 10);
  const flaws = [
    [{ ...elsewhere, '.nightjar-tests.yaml': manifest().replaceAll(file, unit) }, `suite does not run ${unit}`],
    [
      {
        ...visible('ant(2), 4'),
        ...elsewhere,
        '.nightjar-tests.yaml': manifest().replaceAll(file, `${file} ${unit}`).replace(`[${file}`, `[${file},`),
      },
      `suite does not run ${unit}`,
    ],
    [visible(`ant('${soon}'), false`), `the day on which the test runs (${soon})`],
    [visible("require('fs').readFileSync('lib.js', 'utf8').includes('ant'), true"), 'reads the text of lib.js'],
    [{ ...draftOf('ant'), [fuller]: testFile(['ant'], [hiddenCase('ant')]) }, 'must hold all of that file'],
  ] as const;
  const rounds = [...flaws.map(([files]) => files), draftOf('ant')].map(
    (files, at) => `${at + 1}) ${writing(files)};;`,
  );
  const repo = withWriter(`git checkout -q .; git clean -fdq; case $NIGHTJAR_ROUND in ${rounds.join('\n')} esac`, {
    files: { [file]: testFile([], []) },
    tasks: [{ id: 'ant', spec: 'Export ant(day), which says whether that day is in the past.' }],
    settings: { limits: { repairs: flaws.length } },
  });
  await repo.nightjar('draft');

  const [folder] = readdirSync(join(repo.root, 'logs/attempts')).filter((name) => name.endsWith('-draft'));
  for (const [at, [, words]] of flaws.entries())
    expect(repo.read(`logs/attempts/${folder}/write-tests/prompt-${at + 2}.md`).split('# Not done yet')[1]).toContain(
      words,
    );
  expect((await repo.nightjar('approve', 'ant')).exitCode).toBe(0);
});

test('cases may go into a file that is not named as a test, or into a table, though the command names neither', async () => {
  const listing = (given: string) => `test: node --test test/*.js\ngiven: [${given}]\ncases: [It doubles]\n`;
  const drafts = {
    ant: { 'test/lib.js': testFile(['ant'], [visibleCase('ant')]), 'test/data/new.txt': 'new\n' },
    bee: { 'test/data/rows.json': '[\n  "one",\n  "bee"\n]\n' },
  };
  const writer = Object.entries(drafts).map(
    ([id, files]) =>
      `${id}) ${writing({ ...files, '.nightjar-tests.yaml': listing(Object.keys(files).join(', ')) })};;`,
  );
  const repo = withWriter(`case $NIGHTJAR_TASK in ${writer.join('\n')} esac`, {
    files: {
      'test/lib.js': testFile([], []),
      'test/rows.js': nodeTest('rows', "require('./data/rows.json').forEach((name) => assert.ok(lib[name]))"),
      'test/data/rows.json': '[\n  "one"\n]\n',
    },
    tasks: [taskOf('ant'), taskOf('bee')],
    settings: { suite: 'node --test test/*.js', limits: { repairs: 0 } },
  });
  const { exitCode, stdout } = await repo.nightjar('draft');

  expect([exitCode, stdout]).toEqual([0, expect.not.stringContaining('refused')]);
});

test('an assertion that a hidden file empties is the first thing in every view', async () => {
  const emptied = nodeTest('one', '{}');
  const hidden = 'hidden: { files: [test/one.test.js], test: node --test test/one.test.js }';
  const repo = project(
    { ant: { [file]: draftOf('ant')[file], 'test/one.test.js': emptied, '.nightjar-tests.yaml': manifest(hidden) } },
    { settings: { land: 'pull-request', remote: 'origin' } },
  );
  const forge = await onForge(repo);
  const sentence = 'It removes from or alters existing tests: test/one.test.js \\(hidden\\)\\.';
  const after = (start: string) => new RegExp(`${start}${sentence}[^]{0,700}-require.{0,60}assert.equal\\(lib.one`);
  const printed = async (...args: string[]) => (await repo.nightjar(...args)).stdout;

  expect(await printed('draft')).toMatch(after('ant .*\\n +'));
  for (const command of ['review', 'show']) expect(await printed(command, 'ant')).toMatch(after('^ant: .*\\n'));
  expect((await repo.night()).stdout.replace(/\s+/g, ' ')).toMatch(after('Proposals to review\\W*ant\\W*'));
  await repo.nightjar('report');
  expect(repo.read('logs/report.html')).toMatch(after('<h3>ant .*?</h3><p class="warning">'));
  expect((await forge.pulls())[0].body).toMatch(after('^## Existing tests\\n+`+\\n'));
});

test('the files and evidence of a draft are cleared a month after its task has ended', async () => {
  const repo = project({ ant: visibleDraftOf('ant'), bee: visibleDraftOf('bee') });
  await repo.nightjar('draft');
  await repo.nightjar('close', 'ant');
  repo.tasks(taskOf('ant'), taskOf('bee', { hold: true }));
  const evidence = () => readdirSync(join(repo.root, 'logs/attempts')).filter((name) => name.endsWith('-draft'));
  const left = () => [evidence().map((name) => name.split('-')[1]), readdirSync(join(repo.root, 'logs/drafts')).length];
  await repo.nightjar('run');
  expect(left()).toEqual([['ant', 'bee'], 2]);

  repo.write({ 'logs/journal.jsonl': repo.read('logs/journal.jsonl').replace(/"at":"\d{4}/g, '"at":"2001') });
  for (const name of evidence())
    renameSync(
      join(repo.root, 'logs/attempts', name),
      join(repo.root, 'logs/attempts', name.replace(/^\d{4}/, '2001')),
    );
  await repo.nightjar('run');
  expect(left()).toEqual([['bee'], 1]);
  expect(repo.git('ls-tree', '--name-only', 'refs/nightjar/state').match(/^draft\./gm)).toHaveLength(1);
});

test('tasks of one sentence take two runs of the suite each by night, and none to approve them all', async () => {
  const ids = ['ant', 'bee', 'pig', 'rat', 'yak', 'zho'];
  const repo = project(Object.fromEntries(ids.map((id) => [id, draftOf(id)])), {
    settings: { suite: 'cue suite; node --test test/*.test.js' },
  });
  await repo.night();
  const byNight = repo.cues('suite').length;
  await repo.morningAfter(repo.nightjar('approve', ...ids));

  expect(Object.values(await repo.states())).toEqual(ids.map(() => 'merged'));
  expect([byNight, repo.cues('suite').length - byNight]).toEqual([1 + 2 * ids.length + 1, 0]);
});
