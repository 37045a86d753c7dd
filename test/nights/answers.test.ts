// A result is answered with approve, reply or close, or with git.
import { expect, test, vi } from 'vitest';
import { editor } from '../rig/editor.ts';
import { honest, repository, task, until, withRemote } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';
import { withWriter, writing } from '../rig/writer.ts';

const chore = (id: string, more = {}) => ({ id, kind: 'chore', spec: `Create ${id}.txt.`, ...more });
const promptOf = (repo: Scratch, id: string, name = 'prompt-1.md') =>
  repo.evidence(
    repo.log.findLast((line) => line.task === id && line.rounds > 0),
    name,
  );
const keptFiles = (repo: Scratch, id: string) =>
  repo
    .git('for-each-ref', '--format=%(refname)', `refs/nightjar/kept/${id}/`)
    .split('\n')
    .map((ref) => repo.git('show', `${ref}:${id}.txt`));

function commitOn(repo: Scratch, branch: string, files: Record<string, string>) {
  repo.git('switch', '--quiet', branch);
  repo.commit(files, 'My own touch');
  repo.git('switch', '--quiet', 'main');
}

/** Shell tests, which start faster than node's. */
function shellDraft(visible: string, name = 'test/a.sh') {
  const manifest = `{ test: sh ${name}, given: ${name}, hidden: { files: test/hidden.sh, test: sh test/hidden.sh }, cases: It is there }`;
  return writing({
    [name]: visible,
    'test/hidden.sh': 'test -s a.txt # unseen-words\n',
    '.nightjar-tests.yaml': manifest,
  });
}
const drafted = (writer: string, story = {}) =>
  withWriter(`cue wrote; ${writer}`, {
    tasks: [{ id: 'a', spec: 'Create a.txt.' }],
    agent: `cue worked; ${honest}`,
    ...story,
    settings: { suite: 'true', ...story.settings },
  });

test.each([
  ['reply', ['reply', 'a', 'Good, but rename n']],
  ['requeue --note', ['requeue', 'a', '--note', 'Good, but rename n']],
])('after %s the agent goes on from its work, and no other task hears it', async (_, command) => {
  const agent = `if grep -q "rename n"; then sed -i s/^n$/count/ $NIGHTJAR_TASK.txt; else echo n > $NIGHTJAR_TASK.txt; fi`;
  const repo = repository({ agent, tasks: [chore('a')] });
  await repo.night();
  const replied = await repo.nightjar(...command);
  expect([replied.exitCode, await repo.states()]).toEqual([0, { a: 'queued' }]);
  expect((await repo.nightjar('approve', 'a')).stderr).toContain('no agent has acted on');
  repo.tasks(chore('b'));
  await repo.night();

  expect(repo.git('show', 'nightjar/a:a.txt', 'nightjar/b:b.txt')).toBe('count\nn');
  expect(keptFiles(repo, 'a')).toEqual(['n']);
  await repo.morningAfter(repo.nightjar('approve', 'a'), [0]);
  expect(repo.read('a.txt')).toBe('count\n');
});

test('a reply withdraws an approval, and the writer first turns it into a case that fails', async () => {
  const writer = `prompt=$(cat); case $prompt in
    *"all pass with that change"*) ${shellDraft('grep -q loud a.txt\n')};;
    *"Make it loud"*) ${shellDraft('test -e a.txt && true\n')};;
    *) ${shellDraft('test -e a.txt\n')};; esac`;
  const agent = `grep -rq unseen-words . && exit 9; if grep -q "Make it loud"; then echo loud >> a.txt; else ${honest}; fi`;
  const repo = drafted(writer, { agent, settings: { land: 'branch' } });
  await repo.night();
  await repo.nightjar('approve', 'a');
  await repo.nightjar('reply', 'a', 'Make it loud');
  await repo.night();

  expect(repo.story).toEqual(['a proposed/unapproved', 'a proposed/branch', 'a proposed/unapproved']);
  expect(promptOf(repo, 'a', 'write-tests/prompt-1.md')).toMatch(/\+done[\s\S]*Make it loud/);
  expect(repo.git('show', 'nightjar/a:test/a.sh', 'nightjar/a:a.txt')).toBe('grep -q loud a.txt\ndone\nloud');
  expect(repo.cues('wrote')).toHaveLength(3);
});

