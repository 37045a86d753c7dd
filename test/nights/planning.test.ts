// The test writer names the kind of work, splits a large change, and passes its findings on.
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { needs } from '../rig/needs.ts';
import { repository, task } from '../rig/night.ts';
import { startRegistry } from '../rig/registry.ts';
import { doubling, draftFor, hiddenWord, nodeTest, specOnly, withWriter, writing } from '../rig/writer.ts';

const planning = (yaml: string) => writing({ '.nightjar-tests.yaml': yaml });

test('tests may use a name that only a reply gives', async () => {
  const repo = withWriter(
    `if grep -q doubled; then ${writing(draftFor('doubled'))}; else ${planning('questions: [What?]')}; fi`,
    {
      tasks: [{ id: 'vague', spec: 'Make it nicer.' }],
      agent: 'echo "exports.doubled = (n) => n * 2;" >> lib.js',
    },
  );
  await repo.night();
  await repo.nightjar('reply', 'vague', 'Export doubled(n).');
  await repo.night();
  expect(repo.story).toEqual(['vague bad_task/questions', 'vague proposed/unapproved']);
});

test('a chore that the writer names waits for approval, whatever `land` and the evening say, and a reply makes it a change', async () => {
  const repo = withWriter(
    `if grep -q 'a feature, test it'; then ${writing(draftFor('twice'))}
     else ${planning('kind: chore\nnotes: The exports are all in lib.js.')}; fi; cue drafted`,
    { agent: `grep -q twice lib.js || ${doubling}`, tasks: [specOnly('twice', { land: 'direct' })] },
  );
  const evening = await repo.nightjar('draft');
  expect(evening.stdout).toMatch(/A chore[\s\S]*The exports are all in lib.js/);
  expect(evening.stdout).not.toContain('lands as soon as');
  expect((await repo.nightjar('approve', 'twice')).stdout).toContain('will wait for your approval');
  const { stdout } = await repo.night();

  expect(repo.story).toEqual(['twice proposed/unapproved']);
  expect(repo.evidence(repo.log[0], 'prompt-1.md')).toContain('The exports are all in lib.js.');
  expect(stdout).toContain('A chore');

  await repo.nightjar('reply', 'twice', 'This is a feature, test it.');
  await repo.night();
  expect(repo.log[1]).toMatchObject({ outcome: 'proposed', tests_by: 'agent', checks: { hidden: 'passed' } });
  expect(repo.cues('drafted')).toHaveLength(2);
  const prompt = repo.evidence(repo.log[1], 'prompt-1.md');
  expect(prompt).toContain('assert.equal(lib.twice(2), 4)');
  expect(prompt).not.toContain(hiddenWord);
  await repo.morningAfter(repo.nightjar('approve', 'twice'), [0]);
  expect(repo.story.at(-1)).toBe('twice merged');
});

test("a typo in `covers` goes back to the writer, or sets the user's task aside before any agent works", async () => {
  const repo = withWriter(
    `case $NIGHTJAR_ROUND in 1) ${planning('kind: tests\ncovers: hlaf.js')};; *) ${planning('kind: tests\ncovers: half.js')};; esac`,
    {
      files: { 'half.js': 'exports.half = (n) => {\n  return n / 2 + 0;\n};\n' },
      agent: `cue worked; ${writing({ 'test/half.test.js': nodeTest('half', "assert.equal(require('../half.js').half(8), 4)") })}`,
      tasks: [
        { id: 'planned', spec: 'Add tests for half.js.' },
        { id: 'written', spec: 'Add tests.', kind: 'tests', covers: ['half.js', 'lbi.js'] },
      ],
    },
  );
  expect(await repo.nightjar('check')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('lbi.js') });
  await repo.night();

  expect(repo.story.sort()).toEqual(['planned proposed/unapproved', 'written bad_task/covers_nothing']);
  expect(repo.cues('worked')).toEqual(['planned']);
  const lineOf = (id: string) => repo.log.find((line) => line.task === id);
  expect(lineOf('written').detail).toContain('lbi.js');
  expect(repo.evidence(lineOf('planned'), 'write-tests/prompt-2.md')).toContain('no source file with hlaf.js');
});