test("a question's answer travels with its question", async () => {
  const repo = drafted(
    `if grep -q "The answer"; then ${shellDraft('test -e a.txt')}; else echo 'questions: ["(a) text or (b) binary?"]' > .nightjar-tests.yaml; fi`,
  );
  await repo.night();
  await repo.nightjar('reply', 'a', '(a)');
  await repo.night();

  expect(repo.story).toEqual(['a bad_task/questions', 'a proposed/unapproved']);
  for (const name of ['write-tests/prompt-1.md', 'prompt-1.md'])
    expect(promptOf(repo, 'a', name)).toMatch(/\(a\) text or \(b\) binary\?\s+The answer:\s+```\n\(a\)\n/);
});

test('a reply to a set-aside task goes on from its failed work, with a new count of failures', async () => {
  const agent = 'if grep -q "wrong name"; then mv b.txt a.txt; else echo mine > b.txt; fi';
  const repo = repository({ agent, tasks: ['a'], settings: { limits: { failures: 1, repairs: 0 } } });
  await repo.night();
  await repo.nightjar('reply', 'a', 'That is the wrong name');
  await repo.night();
  expect([repo.story, repo.read('a.txt')]).toEqual([['a failed/test_failed', 'a merged'], 'mine\n']);
  expect((await repo.nightjar('reply', 'a', 'More')).exitCode).toBe(1);
});

test.each([
  ['reply', ['reply', 'a', 'Say more'], ['a superseded/task_changed', 'a proposed/unapproved']],
  ['close', ['close', 'a'], ['a superseded/task_changed']],
])('%s during the clean run keeps the change from landing', async (_, command, story) => {
  const suite = '[ ! -e a.txt ] || { cue judging; await answered; }';
  const repo = repository({ tasks: ['a'], settings: { suite } });
  const run = repo.nightjar('run');
  await repo.await('judging');
  expect((await repo.nightjar(...command)).exitCode).toBe(0);
  repo.cue('answered');
  await repo.morningAfter(run);
  expect([repo.story, repo.has('a.txt')]).toEqual([story, false]);
});

test.each(['chore', 'drafted task'])('approving a %s during its clean run lands it', async (kind) => {
  const settings = { suite: '[ ! -e a.txt ] || { cue judging; await answered; }' };
  const repo =
    kind === 'chore'
      ? repository({ tasks: [chore('a', { test: 'test -e a.txt' })], settings })
      : drafted(shellDraft('test -e a.txt'), { settings });
  const run = repo.nightjar('run');
  await repo.await('judging');
  const approving = repo.nightjar('approve', 'a');
  await until(() => repo.read('logs/journal.jsonl').includes('"event":"approved"'));
  repo.cue('answered');
  await Promise.all([run, approving]);
  await repo.morningAfter(run);
  expect([(await approving).exitCode, repo.story.at(-1), repo.log.at(-1).rounds]).toEqual([0, 'a merged', 0]);
});

test('a closed task, and one whose branch is deleted, need nobody, and keep their work', async () => {
  const repo = repository({
    tasks: [chore('a'), chore('b', { needs: 'a' }), chore('gone'), task('by-hand', { test: 'true' })],
  });
  await repo.night();
  repo.git('branch', '-D', 'nightjar/gone');
  const { stdout } = await repo.nightjar('close', 'a', 'by-hand', '--why', 'Not now');
  expect(stdout).toContain('b needs a.');
  expect(await repo.states()).toEqual({ a: 'closed', b: 'set_aside', gone: 'closed', 'by-hand': 'closed' });
  expect([keptFiles(repo, 'a'), keptFiles(repo, 'gone')]).toEqual([['done'], ['done']]);

  repo.tasks(chore('b'));
  const summary = (await repo.night()).stdout.split('[nightjar]').at(-1);
  expect(summary).not.toMatch(/gone|by-hand/);
  expect(repo.git('branch', '--list', 'nightjar/*').trim()).toBe('nightjar/b');
  expect([repo.git('diff', '--name-only', 'main', 'nightjar/b'), repo.log.at(-1).rounds]).toEqual(['b.txt', 0]);

  await repo.nightjar('requeue', 'a');
  expect((await repo.states()).a).toBe('queued');
});

test("a person's commits are adopted: they land through a clean run, or are squashed by hand", async () => {
  const repo = drafted(shellDraft('test -e a.txt\n'), { settings: { suite: '[ ! -e broken ]' } });
  repo.tasks(chore('squashed'), chore('breaks'));
  await repo.night();
  commitOn(repo, 'nightjar/a', { 'a.txt': 'mine\n', 'test/a.sh': 'grep mine a.txt\n' });
  commitOn(repo, 'nightjar/squashed', { 'squashed.txt': 'mine\n' });
  commitOn(repo, 'nightjar/breaks', { broken: '' });
  repo.git('merge', '--squash', 'nightjar/squashed');
  repo.git('commit', '-m', 'In my own words');
  expect(await repo.states()).toEqual({ a: 'proposed', squashed: 'merged', breaks: 'proposed' });

  await repo.morningAfter(repo.nightjar('approve', 'a', 'breaks'), [1]);
  expect(await repo.states()).toEqual({ a: 'merged', squashed: 'merged', breaks: 'queued' });
  expect([repo.read('a.txt'), repo.read('test/a.sh')]).toEqual(['mine\n', 'grep mine a.txt\n']);
  expect([repo.has('test/hidden.sh'), repo.has('broken'), repo.cues('worked').length]).toEqual([true, false, 3]);
});

test("of a person's commit to a given file and their edit of its source, the later one lands", async () => {
  const giving = (id: string) =>
    task(id, { land: 'branch', test: `sh ${id}.sh`, given: [{ from: `tasks/${id}.sh`, to: `${id}.sh` }] });
  const repo = repository({ tasks: [giving('a'), giving('b')] });
  repo.write({ 'tasks/a.sh': 'test -e a.txt\n', 'tasks/b.sh': 'test -e b.txt\n' });
  await repo.night();
  for (const id of ['a', 'b']) commitOn(repo, `nightjar/${id}`, { [`${id}.sh`]: `test -s ${id}.txt # committed\n` });
  await repo.states();
  repo.write({ 'tasks/a.sh': 'test -s a.txt # edited\n' });
  repo.tasks(giving('a'), { ...giving('b'), spec: 'Create b.txt, please.' });
  await repo.night();

  const versions = ['a', 'b'].map((id) => repo.git('show', `nightjar/${id}:${id}.sh`));
  expect(versions).toEqual(['test -s a.txt # edited', 'test -s b.txt # committed']);
  expect(repo.story.slice(2).sort()).toEqual(['a proposed/branch', 'b proposed/branch']);
});

test('an approval does not cover a commit that came after it', async () => {
  const repo = repository({ tasks: [chore('a'), chore('b', { needs: 'a' })] });
  await repo.night();
  await repo.nightjar('approve', 'b');
  commitOn(repo, 'nightjar/b', { 'b.txt': 'later\n' });
  await repo.morningAfter(repo.nightjar('approve', 'a'));
  expect(await repo.states()).toEqual({ a: 'merged', b: 'proposed' });
});

test("a reviewer's push is adopted, and a reply goes on from it", async () => {
  const repo = repository({
    tasks: ['a'],
    agent: 'echo agent >> a.txt',
    settings: { land: 'branch', remote: 'origin' },
  });
  const { remote } = withRemote(repo);
  await repo.night();
  commitOn(repo, 'nightjar/a', { 'a.txt': 'agent\nreviewer\n' });
  repo.git('push', '--quiet', 'origin', 'nightjar/a');
  repo.git('branch', '-D', 'nightjar/a');
  await repo.nightjar('reply', 'a', 'One more line');
  await repo.night();
  expect(repo.git('-C', remote, 'show', 'nightjar/a:a.txt')).toBe('agent\nreviewer\nagent');
});

test("a task is built on a proposal that has been rebuilt on today's target", async () => {
  const repo = repository({ agent: `cue worked; ${honest}`, tasks: [chore('a')] });
  await repo.night();
  repo.commit({ 'lint.sh': 'true\n', 'fixture.txt': 'new\n' });
  repo.configure({ suite: 'sh lint.sh' }, `cue worked; ${honest}`);
  repo.tasks(task('b', { needs: 'a', test: 'test -e fixture.txt -a -e b.txt' }), 'c');
  await repo.night();

  expect(await repo.states()).toEqual({ a: 'proposed', b: 'proposed', c: 'merged' });
  expect(repo.cues('worked').sort()).toEqual(['a', 'b', 'c']);
  expect(repo.git('rev-parse', 'nightjar/b~2', 'nightjar/b~')).toBe(repo.git('rev-parse', 'main', 'nightjar/a'));
  const attempts = repo.log.length;
  await repo.night();
  expect(repo.log).toHaveLength(attempts);
});

test('a proposal gets an agent only for a real conflict, and is left alone while it is checked out', async () => {
  const agent = `cue worked; sed -i '/^[<=>]\\{7\\}/d' clash.txt; grep -qs done $NIGHTJAR_TASK.txt || ${honest}`;
  const repo = repository({ agent, tasks: [chore('clash'), chore('fits'), chore('open')] });
  await repo.night();
  repo.git('worktree', 'add', '--quiet', '../open', 'nightjar/open');
  const open = repo.git('rev-parse', 'nightjar/open');
  repo.commit({ 'clash.txt': 'mine\n' });
  await repo.night();

  expect(repo.cues('worked').slice(3)).toEqual(['clash']);
  const main = repo.git('rev-parse', 'main');
  expect(repo.git('rev-parse', 'nightjar/clash~', 'nightjar/fits~', 'nightjar/open').split('\n')).toEqual([
    main,
    main,
    open,
  ]);
  expect(Object.values(await repo.states())).toEqual(['proposed', 'proposed', 'proposed']);
});

test.each([
  ['appends a case', 'test -e a.txt\ntest -s a.txt\n', 'true\ntest -e lib.js\ntest -e a.txt\ntest -s a.txt\n'],
  ['is only white space', 'test -e a.txt\n\n', 'true\ntest -e lib.js\ntest -e a.txt\n\n'],
])('an edit of the draft that %s is kept, beside what a commit appends', async (_, added, whole) => {
  const repo = drafted(shellDraft('true\ntest -e a.txt\n'), { files: { 'test/a.sh': 'true\n' } });
  await repo.night();
  repo.commit({ 'test/a.sh': 'true\ntest -e lib.js\n' });
  editor(repo, `printf 'true\n${added}' > "$1"`);
  await repo.morningAfter(repo.nightjar('approve', '--edit', 'a'), [0]);
  expect([repo.read('test/a.sh'), repo.cues('wrote'), repo.cues('worked')]).toEqual([whole, ['a'], ['a']]);
});

test('an edited draft that really conflicts goes back to the writer with the edit, and the work is kept', async () => {
  const writer = `if grep -q "Resolve the conflicts"; then sed -i '/^[<=>]\\{7\\}/d' test/a.sh; else ${shellDraft('test -e a.txt\n')}; fi`;
  const repo = drafted(writer, { files: { 'test/a.sh': 'true\n' } });
  await repo.night();
  repo.commit({ 'test/a.sh': 'test -e lib.js\n' });
  editor(repo, `echo 'test -s a.txt # my edit' > "$1"`);
  expect((await repo.nightjar('approve', '--edit', 'a')).stdout).toContain('tests are written again');
  await repo.night();

  expect([repo.story.at(-1), repo.cues('worked')]).toEqual(['a proposed/unapproved', ['a']]);
  expect(repo.git('show', 'nightjar/a:test/a.sh')).toBe('test -e lib.js\ntest -s a.txt # my edit');
});

test('of a draft that was discarded after the work was done, no file lands', async () => {
  const repo = drafted(
    `if test -e $STAGE/again; then ${shellDraft('test -e a.txt', 'test/new.sh')}; else ${shellDraft('test -e a.txt')}; fi`,
  );
  await repo.night();
  repo.cue('again');
  await repo.nightjar('draft', '--again', 'a');
  await repo.morningAfter(repo.nightjar('approve', 'a'), [0]);
  expect([repo.has('test/new.sh'), repo.has('test/a.sh'), repo.cues('worked')]).toEqual([true, false, ['a']]);
});

test('work that had passed outlasts an edit of the spec and a failure, and the next attempt has it', async () => {
  const agent =
    'test $NIGHTJAR_ROUND = 1 || exit 0; cat a.txt; if test -e $STAGE/bad; then rm a.txt; touch broken; else echo first > a.txt; fi';
  const repo = repository({
    agent,
    tasks: [chore('a', { spec: 'Craete a.txt.' })],
    settings: { limits: { failures: 1, repairs: 0 } },
  });
  await repo.night();
  repo.cue('bad');
  repo.tasks(chore('a'));
  await repo.night();

  expect([repo.story.at(-1), repo.log.at(-1).report]).toEqual(['a failed/suite_failed', 'first']);
  expect(promptOf(repo, 'a')).toContain('an earlier wording of the spec');
  expect(keptFiles(repo, 'a')).toEqual(['first']);
});

test('a rebuild lands nothing, even where the settings would now let it', async () => {
  const repo = repository({ tasks: [chore('a'), task('b', { land: 'branch' })] });
  await repo.night();
  repo.tasks(chore('a', { land: 'direct' }), 'b');
  const main = repo.commit({ 'other.txt': '' });
  await repo.night();
  expect([repo.story.slice(2).sort(), repo.git('rev-parse', 'main')]).toEqual([
    ['a proposed/unapproved', 'b proposed/branch'],
    main,
  ]);
});

test('after `git clean -fdx` nothing is lost, during a run too', async () => {
  const repo = drafted(shellDraft('test -e a.txt\n'), {
    settings: { suite: '[ ! -e b.txt ] || { cue judging; await cleaned; }' },
  });
  repo.tasks(chore('c'));
  await repo.night();
  await repo.nightjar('reply', 'c', 'Say it louder');
  const log = repo.read('logs/attempts.jsonl');
  const clean = () => repo.git('clean', '-fdxq', '-e', 'tasks', '-e', 'nightjar.yaml');
  clean();
  expect([repo.has('logs'), await repo.states()]).toEqual([false, { a: 'proposed', c: 'queued' }]);
  expect(repo.read('logs/attempts.jsonl')).toBe(log);

  // Prompts are not among what comes back, so c's must be written afterwards.
  repo.tasks(task('b'), { ...chore('c'), needs: 'b' });
  const run = repo.nightjar('run');
  await repo.await('judging');
  // git fails if the run puts a log back while it is still deleting.
  await vi.waitFor(clean, 30_000);
  repo.cue('cleaned');
  await run;
  expect(promptOf(repo, 'c')).toContain('Say it louder');
  await repo.nightjar('approve', 'a');
  expect(await repo.states()).toEqual({ a: 'merged', b: 'merged', c: 'proposed' });
  expect([repo.has('test/hidden.sh'), repo.cues('wrote'), repo.log[0].attempt]).toEqual([true, ['a'], 1]);
});