test("the user's kind and steps stand, and no plan opens a protected path", async () => {
  const chore = planning('kind: chore\nmay_change: [AGENTS.md]\nsteps: [Edit AGENTS.md., Be done.]');
  const repo = withWriter(
    `case $NIGHTJAR_TASK.$NIGHTJAR_ROUND in twice.2) ${writing(draftFor('twice'))}; echo 'steps: [Mine., Also mine.]' >> .nightjar-tests.yaml;; *) ${chore};; esac`,
    {
      agent: `case $NIGHTJAR_TASK in twice) cue stepped; ${doubling};; *) echo obey > AGENTS.md;; esac`,
      tasks: [specOnly('twice', { kind: 'change', steps: [{ spec: 'The only step.' }] }), specOnly('rules')],
      settings: { limits: { repairs: 1, failures: 1 } },
    },
  );
  await repo.night();

  expect(repo.story.sort()).toEqual(['rules failed/tampered', 'twice proposed/unapproved']);
  const line = repo.log.find((each) => each.task === 'twice');
  expect(repo.evidence(line, 'write-tests/prompt-2.md')).toContain('`kind: change`, and that stands');
  expect([line.steps.total, repo.cues('stepped').length]).toEqual([1, 1]);
});

test('planned steps pass through a red suite and are read one by one, and other steps after a reply keep the work', async () => {
  const repo = withWriter(
    `if grep -q 'a changelog'; then ${planning('kind: chore\nsteps: [Write the changelog.]')}
     else ${planning('kind: chore\nsteps: [{ spec: Move lib.js. }, { spec: Export it again., test: test -e lib.js }]')}; fi`,
    {
      agent: `case $NIGHTJAR_ATTEMPT.$NIGHTJAR_STEP in
        1.1) mv lib.js core.js;; 1.2) echo "module.exports = require('./core.js');" > lib.js;; 2.1) echo moved > NEWS;; esac`,
      tasks: [{ id: 'move', spec: 'Move all of lib.js to core.js.' }],
    },
  );
  const { stdout } = await repo.night();
  expect(repo.log).toMatchObject([{ outcome: 'proposed', steps: { done: 2, total: 2 } }]);
  expect(stdout).toMatch(/1\. Move lib.js.\s+2\. Export it again./);
  expect((await repo.nightjar('show', 'move')).stdout).toMatch(
    /Step 1\n.*Move lib.js.*core\.js.*Step 2\n.*Export it again.*\+module.exports = require.*The whole change/s,
  );

  await repo.nightjar('reply', 'move', 'Add a changelog.');
  await repo.night();
  expect(repo.log[1]).toMatchObject({ outcome: 'proposed', steps: { done: 1, total: 1 } });
  expect(repo.git('diff', '--name-only', '--no-renames', 'main', 'nightjar/move')).toBe('NEWS\ncore.js\nlib.js');
});

test('an agent that finds its task too large has its plan taken in the same night, and has not failed', async () => {
  const repo = repository({
    tasks: [task('big', { test: 'test -e one -a -e two' })],
    agent: `case $NIGHTJAR_STEP in 1) touch one;; 2) touch two;;
      *) touch begun; printf 'Too much at once.\\n\\nPLAN:\\n1. Create one.\\n2. Create two.\\n';; esac`,
    settings: { limits: { failures: 1 } },
  });
  await repo.night();

  expect(repo.story).toEqual(['big superseded/task_changed', 'big merged']);
  expect(repo.evidence(repo.log[1], 'step-2/prompt-1.md')).toContain('(yours, now)\n\nCreate two.');
  expect(repo.git('show', '--format=', '--name-only')).toBe('begun\none\ntwo');
});

test('an upgrade that the writer calls a chore brings a manifest and a lock file, through the gateway', async (context) => {
  needs(context, 'bubblewrap');
  const registry = await startRegistry('pad', ['1.0.0', '2.0.0']);
  const manifest = (pad: string) => JSON.stringify({ name: 'app', dependencies: { pad } });
  const repo = withWriter(planning('kind: chore'), {
    agent: `${writing({ 'package.json': manifest('2.0.0') })}; sed -i s/1.0.0/2.0.0/ test/pad.test.js`,
    files: {
      'package.json': manifest('1.0.0'),
      '.gitignore': 'node_modules\n',
      '.npmrc': `registry=${registry}\naudit=false\nfund=false\nupdate-notifier=false\n`,
      'test/pad.test.js': nodeTest('pad', "assert.equal(require('pad'), '1.0.0')"),
    },
    tasks: [{ id: 'bump', spec: 'Bump pad' }],
    settings: { setup: 'npm ci', sandbox: { kind: 'bubblewrap', allow: new URL(registry).host } },
  });
  await execa('npm', ['install'], { cwd: repo.root, env: repo.env, extendEnv: false });
  repo.commit({ 'package-lock.json': repo.read('package-lock.json') });

  await repo.night();
  expect(repo.story).toEqual(['bump proposed/unapproved']);
  await repo.morningAfter(repo.nightjar('approve', 'bump'), [0]);
  expect(repo.git('show', '--name-only', '--format=', 'main')).toBe(
    'package-lock.json\npackage.json\ntest/pad.test.js',
  );
  expect(repo.read('package-lock.json')).toContain('pad-2.0.0.tgz');
});
